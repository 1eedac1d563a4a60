package render

import (
	"strings"
	"unicode"

	"planls/internal/model/plan"
)

// previewDoubts is doubts for what is particular to a Pulumi preview.
func previewDoubts(p *plan.Plan) []string {
	var notes []string
	switch {
	case p.Failed():
		notes = append(notes, "The preview failed. It lists only the steps before the error, and an update would do more.")
	case p.Saved.Incomplete:
		notes = append(notes, "Incomplete: these changes do not add up to Pulumi's own summary.")
	}
	if p.Preview.ActionsOnly {
		notes = append(notes, "A saved Pulumi plan has no old values, so only actions are shown.")
	}
	if edited := p.Preview.Edited; len(edited) > 0 {
		notes = append(notes, "Stale: edited since the preview: "+some(edited, 5)+".")
	}
	return notes
}

// bridgedNames are the types whose name in Pulumi does not give away that in Terraform.
var bridgedNames = map[string]string{
	"aws_rds_instance": "aws_db_instance", "aws_rds_snapshot": "aws_db_snapshot", "aws_rds_cluster_snapshot": "aws_db_cluster_snapshot",
	"aws_s3_bucket_v2": "aws_s3_bucket", "azurerm_keyvault_key_vault": "azurerm_key_vault", "azurerm_keyvault_key": "azurerm_key_vault_key",
	"azurerm_compute_managed_disk": "azurerm_managed_disk", "google_secretmanager_secret": "google_secret_manager_secret",
	"kubernetes_core_persistent_volume":       "kubernetes_persistent_volume",
	"kubernetes_core_persistent_volume_claim": "kubernetes_persistent_volume_claim",
}

// terraformType guesses the type that a Pulumi type such as aws:s3/bucket:Bucket is bridged from. It
// returns any other name as it is.
func terraformType(token string) string {
	parts := strings.Split(token[strings.LastIndexByte(token, '$')+1:], ":")
	if len(parts) != 3 {
		return token
	}
	name := strings.NewReplacer("gcp", "google", "azure", "azurerm").Replace(parts[0])
	if module, _, _ := strings.Cut(parts[1], "/"); module != "index" {
		name += "_" + module
	}
	var words strings.Builder
	for _, r := range parts[2] {
		if unicode.IsUpper(r) {
			words.WriteByte('_')
		}
		words.WriteRune(unicode.ToLower(r))
	}
	if name += words.String(); bridgedNames[name] != "" {
		return bridgedNames[name]
	}
	return name
}
