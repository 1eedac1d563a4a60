package terragrunt

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// A shape says what a block, or a file, may hold.
type shape struct {
	// labelled blocks have one label, and may be repeated under others.
	labelled bool
	// free blocks take any attribute. Those that are unread bear on no plan, and are not looked into.
	free, unread bool
	attributes   map[string]cty.Type
	required     []string
	blocks       map[string]*shape
}

type types = map[string]cty.Type

var (
	anyType  = cty.DynamicPseudoType
	textList = cty.List(cty.String)

	hookShape = &shape{labelled: true, required: []string{"commands", "execute"}, attributes: types{
		"commands": textList, "execute": textList, "working_dir": cty.String,
		"if": cty.Bool, "run_on_error": cty.Bool, "suppress_stdout": cty.Bool,
	}}
	generateShape = &shape{labelled: true, required: []string{"path", "if_exists", "contents"}, attributes: types{
		"path": cty.String, "if_exists": cty.String, "contents": cty.String, "if_disabled": cty.String, "comment_prefix": cty.String,
		"disable": cty.Bool, "disable_signature": cty.Bool, "hcl_fmt": cty.Bool,
	}}
	remoteStateShape = &shape{required: []string{"backend", "config"}, attributes: types{
		"backend": cty.String, "config": anyType, "encryption": anyType,
		"generate":     cty.Object(types{"path": cty.String, "if_exists": cty.String}),
		"disable_init": cty.Bool, "disable_dependency_optimization": cty.Bool,
	}}
	dependencyShape = &shape{labelled: true, required: []string{"config_path"}, attributes: types{
		"config_path": cty.String, "enabled": cty.Bool, "skip_outputs": cty.Bool, "mock_outputs": anyType,
		allowedCommands: textList, mergeWithState: cty.Bool, mergeStrategy: cty.String,
	}}
	terraformShape = &shape{
		attributes: types{
			"source": cty.String, "include_in_copy": textList, "exclude_from_copy": textList,
			"copy_terraform_lock_file": cty.Bool, "update_source_with_cas": cty.Bool, "mutable": cty.Bool,
		},
		blocks: map[string]*shape{
			"extra_arguments": {labelled: true, required: []string{"commands"}, attributes: types{
				"commands": textList, "arguments": textList, "env_vars": cty.Map(cty.String),
				"required_var_files": textList, "optional_var_files": textList,
			}},
			"before_hook": hookShape, "after_hook": hookShape, "error_hook": {labelled: true, unread: true},
		},
	}
	unitShape = &shape{
		attributes: types{
			"inputs": anyType, "generate": anyType, "remote_state": anyType, "download_dir": cty.String, "prevent_destroy": cty.Bool,
			"terraform_binary": cty.String, "terraform_version_constraint": cty.String, "terragrunt_version_constraint": cty.String,
			"iam_role": cty.String, "iam_assume_role_duration": cty.Number,
			"iam_assume_role_session_name": cty.String, "iam_web_identity_token": cty.String,
		},
		blocks: map[string]*shape{
			"include": {labelled: true, required: []string{"path"}, attributes: types{
				"path": cty.String, "expose": cty.Bool, "merge_strategy": cty.String,
			}},
			"feature":      {labelled: true, required: []string{"default"}, attributes: types{"default": anyType}},
			"dependencies": {required: []string{"paths"}, attributes: types{"paths": textList}},
			"exclude": {required: []string{"if", "actions"}, attributes: types{
				"if": cty.Bool, "actions": textList, "no_run": cty.Bool, "exclude_dependencies": cty.Bool,
			}},
			"locals": {free: true}, "terraform": terraformShape, "dependency": dependencyShape,
			"generate": generateShape, "remote_state": remoteStateShape,
			"catalog": {unread: true}, "engine": {unread: true}, "errors": {unread: true},
		},
	}
	componentShape = &shape{
		labelled: true, required: []string{"source", "path"},
		attributes: types{
			"source": cty.String, "path": cty.String, "values": anyType,
			"no_dot_terragrunt_stack": cty.Bool, "no_validation": cty.Bool, "update_source_with_cas": cty.Bool, "mutable": cty.Bool,
		},
		blocks: map[string]*shape{"autoinclude": {unread: true}},
	}
	stackShape = &shape{blocks: map[string]*shape{
		"locals": {free: true}, "unit": componentShape, "stack": componentShape, "include": {labelled: true, unread: true},
	}}
	// valuesShape is that of a values file or a var file.
	valuesShape = &shape{free: true}
)

