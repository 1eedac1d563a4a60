package terragrunt

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/source"
)

// A Backend is what remote_state gives the CLI.
type Backend struct {
	Type string
	// Config has the backend's arguments, known and unmarked, without those that are Terragrunt's own.
	Config map[string]cty.Value
	At     source.Range

	// file is the object that says where the block is generated. If it is null, the module has the block.
	file       cty.Value
	encryption map[string]cty.Value
}

// bootstrapKeys are the arguments that say how Terragrunt is to create a backend, which planls never does.
var bootstrapKeys = map[string][]string{
	"s3": {
		"accesslogging_bucket_name", "accesslogging_bucket_tags", "accesslogging_target_object_partition_date_source",
		"accesslogging_target_prefix", "bucket_sse_algorithm", "bucket_sse_kms_key_id", "disable_aws_client_checksums",
		"disable_bucket_update", "dynamodb_table_tags", "enable_lock_table_ssencryption", "s3_bucket_tags",
		"skip_accesslogging_bucket_acl", "skip_accesslogging_bucket_enforced_tls", "skip_accesslogging_bucket_public_access_blocking",
		"skip_accesslogging_bucket_ssencryption", "skip_bucket_accesslogging", "skip_bucket_enforced_tls",
		"skip_bucket_public_access_blocking", "skip_bucket_root_access", "skip_bucket_ssencryption", "skip_bucket_versioning",
	},
	"gcs": {"enable_bucket_policy_only", "gcs_bucket_labels", "location", "project", "skip_bucket_creation", "skip_bucket_versioning"},
}

// remoteState returns the block, or the attribute, that wins. It is never merged with another.
func (f *frame) remoteState() (fields, bool) {
	for _, layer := range f.layers() {
		if v := layer.get(layer.file.root, "remote_state"); v != nil {
			return f.report.fieldsOf(v, "", remoteStateShape), true
		}
		if b := layer.file.root.child("remote_state"); b != nil {
			return layer.fields(b), true
		}
	}
	return fields{}, false
}

// backend returns nil if there is no remote_state, or if it is not known.
func (f *frame) backend() *Backend {
	r := f.report
	b, found := f.remoteState()
	if !found {
		return nil
	}
	kind, ok := r.text(b.values["backend"], "the backend")
	if !ok {
		return nil
	}
	backend := &Backend{Type: kind, At: b.at}
	backend.Config, ok = r.members(b.values["config"], "the backend's config", bootstrapKeys[kind])
	if !ok {
		return nil
	}
	if table, old := backend.Config["lock_table"]; old && kind == "s3" {
		backend.Config["dynamodb_table"] = table
		delete(backend.Config, "lock_table")
	}
	backend.encryption, ok = r.members(b.values["encryption"], "the state's encryption", nil)
	if !ok {
		return nil
	}
	backend.file, ok = r.need(b.values["generate"], "the backend's file")
	if !ok {
		return nil
	}
	return backend
}

// members returns the members of an object that is to become a block, but for some names and for nulls.
func (r *report) members(object *value, name string, dropped []string) (map[string]cty.Value, bool) {
	if object != nil && object.IsKnown() {
		if !isMapping(object.Value) {
			r.abandon(object.at, "Unsuitable value", "An object is required.")
			return nil, false
		}
		members := membersOf(throughJSON(object.Value))
		maps.DeleteFunc(members, func(key string, v cty.Value) bool { return v.IsNull() || slices.Contains(dropped, key) })
		object = object.with(cty.ObjectVal(members))
	}
	known, ok := r.need(object, name)
	return membersOf(known), ok
}

// text returns the file that Terragrunt generates for the backend.
func (b *Backend) text() string {
	file := hclwrite.NewEmptyFile()
	settings := file.Body().AppendNewBlock("terraform", nil).Body()
	setAll(settings.AppendNewBlock("backend", []string{b.Type}).Body(), b.Config)

	if provider := b.encryption["key_provider"]; provider != cty.NilVal && provider.Type() == cty.String {
		arguments := maps.Clone(b.encryption)
		delete(arguments, "key_provider")
		encryption := settings.AppendNewBlock("encryption", nil).Body()
		setAll(encryption.AppendNewBlock("key_provider", []string{provider.AsString(), "default"}).Body(), arguments)
		method := encryption.AppendNewBlock("method", []string{"aes_gcm", "default"}).Body()
		method.SetAttributeTraversal("keys", defaultOf("key_provider", provider.AsString()))
		for _, target := range []string{"state", "plan"} {
			encryption.AppendNewBlock(target, nil).Body().SetAttributeTraversal("method", defaultOf("method", "aes_gcm"))
		}
	}
	return string(file.Bytes())
}

func setAll(body *hclwrite.Body, arguments map[string]cty.Value) {
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if hclsyntax.ValidIdentifier(name) { // no backend takes another, and it must not pass for syntax
			body.SetAttributeValue(name, arguments[name])
		}
	}
}

func defaultOf(kind, name string) hcl.Traversal {
	return hcl.Traversal{hcl.TraverseRoot{Name: kind}, hcl.TraverseAttr{Name: name}, hcl.TraverseAttr{Name: "default"}}
}

// Generated reports whether Terragrunt writes the backend block. Otherwise it fills in the module's own.
func (b *Backend) Generated() bool { return !b.file.IsNull() }
