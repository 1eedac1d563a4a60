package engine

import (
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/provider"
	"planls/internal/sys/sum"
)

// An importRequest is what an import block asks for one instance.
type importRequest struct {
	// Either id or identity is set, unless gaps says why neither can be.
	id       string
	identity cty.Value
	gaps     []plan.Gap
	sum      sum.Sum
	// unknown says that, in a stack, neither is known until apply.
	unknown bool
	// at is the expression that gave either.
	at hcl.Range
}

// unknownImports is the result of an import block of a component whose instances are not known until apply.
var unknownImports = &result{digest: digest{sum: sum.Of("unknown imports")}}

func (r *run) importBlock() {
	decl, _ := r.node.decl.(*config.Import)
	switch {
	case r.faulty:
	case r.node.home.parent != nil && r.isTofu():
		r.report(errorAt(decl.Header, "Invalid import configuration", "Import blocks belong in the root module."))
	case r.node.home.parent != nil && !r.Config.Options.Dialect.Has(dialect.ImportsInModules):
		r.report(warningAt(decl.Header, "Import block has no effect", "Terraform acts only on the import blocks of the root module."))
		return
	case r.node.used:
	case r.graph.nearest(r.node.importTarget().Module).tree.Module == nil || r.status.mayHideBlocks:
		r.faulty = true // the resource may be declared where planls cannot see
	default:
		r.report(r.missingImportTarget(decl, decl.Block.String()))
	}
	if r.Destroy {
		return
	}
	refs := slices.DeleteFunc(r.node.uses().values, func(ref *config.Ref) bool { return ref.Kind == config.ToEach })
	r.forEach(r.simple(refs, func(v *eval) *result { return v.imports(decl, refs) }))
}

// importTarget returns the block that the node of an import block imports to.
func (n *node) importTarget() addr.Block {
	decl, _ := n.decl.(*config.Import)
	return addr.Block{Module: n.module.Join(decl.Block.Module.Steps()), Resource: decl.Block.Resource}
}

// importsOf lists the instances that the node of an import block imports to, in every instance of its module.
func (n *node) importsOf() (targets []addr.Instance) {
	for _, r := range n.results {
		targets = slices.AppendSeq(targets, maps.Keys(r.imports))
	}
	slices.SortFunc(targets, addr.Instance.Compare)
	return targets
}

func (e *env) missingImportTarget(decl *config.Import, address string) *hcl.Diagnostic {
	at := decl.To.Range()
	if e.isTofu() {
		at = decl.Header
	}
	return errorAt(at, "The import's target is not declared", "The configuration declares no resource %s.", address)
}

// imports evaluates an import block. Its for_each, unlike any other, may be a list.
func (v *eval) imports(decl *config.Import, refs []*config.Ref) *result {
	ctx := v.scope(refs)
	r := &result{imports: map[addr.Instance]importRequest{}}
	if decl.ForEach == nil {
		return v.addImport(r, decl, ctx)
	}
	collection, ok := v.value(decl.ForEach, ctx)
	if !ok {
		return failure
	}
	if unknown := v.needKnown(collection, decl.ForEach, "for_each"); unknown != nil {
		return unknown
	}
	collection, _ = collection.UnmarkDeep()
	if collection.IsNull() || !collection.CanIterateElements() {
		return v.fail(decl.ForEach.Range(), "Invalid for_each argument", "The for_each of an import must be a collection.")
	}
	for it := collection.ElementIterator(); it.Next() && r.status == ready && r.imports != nil; {
		key, value := it.Element()
		inner := ctx.NewChild()
		inner.Variables = map[string]cty.Value{"each": cty.ObjectVal(map[string]cty.Value{"key": key, "value": value})}
		r = v.addImport(r, decl, inner)
	}
	return r
}

