package engine

import (
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/values"
	"planls/internal/provider"
)

// planManaged asks the provider what would become of the instance.
func (s *resourceEval) planManaged() *result {
	c := s.newChange()
	c.Gaps = plan.JoinGaps(plan.JoinGaps(c.Gaps, s.provider.gaps...), s.configGaps()...)
	if s.provider.undecided {
		return s.planUndecided(c)
	}
	prior, err := s.findPrior(c)
	if err == nil && prior != nil {
		s.keepStored(c, prior.Value)
		err = s.propose(c, prior)
		c.Maybe = c.Maybe && (err != nil || !s.isCertain(c, prior.Value))
	}
	switch {
	case err != nil && !s.assumeFromAttributes(c, err):
		return s.assumeUnchanged(c.Gaps...)
	case c.After == cty.NilVal:
		return failure
	}
	if err == nil {
		s.showDoubted(c)
	}
	if len(s.provider.gaps) > 0 && err == nil {
		s.discountProvider(c)
	}
	if c.Action.IsReplace() && s.node.createFirst {
		c.Action = plan.CreateThenDelete
	}
	s.spareReplaced(c)
	return s.finish(c)
}

func (s *resourceEval) newChange() *plan.Change {
	c := &plan.Change{Addr: s.addr, Provider: s.node.source, Gaps: s.gaps, Maybe: s.maybe}
	if s.prior != nil {
		c.MovedFrom = s.prior.MovedFrom()
	}
	if schema := s.node.schema(); schema != nil {
		c.Schema = schema.Block
		c.SchemaVersion = schema.Version
		c.Before = cty.NullVal(schema.Block.Type())
	}
	return c
}

// findPrior returns the object that the plan starts from, which has a null value for a new one, and
// sets the change's Before. It returns nil after an error has been reported.
func (s *resourceEval) findPrior(c *plan.Change) (*storedObject, error) {
	prior, err := &storedObject{Object: provider.Object{Value: c.Before}}, error(nil)
	switch {
	case s.provider.Configured == nil:
		return nil, errUnconfigured
	case s.prior != nil:
		prior, err = s.load(s.prior, s.provider)
	case s.importing != nil:
		prior, err = s.importObject(c)
	}
	if prior != nil {
		c.Before = s.withSensitive(prior.Value, prior.sensitive)
	}
	return prior, err
}

// propose fills in the change's action and After. It leaves After unset if the provider refuses.
func (s *resourceEval) propose(c *plan.Change, prior *storedObject) error {
	tainted := s.prior != nil && s.prior.Tainted
	from := prior.Object
	if tainted {
		from = provider.Object{Value: cty.NullVal(c.Schema.Type())}
	}
	answer, err := s.ask(c, from)
	if err != nil || answer == nil {
		return err
	}
	s.inPlace = answer.Planned
	switch {
	case tainted:
		c.Action, c.Reason = plan.DeleteThenCreate, plan.ReplaceBecauseTainted
	case from.Value.IsNull():
		c.Action = plan.Create
	default:
		c.ReplacePaths = s.changedPaths(answer.RequiresReplace, from.Value, answer.Planned)
		if s.forced == plan.NoReason && len(c.ReplacePaths) == 0 {
			c.ReplacePaths = s.pathsThatMayReplace(from, answer.LegacySDK)
			s.replacesSample = len(c.ReplacePaths) > 0
			c.Maybe = c.Maybe || s.replacesSample
		}
		c.Action = plan.Update
		if s.forced != plan.NoReason || len(c.ReplacePaths) > 0 {
			c.Action, c.Reason = plan.DeleteThenCreate, plan.ReplaceBecauseCannotUpdate
			// The new object owes nothing to the old one, so it is planned again as if it were new.
			answer, err = s.ask(c, provider.Object{Value: cty.NullVal(c.Schema.Type()), Private: answer.Private})
			if err != nil || answer == nil {
				return err
			}
		}
	}
	if s.forced == plan.ReplaceByTriggers || s.forced != plan.NoReason && c.Reason == plan.ReplaceBecauseCannotUpdate {
		c.Reason = s.forced
	}
	sensitive := s.ignoreSensitivity(from.Value, prior.sensitive)
	for _, path := range prior.sensitive { // what stands in for a gap is as sensitive as it was
		if slices.ContainsFunc(c.AssumedPaths, path.HasPrefix) {
			sensitive = append(sensitive, path)
		}
	}
	c.After = s.withSensitive(answer.Planned, sensitive)
	recorded := c.After
	if !s.Config.Options.Dialect.Has(dialect.SchemaMarksInState) {
		recorded = marks.Apply(answer.Planned, marks.Sensitive, sensitive)
	} else if c.Action.IsReplace() && !tainted {
		s.dropSchemaMarks(c, answer.Planned, sensitive)
	}
	if c.Action == plan.Update && equal(answer.Planned, from.Value) && !s.marksDiffer(prior, recorded) {
		c.Action = plan.NoOp
	}
	return nil
}

