package engine

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/standin"
	"planls/internal/eval/symbolic"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/provider"
	"planls/internal/sys/sum"
)

// planAssuming is planManaged under an Assumption.
func (s *resourceEval) planAssuming() *result {
	name := ""
	if s.Assume.Applying {
		name = s.ownAddress()
	}
	config := standin.Configuration(s.config, s.writtenArgument, name)
	made := madeUpOf(s.prior)
	switch {
	case made == nil:
		return s.planNew(config, name)
	case s.isAsMadeUp(made, config):
		c := s.newChange()
		c.Before = s.withSensitive(made.object.Shown(false), s.prior.Sensitive)
		c.After, c.Gaps = c.Before, nil
		s.commit(c)
		return made.result
	default:
		return s.planAgainst(made, config)
	}
}

// inputsOfBody covers the evaluated body, with its marks and its symbols.
func (s *resourceEval) inputsOfBody(config *standin.Value) sum.Sum {
	return sum.Input{}.Add(s.digest.sum).Add(symbolic.Sum(config.Symbols())).Sum()
}

// isAsMadeUp reports whether nothing differs from what the object was made from, so that no provider need be asked.
func (s *resourceEval) isAsMadeUp(made *madeUp, config *standin.Value) bool {
	sameProvider := made.provider == s.provider.Configured && len(s.provider.edits) == 0 && !s.provider.unknown && !s.hasOtherProvider()
	return sameProvider && made.inputs == s.inputsOfBody(config) && !s.digest.unknown && s.forced == plan.NoReason && !s.maybe &&
		s.prior.Addr.Resource.Type == s.addr.Resource.Type && !s.readsEditedFile()
}

// readsEditedFile reports whether the provider plans from a file that differs from the base's. It has seen only the one on disk.
func (s *resourceEval) readsEditedFile() bool {
	reader, ok := s.provider.Configured.(provider.FileReader)
	return ok && s.Baseline != nil && slices.ContainsFunc(reader.FilesRead(s.config), func(path string) bool {
		s.useBase()
		return !sameFiles(recordingFS{s.eval}, s.Baseline.Files(), path)
	})
}

// planNew plans an instance that has no object. Name is as for standin.Configuration.
func (s *resourceEval) planNew(config *standin.Value, name string) *result {
	r := s.planManaged()
	c := s.cell.change
	if r.status != ready || c.Action != plan.Create || c.Schema == noSchema {
		return r
	}
	object := s.adoptAnswer(c, nil, config, name)
	// The apply of a terraform_data copies its input, without the marks. That is no reason to show a secret.
	if name != "" && s.node.source == addr.Builtin && !c.After.GetAttr("input").ContainsMarked() {
		object = object.Copying("input", "output")
	}
	r = s.resultOf(c, object)
	s.made = &madeUp{result: r, object: object, config: config, inputs: s.inputsOfBody(config), provider: s.provider.Configured}
	return r
}

// planAgainst has the provider plan a made-up object, with a stand-in for each missing part of the configuration.
func (s *resourceEval) planAgainst(made *madeUp, config *standin.Value) *result {
	prior := made.object
	var difference standin.Difference
	if s.prior.Addr.Resource.Type == s.addr.Resource.Type {
		config, difference = standin.Compare(config, made.config, prior)
	}
	gaps, fileEdited, keysInDoubt := s.configGaps(), s.readsEditedFile(), s.maybe
	s.doubted, s.unordered = difference.Doubts, difference.Unordered
	s.maybe = s.maybe || len(s.doubted) > 0
	s.config, s.marked = config.Sent(), marks.At(marks.Sensitive, marks.Paths(s.marked, marks.Sensitive))
	asked := &madeUpProvider{Configured: s.provider.Configured, instance: s, made: made, config: config, difference: difference}
	if asked.Configured != nil {
		s.provider = new(*s.provider)
		s.provider.Configured = asked
	}

	r := s.planManaged()
	c := s.cell.change
	if c == nil || c.Schema == noSchema {
		return r
	}
	if len(difference.Doubts) > 0 {
		c.Maybe = keysInDoubt || c.MayReplace || s.replacesSample || !isSure(c, difference)
	}
	// With no answer, only the attributes have been compared, which overlooks one that is now null.
	if c.Action == plan.NoOp && (fileEdited || !asked.answered && s.isEditedSince(made)) {
		c.Action, c.Maybe, c.MayReplace = plan.Update, true, true
	}
	if s.prior.Addr.Resource.Type != s.addr.Resource.Type {
		prior = standin.Planned(unmarked(c.Before), nil, nil, "")
	}
	c.Before = s.withSensitive(prior.Shown(false), sensitivePaths(c.Before))
	if c.Action.IsReplace() {
		prior = nil
	}
	object := s.adoptAnswer(c, prior, config, "")
	if c.Action != plan.NoOp {
		c.Gaps, c.AssumedPaths = plan.JoinGaps(c.Gaps, gaps...), difference.Doubts
	}
	c.Certainty = plan.Planned
	s.commit(c)
	if r.status != ready || len(difference.Doubts) > 0 && !s.permitted(c) {
		return failure
	}
	return s.resultOf(c, object)
}