// needKnown returns nil if an argument of an import is known and may be shown, and otherwise the
// result of the whole block.
func (v *eval) needKnown(value cty.Value, expr *config.Expr, name string) *result {
	summary := "Invalid import " + name + " argument"
	switch d, _ := digestOf(value); {
	case isSecret(value):
		return v.fail(expr.Range(), summary, "The %s of an import cannot be sensitive or ephemeral.", name)
	case d.unknown && v.Component != nil:
		return unknownImports
	case d.unknown:
		v.fail(expr.Range(), summary,
			"The %s of an import depends on values that are not known until apply. Apply what it depends on first, with -target.", name)
		return deferral("the " + name + " of its import is not known until apply")
	case name != "id" && name != "identity" && !value.IsWhollyKnown():
		return missing(d.gaps...)
	default:
		return nil
	}
}

func (v *eval) addImport(r *result, decl *config.Import, ctx *hcl.EvalContext) *result {
	traversal := make(hcl.Traversal, len(decl.Path))
	for i, step := range decl.Path {
		traversal[i] = step.Fixed
		if step.Key == nil {
			continue
		}
		expr := &config.Expr{Expression: step.Key}
		key, ok := v.value(expr, ctx)
		if !ok {
			return failure
		}
		if unknown := v.needKnown(key, expr, "to"); unknown != nil {
			return unknown
		}
		key, _ = key.Unmark()
		traversal[i] = hcl.TraverseIndex{Key: key}
	}
	target, err := addr.TargetOf(traversal)
	if err != nil {
		return v.fail(decl.To.Range(), "Invalid import 'to' expression", "%s.", sentence(err))
	}
	target.Module = v.in.addr.Join(target.Module.Steps())
	if _, repeated := r.imports[addr.Instance(target)]; repeated {
		return v.fail(decl.Header, "Duplicate import configuration", "This imports to %s twice.", target)
	}
	expr, name := decl.ID, "id"
	if expr == nil {
		expr, name = decl.Identity, "identity"
	}
	value, ok := v.value(expr, ctx)
	if !ok {
		return failure
	}
	if unknown := v.needKnown(value, expr, name); unknown != nil && unknown != unknownImports {
		return unknown
	}
	d, _ := digestOf(value)
	if name == "identity" { // a fault in it is found by the resource, which must hear when its text moves
		d.sum = sum.Input{}.Add(d.sum).Text(expr.Range().Filename).Sum()
	}
	request := importRequest{gaps: d.gaps, sum: d.sum, at: expr.Range(), unknown: d.unknown}
	value, _ = value.UnmarkDeep()
	switch {
	case !value.IsWhollyKnown():
	case name == "identity" && value.IsNull():
		return v.fail(expr.Range(), "Invalid import identity argument", "The identity of an import cannot be null.")
	case name == "identity":
		request.identity = value
	default:
		id, err := convert.Convert(value, cty.String)
		if err != nil || id.IsNull() || id.AsString() == "" {
			return v.fail(expr.Range(), "Invalid import id argument", "The id of an import must be a string that is not empty.")
		}
		request.id = id.AsString()
	}
	r.imports[addr.Instance(target)] = request
	r.sum = sum.Input{}.Add(r.sum).Text(target.String()).Add(d.sum).Sum()
	return r
}

// findImport looks for an import to an instance that is not in state, and adds it to the cell's key.
func (q *request) findImport(n *node, read *reading, key sum.Input) sum.Input {
	for _, block := range n.imports {
		r := block.resultAt(q.addr.Module.Ancestor(block.module.Depth()))
		if request, ok := r.imports[q.addr]; ok {
			q.importing = &request
			q.gaps = plan.JoinGaps(q.gaps, request.gaps...)
			key = key.Add(request.sum)
		} else if r == unknownImports && q.importing == nil {
			q.importing = &importRequest{unknown: true}
			key = key.Add(r.sum)
		} else if r.imports == nil { // there is no telling whether it is to be imported
			read.add(r)
			q.gaps = plan.JoinGaps(q.gaps, r.gaps...)
		}
	}
	return key
}

