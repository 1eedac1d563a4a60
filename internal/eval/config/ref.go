package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/model/addr"
)

// A RefKind is what a reference leads to.
type RefKind int

// The kinds of reference.
const (
	ToVariable RefKind = iota
	ToLocal
	ToResource
	ToModule   // or to a component or an embedded stack
	ToProvider // only in a stack
	ToEach
	ToCount
	ToSelf
	ToPath
	ToTerraform
)

// IsDeclared reports whether references of this kind lead to a declaration.
func (k RefKind) IsDeclared() bool { return k <= ToProvider }

// A Ref is a reference in an expression.
type Ref struct {
	Kind RefKind
	// Name is the declaration's name, or text such as "each.key" for what is built in.
	Name string
	// Words are the names that spell it here: "resource" may come before a resource's type.
	Words    []string
	Resource addr.Resource
	// Rest is the part of the traversal after Words.
	Rest hcl.Traversal
	// Steps is Rest followed by any further indexes and attributes that the expression at once takes
	// of the value, for as long as the instance alone decides them. Nothing else of the value is read.
	Steps []Step
	Range hcl.Range
	// Dynamic is the for_each of the innermost dynamic block of a resource whose content has the reference.
	Dynamic hcl.Range
}

// Label returns the last word of the reference's name.
func (r *Ref) Label() string { return r.Words[len(r.Words)-1] }

// A Step is an attribute or an index. Key is set, in place of Fixed, for a computed index.
type Step struct {
	Fixed hcl.Traverser
	Key   hcl.Expression
}

var refRoots = map[string]RefKind{
	"var": ToVariable, "local": ToLocal, "module": ToModule, "each": ToEach, "count": ToCount,
	"self": ToSelf, "path": ToPath, "terraform": ToTerraform, "tofu": ToTerraform,
}

// parseRef reads a reference from a traversal.
func parseRef(traversal hcl.Traversal) (*Ref, *hcl.Diagnostic) {
	root := traversal.RootName()
	ref := &Ref{Kind: ToResource}
	length := 2
	switch kind, builtin := refRoots[root]; {
	case root == "self":
		ref.Kind, length = kind, 1
	case builtin:
		ref.Kind = kind
	case root == "data":
		ref.Resource.Mode, length = addr.Data, 3
	case root == "ephemeral":
		ref.Resource.Mode, length = addr.Ephemeral, 3
	case root == "resource":
		length = 3
	}
	for _, step := range traversal[:min(length, len(traversal))] {
		if name := addr.StepName(step); name != "" {
			ref.Words = append(ref.Words, name)
		}
	}
	if len(ref.Words) < length {
		return nil, incompleteRef(traversal, ref.Kind, length)
	}
	ref.Rest = traversal[length:]
	ref.Steps = fixedSteps(ref.Rest)
	ref.Range = traversal[:length].SourceRange()
	switch ref.Kind {
	case ToResource:
		ref.Resource.Type = ref.Words[length-2]
		ref.Resource.Name = ref.Words[length-1]
		ref.Name = ref.Resource.String()
	case ToSelf:
		ref.Name = root
	default:
		ref.Name = root + "." + ref.Words[1]
	}
	return ref, nil
}

func incompleteRef(traversal hcl.Traversal, kind RefKind, length int) *hcl.Diagnostic {
	at, root := traversal.SourceRange(), traversal.RootName()
	switch {
	case kind != ToResource:
		return errorAt(at, "Invalid reference", "%q cannot be used alone: follow it with a dot and a name.", root)
	case length == 3:
		return errorAt(at, "Invalid reference", "%q must be followed by a type and a name.", root)
	default:
		return errorAt(at, "Invalid reference",
			"%q reads as a resource type, which must be followed by a dot and a name. If it is text, put it in quotes.", root)
	}
}

func fixedSteps(traversal hcl.Traversal) []Step {
	steps := make([]Step, len(traversal))
	for i, step := range traversal {
		steps[i].Fixed = step
	}
	return steps
}

// chain takes apart an expression such as a.b[key].c into its leading traversal and the steps after
// it. It returns nil for any other expression.
func chain(expr hcl.Expression) (hcl.Traversal, []Step) {
	switch expr := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return expr.Traversal, nil
	case *hclsyntax.LiteralValueExpr: // null is also the name of a provider
		traversal, _ := hcl.AbsTraversalForExpr(expr)
		return traversal, nil
	case *hclsyntax.RelativeTraversalExpr:
		base, steps := chain(expr.Source)
		return base, append(steps, fixedSteps(expr.Traversal)...)
	case *hclsyntax.IndexExpr:
		base, steps := chain(expr.Collection)
		return base, append(steps, Step{Key: expr.Key})
	}
	return nil, nil
}

// refsOf lists the references in an expression, other than to the given iterators.
func refsOf(expr hcl.Expression, iterators []string) ([]*Ref, hcl.Diagnostics) {
	var refs []*Ref
	var diags hcl.Diagnostics
	byStart := map[int]*Ref{}
	for _, traversal := range expr.Variables() {
		if slices.Contains(iterators, traversal.RootName()) {
			continue
		}
		ref, diag := parseRef(traversal)
		if diag != nil {
			if !isTypeName(expr, traversal) {
				diags = append(diags, diag)
			}
			continue
		}
		refs = append(refs, ref)
		byStart[ref.Range.Start.Byte] = ref
	}
	if native, ok := expr.(hclsyntax.Expression); ok && len(refs) > 1 {
		narrow(native, byStart)
	}
	return refs, diags
}

// isTypeName reports whether a name is part of the type that a call of convert asks for. JSON does
// not show its calls, so there it is left to evaluation to object to such a name.
func isTypeName(expr hcl.Expression, name hcl.Traversal) bool {
	native, ok := expr.(hclsyntax.Expression)
	if !ok {
		return slices.Contains([]string{"string", "number", "bool", "any"}, name.RootName())
	}
	found := false
	_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && strings.TrimPrefix(call.Name, "core::") == "convert" &&
			len(call.Args) == 2 {
			found = found || call.Args[1].Range().Overlaps(name.SourceRange())
		}
		return nil
	})
	return found
}

// narrow extends the Steps of each reference through the indexes that each and count decide.
func narrow(expr hclsyntax.Expression, byStart map[int]*Ref) {
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		expr, _ := node.(hclsyntax.Expression)
		base, steps := chain(expr)
		if base == nil {
			return nil
		}
		if i := slices.IndexFunc(steps, func(s Step) bool { return s.Key != nil && !isInstanceKey(s.Key, byStart) }); i >= 0 {
			steps = steps[:i]
		}
		// The outermost expression of a chain is visited first, and has the most steps.
		if ref := byStart[base.SourceRange().Start.Byte]; ref != nil && len(ref.Steps) == len(ref.Rest) {
			ref.Steps = append(ref.Steps, steps...)
		}
		return nil
	})
}

// isInstanceKey reports whether an index calls no function and uses nothing but each and count.
// A name that a for expression or a dynamic block binds is not among the references.
func isInstanceKey(key hcl.Expression, byStart map[int]*Ref) bool {
	for _, traversal := range key.Variables() {
		if ref := byStart[traversal.SourceRange().Start.Byte]; ref == nil || ref.Kind != ToEach && ref.Kind != ToCount {
			return false
		}
	}
	return len(functionsOf([]member{{exprs: []scopedExpr{{expr: key}}}})) == 0
}
