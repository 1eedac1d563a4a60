package engine

import (
	"errors"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/eval/config"
	"planls/internal/eval/funcs"
	"planls/internal/model/addr"
)

// OpenTofu's validation refuses two things that its plan would take, so for those a dry run is made beside the instances.

// dryEphemeral makes one for an expression that reads all instances of an ephemeral resource. To the validation
// they are one unknown value, which is ephemeral as a whole.
func (r *run) dryEphemeral(expr *config.Expr, evaluate func(*eval)) {
	isWhole := func(ref *config.Ref) bool {
		return ref.Kind == config.ToResource && ref.Resource.Mode == addr.Ephemeral && len(ref.Steps) == 0
	}
	home := r.node.home
	if r.isTofu() && expr != nil && len(home.instances) > 0 && slices.ContainsFunc(home.throughLocals(expr.Refs), isWhole) {
		r.dry(addr.NameKey("ephemeral"), home, evaluate)
	}
}

// throughLocals returns some references, with those of the local values that they lead to.
func (m *module) throughLocals(refs []*config.Ref) []*config.Ref {
	refs = slices.Clip(refs)
	seen := map[*config.Local]bool{}
	for i := 0; i < len(refs); i++ {
		if local := m.localAt(refs[i]); local != nil && !seen[local] {
			seen[local] = true
			refs = append(refs, exprRefs(local.Value)...)
		}
	}
	return refs
}

func (m *module) localAt(ref *config.Ref) *config.Local {
	if ref.Kind != config.ToLocal || m.named[ref.Name] == nil {
		return nil
	}
	local, _ := m.named[ref.Name].decl.(*config.Local)
	return local
}

// validatesEncoding reports whether a node calls encode_expr or encode_tfvars, and a dry run has just the unknowns
// that the validation has. OpenTofu's fail on a value that is partly unknown.
func (e *env) validatesEncoding(n *node) bool {
	if !e.isTofu() || e.status.newerCLI || n.decl == nil || !slices.ContainsFunc(n.decl.Common().Functions, isEncoding) {
		return false
	}
	needsMore := func(name string) bool { return funcs.NeedsHost(name) || strings.HasPrefix(name, "provider::") }
	return !slices.ContainsFunc(n.home.throughLocals(n.uses().values), func(ref *config.Ref) bool {
		if local := n.home.localAt(ref); local != nil {
			return slices.ContainsFunc(local.Functions, needsMore)
		}
		return ref.Kind == config.ToModule || ref.Kind == config.ToTerraform
	})
}

func isEncoding(name string) bool {
	return strings.HasSuffix(name, "::encode_expr") || strings.HasSuffix(name, "::encode_tfvars")
}

// refusingPartlyUnknown wraps a function of one argument. It is never called for one that is unknown as a whole.
func refusingPartlyUnknown(encode function.Function) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: "value", Type: cty.DynamicPseudoType, AllowNull: true}},
		Type:   function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if !args[0].IsWhollyKnown() {
				return cty.NilVal, errors.New("OpenTofu cannot encode a value that is partly unknown, as every variable and " +
					"resource is while it validates")
			}
			return encode.Call(args)
		},
	})
}