// A block is one that has the right shape, or a whole file.
type block struct {
	shape       *shape
	kind, label string
	header      hcl.Range
	attributes  hcl.Attributes
	blocks      []*block
}

func (b *block) children(kind string) (found []*block) {
	if b == nil {
		return nil
	}
	for _, child := range b.blocks {
		if child.kind == kind {
			found = append(found, child)
		}
	}
	return found
}

// child returns the block of a kind that cannot be repeated, or nil.
func (b *block) child(kind string) *block {
	if found := b.children(kind); len(found) > 0 {
		return found[0]
	}
	return nil
}

// names lists the attributes as they are written.
func (b *block) names() []string {
	return slices.SortedFunc(maps.Keys(b.attributes), func(x, y string) int {
		return b.attributes[x].Range.Start.Byte - b.attributes[y].Range.Start.Byte
	})
}

func (s *shape) schema() *hcl.BodySchema {
	schema := &hcl.BodySchema{}
	for _, name := range slices.Sorted(maps.Keys(s.attributes)) {
		schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name, Required: slices.Contains(s.required, name)})
	}
	for _, kind := range slices.Sorted(maps.Keys(s.blocks)) {
		header := hcl.BlockHeaderSchema{Type: kind}
		if s.blocks[kind].labelled {
			header.LabelNames = []string{"name"}
		}
		schema.Blocks = append(schema.Blocks, header)
	}
	return schema
}

// decode checks a body against a shape.
func (s *shape) decode(body hcl.Body) (b *block, diags hcl.Diagnostics) {
	b = &block{shape: s}
	if s.unread {
		return b, nil
	}
	if s.free {
		b.attributes, diags = body.JustAttributes()
		return b, diags
	}
	content, diags := s.content(body)
	b.attributes = content.Attributes
	for _, found := range content.Blocks {
		child, more := s.blocks[found.Type].decode(found.Body)
		diags = append(diags, more...)
		child.kind, child.label, child.header = found.Type, strings.Join(found.Labels, ""), found.DefRange
		twice := slices.ContainsFunc(b.children(child.kind), func(other *block) bool { return other.label == child.label })
		if twice && !mayRepeat(child) {
			diags = append(diags, errorAt(child.header, "Duplicate block",
				"There is another %s block%s in this file.", child.kind, named(child)))
		}
		b.blocks = append(b.blocks, child)
	}
	return b, diags
}

// mayRepeat reports whether Terragrunt lets a block pass that has the label of an earlier one.
func mayRepeat(b *block) bool {
	return b.shape.labelled && !slices.Contains([]string{"generate", "unit", "stack"}, b.kind) && b.label != ""
}

func named(b *block) string {
	if b.label == "" {
		return ""
	}
	return " of this name"
}

// content gives the one include block that may have no label an empty one.
func (s *shape) content(body hcl.Body) (*hcl.BodyContent, hcl.Diagnostics) {
	schema := s.schema()
	native, isNative := body.(*hclsyntax.Body)
	if isNative && s == unitShape {
		for _, b := range native.Blocks {
			if b.Type == "include" && len(b.Labels) == 0 {
				b.Labels, b.LabelRanges = []string{""}, []hcl.Range{b.TypeRange}
			}
		}
	}
	content, diags := body.Content(schema)
	if isNative || s != unitShape || !diags.HasErrors() {
		return content, diags
	}
	// In JSON, only the failure tells a block's attributes from labels.
	schema.Blocks[slices.IndexFunc(schema.Blocks, func(h hcl.BlockHeaderSchema) bool { return h.Type == "include" })].LabelNames = nil
	if bare, more := body.Content(schema); !more.HasErrors() {
		return bare, nil
	}
	return content, diags
}
