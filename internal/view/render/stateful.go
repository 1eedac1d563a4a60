package render

import (
	"strings"
	"unicode"
)

// HoldsData reports whether destroying a resource of that type loses data, or the keys to it, that
// applying again would not bring back. It knows the common types of the largest providers.
func HoldsData(resourceType string) bool { return stateful[terraformType(resourceType)] }

var stateful = func() map[string]bool {
	set := map[string]bool{}
	for provider, types := range map[string]string{
		"aws": `backup_vault cloudwatch_log_group codecommit_repository cognito_user_pool db_cluster_snapshot
			db_instance db_snapshot docdb_cluster dynamodb_global_table dynamodb_table ebs_snapshot ebs_volume
			ecr_repository efs_file_system elasticache_cluster elasticache_replication_group
			elasticache_serverless_cache elasticsearch_domain fsx_lustre_file_system fsx_ontap_file_system
			fsx_openzfs_file_system fsx_windows_file_system glacier_vault keyspaces_table kinesis_stream kms_key
			memorydb_cluster mq_broker msk_cluster neptune_cluster opensearch_domain rds_cluster redshift_cluster
			redshiftserverless_namespace s3_bucket s3_directory_bucket secretsmanager_secret sqs_queue
			timestreamwrite_database timestreamwrite_table`,
		"azurerm": `container_registry cosmosdb_account cosmosdb_sql_container cosmosdb_sql_database key_vault
			key_vault_key kusto_cluster log_analytics_workspace managed_disk mssql_database mssql_managed_instance
			mssql_server mysql_flexible_database mysql_flexible_server netapp_volume postgresql_flexible_server
			postgresql_flexible_server_database recovery_services_vault redis_cache storage_account
			storage_container storage_data_lake_gen2_filesystem storage_share storage_table`,
		"google": `alloydb_cluster artifact_registry_repository bigquery_dataset bigquery_table bigtable_instance
			bigtable_table compute_disk compute_region_disk compute_snapshot filestore_instance firestore_database
			kms_crypto_key redis_cluster redis_instance secret_manager_secret spanner_database spanner_instance
			sql_database sql_database_instance storage_bucket`,
		"cloudflare":   "d1_database r2_bucket workers_kv_namespace",
		"digitalocean": "database_cluster database_db spaces_bucket volume",
		"docker":       "volume",
		"github":       "repository",
		"hcloud":       "volume",
		"kubernetes":   "persistent_volume persistent_volume_v1 persistent_volume_claim persistent_volume_claim_v1",
		"mongodbatlas": "advanced_cluster cluster",
		"mysql":        "database",
		"postgresql":   "database",
		"snowflake":    "database schema table",
	} {
		for name := range strings.FieldsSeq(types) {
			set[provider+"_"+name] = true
		}
	}
	return set
}()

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