// checkImports reports the imports to instances that the block does not have, or has two of.
func (r *run) checkImports() {
	if r.ctx.Err() != nil {
		return
	}
	seen := map[addr.Instance]bool{}
	for _, block := range r.node.imports {
		decl, _ := block.decl.(*config.Import)
		for _, target := range block.importsOf() {
			x, f := r.expansions[target.Module], r.graph.lookUpModule(target.Module)
			var diag *hcl.Diagnostic
			switch {
			case seen[target]:
				diag = errorAt(decl.Header, "Duplicate import configuration", "Another block also imports to %s.", target)
			case f.unsure != nil || len(f.gaps) > 0 || !r.selects(r.node, target):
			case r.node.objects.Current(target) != nil && !r.isTofu(): // Terraform takes the import for done
			case x == nil || x.expansion != nil && len(x.gaps) == 0 && x.expansion.open == "" && !x.expansion.has(target.Key):
				diag = r.missingImportTarget(decl, target.String())
			}
			seen[target] = true
			if diag != nil {
				r.addDiags([]diagnostic{newDiagnostic(diag, target.String())})
			}
		}
	}
}

// importObject reads the object to import. It returns nil after an error has been reported.
func (s *resourceEval) importObject(c *plan.Change) (*storedObject, error) {
	request := *s.importing
	c.Importing = &plan.Import{ID: request.id}
	if request.unknown {
		s.deferChange(plan.ResourceConfigUnknown)
		return &storedObject{Object: provider.Object{Value: c.Before}}, nil
	}
	if request.identity != cty.NilVal {
		identity, ok := s.conformIdentity(request.identity)
		if !ok {
			return nil, nil
		}
		c.Importing.Identity = identity
	} else if request.id == "" {
		return nil, errRefusedGuess
	}
	if found := s.importedOutside(); found != nil {
		return found, nil
	}
	object, verdict, err := s.provider.Import(s.ctx, s.addr.Resource.Type, request.id, c.Importing.Identity)
	if reason, ok := errors.AsType[provider.Deferral](err); ok {
		s.deferChange(string(reason))
		return &storedObject{Object: provider.Object{Value: unknownObject(c.Schema)}}, nil
	}
	if err != nil || !s.reportProvider(verdict, nil) {
		return nil, err
	}
	if object.Value.IsNull() {
		s.report(hcl.Diagnostics{{Severity: hcl.DiagError, Summary: "There is no such object to import",
			Detail: "The provider finds no object to import to " + s.addr.String() + "."}})
		return nil, nil
	}
	object.Value = c.Schema.NormalizeLegacy(object.Value)
	c.Importing.FoundIdentity, c.Importing.IdentityVersion = object.IdentityJSON, object.IdentityVersion
	var sensitive []cty.Path
	if s.Config.Options.Dialect.Has(dialect.SchemaMarksInState) {
		sensitive = c.Schema.SensitivePaths(object.Value)
	}
	if s.isTofu() {
		sensitive = append(sensitive, marks.Paths(s.marked, marks.Sensitive)...)
	}
	return &storedObject{object, sensitive}, nil
}

func (s *resourceEval) conformIdentity(identity cty.Value) (cty.Value, bool) {
	const summary = "Invalid import identity argument"
	schema := s.node.plugin.loaded().schema.Identity(s.addr.Resource.Type)
	if schema == nil {
		s.fail(s.importing.at, summary, "%s cannot be imported by identity.", s.addr.Resource.Type)
		return cty.NilVal, false
	}
	var optional []string
	for name, attr := range schema.Block.Attributes {
		if !attr.Required {
			optional = append(optional, name)
		}
	}
	identity, err := config.Conform(identity, cty.ObjectWithOptionalAttrs(schema.Block.Type().AttributeTypes(), optional), nil)
	if err != nil {
		s.fail(s.importing.at, summary, "The identity to import to %s does not suit its type: %s.", s.addr, err)
	}
	return identity, err == nil
}

// assumeImport turns the create of an object that cannot be read into its import. The object is
// taken to be as it is configured, and all else about it is missing.
func (s *resourceEval) assumeImport(c *plan.Change) {
	if c.Importing == nil {
		c.Importing = &plan.Import{ID: s.importing.id}
	}
	planned, marked := c.After.UnmarkDeepWithPaths()
	c.Before = marks.Apply(cty.UnknownAsNull(planned), marks.Sensitive, marks.Paths(marked, marks.Sensitive))
	c.Action, c.After, s.unread = plan.NoOp, c.Before, markUnknowns(c.After, c.Gaps)
}