// dropSchemaMarks follows a slip of both CLIs: when they plan a replacement's new object, they mark
// only what the configuration does. Terraform's dependents see that object as it is. OpenTofu's see
// the schema's marks, but its printed plan has them inside a set and not on all of it.
func (s *resourceEval) dropSchemaMarks(c *plan.Change, planned cty.Value, configured []cty.Path) {
	if !s.isTofu() {
		s.dependentsView = marks.Apply(planned, marks.Sensitive, configured)
		s.noteSecrets(c.After)
		return
	}
	for _, path := range c.Schema.SensitivePaths(planned) {
		if attr := c.Schema.AttributeAt(path); (attr == nil || !attr.Sensitive) && !slices.ContainsFunc(configured, path.HasPrefix) {
			c.OpenSets = append(c.OpenSets, path)
		}
	}
}

// planRequest returns the question of what a configuration makes of an object.
func (s *resourceEval) planRequest(from provider.Object, config cty.Value) provider.PlanRequest {
	config = s.ignoreChanges(from.Value, config, true)
	if reader, ok := s.provider.Configured.(provider.FileReader); ok {
		for _, path := range reader.FilesRead(config) {
			s.recordFile(readStamp, filepath.Clean(path))
		}
	}
	var written []provider.File
	for _, file := range s.node.writtenUpstream() {
		written = append(written, provider.File{Path: file.path, Content: file.content, Err: file.err})
	}
	return provider.PlanRequest{
		TypeName: s.addr.Resource.Type, Prior: from, Config: config, Proposed: s.proposed(from.Value, config), Meta: s.providerMeta(),
		UnknownSettings: s.provider.unknown, Written: written,
	}
}

// ask has the provider plan the configuration against an object. It returns nil if it refuses.
func (s *resourceEval) ask(c *plan.Change, from provider.Object) (*provider.PlanResponse, error) {
	answer, err := s.provider.Plan(s.ctx, s.planRequest(from, s.config))
	switch {
	case err != nil:
		return nil, err
	case answer.Diagnostics.HasErrors() && len(c.Gaps) > 0:
		return nil, errRefusedGuess
	case !s.reportProvider(answer.Diagnostics, s.decl.Body):
		return nil, nil
	}
	c.LegacySDK = answer.LegacySDK
	if c.LegacySDK { // it may undo what was ignored, by normalising it
		answer.Planned = s.ignoreChanges(from.Value, answer.Planned, false)
	}
	s.deferChange(string(answer.Deferral))
	if answer.Doubt != "" {
		c.Gaps = plan.JoinGaps(c.Gaps,
			plan.Gap{Subject: "provider " + s.node.source.Short(), Reason: answer.Doubt, Remedy: "Run a real plan to be sure."})
	}
	return &answer, nil
}

