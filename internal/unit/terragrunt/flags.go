package terragrunt

import (
	tg "planls/internal/eval/terragrunt"
	"planls/internal/model/source"
	"planls/internal/unit/target"
)

// flags are what extra_arguments ask of the plan.
type flags struct {
	target.PlanFlags
	// problems are those that leave no plan to make.
	problems []source.Problem
}

func splitFlags(arguments []tg.Argument) []target.Flag {
	words := make([]string, len(arguments))
	for i, argument := range arguments {
		words[i] = argument.Text
	}
	return target.SplitFlags(words)
}

func flagsOf(u *tg.Unit) flags { return flagsIn(u, u.WorkDir) }

// flagsIn takes relative paths from a folder.
func flagsIn(u *tg.Unit, dir string) (all flags) {
	for _, f := range splitFlags(u.Arguments) {
		why := all.Add(f, dir)
		if f.Name == "state" {
			why = target.NotReproduced
		}
		if why != "" {
			all.problems = append(all.problems, source.Problem{
				Summary: "Cannot follow -" + f.Name, Detail: why, Range: u.Arguments[f.Word].At,
			})
		}
	}
	return all
}
