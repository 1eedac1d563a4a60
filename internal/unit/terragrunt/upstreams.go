package terragrunt

import (
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/plan"
	"planls/internal/unit"
	"planls/internal/unit/states"
	"planls/internal/unit/target"
)

// An upstream is a dependency whose applied outputs are read.
type upstream struct {
	keeper *states.Keeper
	id     unit.StateID
	// outputs is as tg.World has them. It is cty.NilVal until they have been worked out in this round.
	outputs cty.Value
}

// outputsIn returns the outputs in the state that a keeper holds, or else why they are missing.
func outputsIn(keeper *states.Keeper, t *target.Target, name string, trusted bool) cty.Value {
	gap := plan.Gap{Subject: "the state of " + name}
	switch info := keeper.Info(); {
	case t.Failed():
		gap.Reason, gap.Remedy = "cannot be found", firstError(t.Problems)
	case keeper.Good().State != nil:
		outputs := map[string]cty.Value{}
		for name, output := range keeper.Good().State.Outputs {
			outputs[name] = output.Marked()
			if info.Failed {
				gap.Reason, gap.Remedy = "could not be read again, so its last outputs stand in", firstError(keeper.Problems(t))
				outputs[name] = outputs[name].Mark(gap)
			}
		}
		return cty.ObjectVal(outputs)
	case info.Fetching:
		gap.Reason = "is being fetched"
	case info.Uninitialised:
		gap.Reason, gap.Remedy = "cannot be fetched before init", "Run `terragrunt init` there."
	case !trusted:
		gap.Reason, gap.Remedy = "is not fetched in a folder that is not trusted", "Run `planls trust`."
	default:
		gap.Reason, gap.Remedy = "could not be read", firstError(keeper.Problems(t))
	}
	return cty.DynamicVal.Mark(gap)
}