// changedPaths keeps the paths at which the value may really change. The legacy SDK lists others.
// A write-only attribute is null on both sides, so the provider's word is taken for it.
func (s *resourceEval) changedPaths(paths []cty.Path, before, after cty.Value) []cty.Path {
	var changed []cty.Path
	for _, path := range paths {
		old, hadOld := valueAt(before, path)
		planned, hasNew := valueAt(after, path)
		var differs bool
		switch {
		case hadOld && hasNew:
			attr := s.node.schema().Block.AttributeAt(path)
			differs = !equal(old, planned) || attr != nil && attr.WriteOnly
		case hadOld:
			differs = !old.IsNull()
		case hasNew:
			differs = !planned.IsNull()
		}
		if differs && !slices.ContainsFunc(changed, path.Equals) {
			changed = append(changed, path)
		}
	}
	return changed
}

// marksDiffer reports whether state would record other sensitive paths than it does. That alone is
// an update.
func (s *resourceEval) marksDiffer(prior *storedObject, after cty.Value) bool {
	pathsOf := func(v cty.Value) map[string]bool { // A cty.PathSet has one bucket for all elements of a map.
		_, marked := values.UnmarkDeepWithPaths(v)
		keys := map[string]bool{}
		for _, path := range marks.Paths(marked, marks.Sensitive) {
			keys[pathKey(path)] = true
		}
		return keys
	}
	if len(prior.sensitive) == 0 {
		return values.ContainsMarked(after)
	}
	return !maps.Equal(pathsOf(marks.Apply(prior.Value, marks.Sensitive, prior.sensitive)), pathsOf(after))
}

// withSensitive marks the given paths of an unmarked object, and those that the schema calls sensitive.
func (v *eval) withSensitive(object cty.Value, paths []cty.Path) cty.Value {
	if object.IsNull() {
		return object
	}
	return marks.Apply(object, marks.Sensitive, slices.Concat(paths, v.node.schema().Block.SensitivePaths(object)))
}

// finish stores a change, and returns the value that the instance has for its dependents.
func (s *resourceEval) finish(c *plan.Change) *result {
	s.commit(c)
	if !s.permitted(c) {
		return failure
	}
	if s.unread != cty.NilVal {
		return s.result(s.unread)
	}
	after, marked := values.UnmarkDeepWithPaths(c.After)
	if s.dependentsView != cty.NilVal && c.Action.IsReplace() {
		_, marked = values.UnmarkDeepWithPaths(s.dependentsView)
	}
	for _, m := range s.marked {
		if hasGap(m.Marks) {
			carried := cty.NewValueMarks(m.Marks)
			delete(carried, marks.Ephemeral)
			marked = append(marked, cty.PathValueMarks{Path: m.Path, Marks: carried})
		}
	}
	value := remark(after, marked)
	return s.result(s.doubtUnknowns(c, value))
}

// commit gives a change its certainty and stores it in the cell.
func (v *eval) commit(c *plan.Change) {
	v.restOnAssumption(c)
	if v.afterDeferred {
		v.deferChange(plan.DeferredPrereq)
	}
	if v.cell.deferral != "" {
		c.Certainty = plan.Deferred
	}
	if len(c.Gaps) > 0 && c.Certainty == plan.Planned {
		c.Certainty = plan.Assumed
	}
	if c.Action == plan.Create { // it happens whatever its arguments are, if the instance exists
		c.Maybe = v.in.maybe || c.Maybe && v.isStandIn(c.Addr.Key)
	}
	if values.ContainsMarked(c.Before) {
		v.noteSecrets(c.Before)
	}
	if c.Action != plan.NoOp && values.ContainsMarked(c.Before) {
		v.cell.rotations = secret.Rotations(c.Before, c.After)
	}
	v.cell.printed = sync.OnceValue(func() []string { return printedTexts(c) })
	v.cell.change = c
}

// permitted reports whether prevent_destroy lets a change through. The change is shown either way.
func (v *eval) permitted(c *plan.Change) bool {
	decl := v.node.resource()
	if decl == nil || !decl.PreventDestroy || !c.Action.Destroys() || c.Deposed != "" || c.Maybe || v.cell.deferral != "" {
		return true
	}
	v.refuseDestroy(c.Addr)
	return false
}

func (v *eval) refuseDestroy(at addr.Instance) *result {
	return v.fail(v.node.resource().Header, "Instance cannot be destroyed",
		"The plan would destroy %s, but it has lifecycle.prevent_destroy.", at)
}