// isEditedSince reports whether the body that is sent differs from the one that an object was made from, in what is not ignored.
func (s *resourceEval) isEditedSince(made *madeUp) bool {
	prior := made.object.Sent()
	return s.prior.Addr.Resource.Type == s.addr.Resource.Type &&
		!s.ignoreChanges(prior, s.config, true).RawEquals(s.ignoreChanges(prior, made.config.Sent(), true))
}

// isSure reports whether a change's action is taken whatever the stand-ins stand for.
func isSure(c *plan.Change, d standin.Difference) bool {
	switch {
	case c.Action == plan.Update:
		return d.Sure
	case c.Reason == plan.ReplaceBecauseCannotUpdate:
		return slices.ContainsFunc(c.ReplacePaths, func(path cty.Path) bool { return !d.InDoubt(path) })
	default:
		return true
	}
}

// adoptAnswer finds the stand-ins in a change's After, and leaves them there as they are shown.
func (s *resourceEval) adoptAnswer(c *plan.Change, prior, config *standin.Value, name string) *standin.Value {
	object := standin.Planned(unmarked(c.After), prior, config, name)
	sensitive := sensitivePaths(c.After)
	if c.Action != plan.NoOp { // a provider may have made a whole map unknown, and so lost the marks within it
		sensitive = append(sensitive, marks.Paths(s.marked, marks.Sensitive)...)
	}
	c.After = s.withSensitive(object.Shown(c.Action == plan.Create), sensitive)
	return object
}

// resultOf returns what a reference to the object of a change gives.
func (s *resourceEval) resultOf(c *plan.Change, object *standin.Value) *result {
	value := marks.Apply(object.Missing(s.Assume.Gap), marks.Sensitive, sensitivePaths(c.After))
	if c.Maybe {
		value = markUnknowns(value, []plan.Gap{s.Assume.Gap})
	}
	return s.result(value).withSymbols(object.Symbols())
}

func unmarked(v cty.Value) cty.Value {
	plain, _ := v.UnmarkDeep()
	return plain
}

func sensitivePaths(v cty.Value) []cty.Path {
	_, marked := v.UnmarkDeepWithPaths()
	return marks.Paths(marked, marks.Sensitive)
}

// A madeUpProvider is a provider as it plans one made-up object. What it says only because of the stand-ins is left out.
type madeUpProvider struct {
	provider.Configured
	instance   *resourceEval
	made       *madeUp
	config     *standin.Value
	difference standin.Difference
	// answered says that it has planned the object.
	answered bool
}

func (p *madeUpProvider) Upgrade(context.Context, string, provider.Stored) (cty.Value, provider.Diagnostics, error) {
	return p.made.object.Sent(), nil, nil
}

func (p *madeUpProvider) Plan(ctx context.Context, request provider.PlanRequest) (provider.PlanResponse, error) {
	answer, err := p.plan(ctx, request)
	p.answered = err == nil && !answer.Diagnostics.HasErrors()
	return answer, err
}

func (p *madeUpProvider) plan(ctx context.Context, request provider.PlanRequest) (provider.PlanResponse, error) {
	s, prior := p.instance, request.Prior.Value
	if prior.IsNull() { // a new object needs no stand-in
		request.Config = p.config.Open()
		request.Proposed = s.proposed(prior, request.Config)
		return p.Configured.Plan(ctx, request)
	}
	answer, err := standin.Plan(ctx, p.Configured, request, p.made.object)
	refused := answer.Diagnostics.HasErrors()
	if err != nil || !refused && answer.Planned.RawEquals(prior) || s.prior.Addr.Resource.Type != s.addr.Resource.Type {
		return answer, err
	}
	if refused && (len(p.difference.Doubts) > 0 || standin.Blamed(answer.Diagnostics)) {
		return answer, errRefusedGuess
	}

	// The base is planned against the same object. What it would change there is noise.
	unedited := request
	unedited.Config = s.ignoreChanges(prior, p.made.config.Sent(), true)
	unedited.Proposed = s.proposed(prior, unedited.Config)
	var noise provider.PlanResponse
	if p.made.provider != nil {
		noise, err = standin.Plan(ctx, p.made.provider, unedited, p.made.object)
	}
	switch {
	case err != nil:
		return answer, err
	case refused && noise.Diagnostics.HasErrors():
		return answer, errRefusedGuess
	case refused || noise.Diagnostics.HasErrors() || p.made.provider == nil:
		return answer, nil
	}
	attrs := answer.Planned.AsValueMap()
	hasOtherSettings := len(s.provider.missing) > 0 && (len(s.provider.edits) > 0 || s.hasOtherProvider())
	for name, planned := range attrs {
		// Two settings that are missing give the same unknown, and may still force a replacement.
		if hasOtherSettings && slices.ContainsFunc(answer.RequiresReplace, cty.GetAttrPath(name).Equals) {
			continue
		}
		// A real apply would have stored the zero that the legacy SDK now puts for a null.
		isNoise := planned.RawEquals(noise.Planned.GetAttr(name)) || answer.LegacySDK && isBlank(planned) && isBlank(prior.GetAttr(name))
		if isNoise && request.Config.GetAttr(name).RawEquals(unedited.Config.GetAttr(name)) {
			attrs[name] = prior.GetAttr(name)
		}
	}
	answer.Planned = cty.ObjectVal(attrs)
	return answer, nil
}
