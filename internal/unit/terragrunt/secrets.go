package terragrunt

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/eval/funcs"
	tg "planls/internal/eval/terragrunt"
	"planls/internal/explain/cause"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
	"planls/internal/unit/live"
	"planls/internal/unit/module"
)

// secrets finds all that a unit's plan must not show.
//
// Terragrunt drops the marks of inputs and generated files, so the plan must be made without them. What the module computes
// from one is then no copy that could be recognised. So the module is evaluated a second time with the marks on,
// for nothing but its secrets. Providers are asked the same both times, and answer from memory.
type secrets struct {
	// loader and marked make the second plan. They are nil while no secret needs one.
	loader *config.Loader
	marked live.Evaluator
	// unmarked is the set of lost, which are the secrets that the second plan starts from.
	unmarked *secret.Set
	lost     []string
	// former holds, for each resource of that plan, what state has where a secret now goes.
	former map[*plan.Resource][]string

	// joined is the union of own, engine and derived. It is made again only when one of them changes, since
	// views keep their work for as long as the set is the same.
	own                     []string
	engine, derived, joined *secret.Set
}

// losesMarks reports whether a secret is generated, or is given to a variable that the module does not call sensitive.
func losesMarks(u *tg.Unit, c *config.Config) bool {
	return u.GeneratesSecrets || slices.ContainsFunc(c.Root.Module.VariableNames(), func(name string) bool {
		v, declared := c.Root.Module.Decl("var." + name).(*config.Variable)
		return declared && !v.Sensitive && !v.Ephemeral && u.IsSecret(name)
	})
}

// find returns the secrets of a plan that has just been made from some inputs. Its only error is ctx's.
func (s *secrets) find(ctx context.Context, u *tg.Unit, in live.Inputs, made *plan.Plan) (*secret.Set, error) {
	if !losesMarks(u, in.Engine.Config) {
		s.loader, s.marked, s.former = nil, nil, nil
		return s.join(made.Secrets, nil, u.Secrets), nil
	}
	if s.marked == nil {
		s.loader, s.marked = &config.Loader{}, module.NewEvaluator()
	}
	own := slices.Clone(u.Secrets)
	options := in.Engine.Config.Options
	options.Inputs = func(_ source.FS, variables []string) map[string]config.Input {
		inputs := u.MarkedInputs(variables)
		for _, input := range inputs {
			own = appendDecoded(own, input.Text)
		}
		return inputs
	}
	in.Engine.Config, in.Priority, in.Report = s.loader.Load(u.Module.Files, options), engine.Priority{}, nil
	if lost := slices.Compact(slices.Sorted(slices.Values(own))); s.unmarked == nil || !slices.Equal(lost, s.lost) {
		s.lost, s.unmarked = lost, secret.NewSet(lost)
	}
	in.Engine.Unmarked = s.unmarked
	second, err := s.marked.Plan(ctx, in)
	if err != nil {
		return nil, err
	}
	s.former = formerSecrets(second.Plan, s.former)
	own = slices.Concat(own, replacedBy(own, made), inOutputs(made, in.Engine.Config, second.Values))
	for _, found := range s.former {
		own = append(own, found...)
	}
	return s.join(made.Secrets, second.Plan.Secrets, own), nil
}

// appendDecoded adds the values within a secret that is a whole document. They may become the keys of instances, which have no marks.
func appendDecoded(found []string, text cty.Value) []string {
	if text == cty.NilVal || !text.HasMark(marks.Sensitive) || !text.IsKnown() {
		return found
	}
	text, _ = text.Unmark()
	decoded, err := funcs.Pure(dialect.Terraform)["yamldecode"].Call([]cty.Value{text}) // which takes JSON too
	if err != nil || !decoded.CanIterateElements() {
		return found
	}
	return secret.Append(found, decoded.Mark(marks.Sensitive))
}

// formerSecrets returns what state has in each place that is to have a secret. State has no mark on it.
func formerSecrets(p *plan.Plan, last map[*plan.Resource][]string) map[*plan.Resource][]string {
	all := make(map[*plan.Resource][]string, len(p.Resources))
	for _, r := range p.Resources {
		found, known := last[r]
		if !known {
			for _, c := range r.Changes {
				found = appendAt(found, c.Before, sensitivePaths(c.After))
			}
		}
		all[r] = found
	}
	return all
}

// replacedBy is formerSecrets for the places that the second plan does not mark. It goes by where the first has a copy
// of a secret, or lacks a decryption.
func replacedBy(known []string, p *plan.Plan) (found []string) {
	isKnown := map[string]bool{}
	for _, text := range known {
		isKnown[text] = true
	}
	for _, c := range p.Changes() {
		if slices.ContainsFunc(c.Gaps, tg.IsDecryption) {
			found = appendAt(found, c.Before, c.AssumedPaths)
		}
		if c.Action != plan.Update && !c.Action.IsReplace() {
			continue
		}
		after, _ := c.After.UnmarkDeep()
		for path, part := range cty.DeepValues(after) {
			if part.Type() == cty.String && part.IsKnown() && !part.IsNull() && isKnown[part.AsString()] {
				found = appendAt(found, c.Before, []cty.Path{path})
			}
		}
	}
	return found
}

// inOutputs returns the secrets in the outputs that the second plan refuses for holding one, as planned and in state.
func inOutputs(p *plan.Plan, c *config.Config, marked cause.Values) (found []string) {
	for _, o := range p.Outputs {
		name := "output." + o.Name
		decl, declared := c.Root.Module.Decl(name).(*config.Output)
		if _, accepted := marked.Value(addr.Root, name); accepted || !declared || decl.Value == nil {
			continue
		}
		if value, ok := marked.Evaluate(addr.Root, name, addr.Key{}, decl.Value.Expression, nil); ok {
			found = appendAt(secret.Append(found, value), o.Before, sensitivePaths(value))
		}
	}
	return found
}

func sensitivePaths(v cty.Value) []cty.Path {
	if v == cty.NilVal {
		return nil
	}
	_, marked := v.UnmarkDeepWithPaths()
	return marks.Paths(marked, marks.Sensitive)
}

// appendAt adds what a value has at some paths.
func appendAt(found []string, v cty.Value, paths []cty.Path) []string {
	if v == cty.NilVal || len(paths) == 0 {
		return found
	}
	v, _ = v.UnmarkDeep()
	return secret.Append(found, marks.Apply(v, marks.Sensitive, paths))
}

func (s *secrets) join(engine, derived *secret.Set, own []string) *secret.Set {
	if len(own) == 0 && derived == nil {
		return engine
	}
	own = slices.Compact(slices.Sorted(slices.Values(own)))
	if s.joined == nil || engine != s.engine || derived != s.derived || !slices.Equal(own, s.own) {
		s.own, s.engine, s.derived = own, engine, derived
		s.joined = secret.Join(engine, derived, secret.NewSet(own))
	}
	return s.joined
}
