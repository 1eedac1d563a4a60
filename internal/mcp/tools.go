package mcp

import (
	"context"

	"planls/internal/query"
)

// The descriptions here, and those in the tags, are all that an agent is told of a tool.

type tools struct{ session *query.Session }

// A question is a query.Question as an agent puts it.
type question struct {
	Units  []string          `json:"units,omitempty" jsonschema:"unit ids or folders to plan, in place of those that the work reaches"`
	All    bool              `json:"all,omitempty" jsonschema:"plan every unit"`
	Base   string            `json:"base,omitempty" jsonschema:"the git revision that the work starts from, if not the default branch"`
	Files  map[string]string `json:"files,omitempty" jsonschema:"whole proposed texts of files, by path, to plan without writing them"`
	Reload bool              `json:"reload,omitempty" jsonschema:"fetch remote state again, as is needed after an apply"`
}

const unitsDescription = `Lists the units of the repository, and whose outputs each reads.
A unit is one state's worth of plan, such as a root module in one environment. This plans nothing.`

type unitsQuestion struct {
	Affected bool   `json:"affected,omitempty" jsonschema:"list only those that the work since the base may reach"`
	Base     string `json:"base,omitempty" jsonschema:"the git revision that the work starts from, if not the default branch"`
}

type unitsAnswer struct {
	Units []unit   `json:"units"`
	Notes []string `json:"notes,omitempty"`
}

type unit struct {
	ID          string   `json:"id"`
	Dir         string   `json:"dir"`
	Environment string   `json:"environment,omitempty"`
	Kind        string   `json:"kind"`
	Reads       []string `json:"reads,omitempty" jsonschema:"the units whose outputs it reads"`
}

func (t tools) units(ctx context.Context, in unitsQuestion) (unitsAnswer, error) {
	found, err := t.session.Units(ctx, in.Affected, in.Base)
	answer := unitsAnswer{Units: []unit{}}
	for _, u := range found.Units {
		answer.Units = append(answer.Units, unit{u.ID, u.Dir, u.Environment, u.Kind, u.Reads})
	}
	for _, problem := range found.Problems {
		answer.Notes = append(answer.Notes, problem.Summary+". "+problem.Detail)
	}
	return answer, err
}

const planDescription = `Says what "terraform plan" would do, destroys first, with sensitive values masked.
With no arguments, it plans the files as they are on disk now, in every unit that the work since the base branch reaches.
It can also plan proposed texts of files without writing them.`

type planQuestion struct {
	question
	Full bool `json:"full,omitempty" jsonschema:"list many more changes, each with its whole diff"`
}

type planAnswer struct {
	Summary  string        `json:"summary"`
	Base     string        `json:"base,omitempty"`
	Changes  []change      `json:"changes,omitempty" jsonschema:"what this work does, the most harmful first"`
	Pending  []change      `json:"pending,omitempty" jsonschema:"what the base would do too, and so is not of this work"`
	Units    []unitSummary `json:"units,omitempty" jsonschema:"those that do something, are in doubt or are not planned"`
	Problems []problem     `json:"problems,omitempty" jsonschema:"with an error, the real plan would fail"`
	Notes    []string      `json:"notes,omitempty" jsonschema:"what is assumed or left out"`
}

type change struct {
	Action    string   `json:"action" jsonschema:"destroy, replace, forget, update, create, import, move, read or defer"`
	Address   string   `json:"address"`
	Unit      string   `json:"unit"`
	At        string   `json:"at,omitempty" jsonschema:"path:line"`
	Detail    string   `json:"detail,omitempty"`
	Certainty string   `json:"certainty,omitempty" jsonschema:"assumed, deferred or stale; absent if the change is certain"`
	Alters    bool     `json:"alters_pending,omitempty" jsonschema:"the base changes it too, and the diff is only what this work adds"`
	Diff      []string `json:"diff,omitempty"`
}

type unitSummary struct {
	ID      string `json:"id"`
	Summary string `json:"summary"`
}

type problem struct {
	Severity string   `json:"severity"`
	At       string   `json:"at,omitempty"`
	Message  string   `json:"message"`
	Units    []string `json:"units"`
}

func (t tools) plan(ctx context.Context, in planQuestion) (planAnswer, error) {
	r, err := t.session.Review(ctx, query.Question(in.question), in.Full)
	if err != nil {
		return planAnswer{}, err
	}
	encodeChange := func(item query.Item) change { return change(item) }
	return planAnswer{
		Summary: r.Summary, Base: r.Base, Changes: each(r.Changes, encodeChange), Pending: each(r.Pending, encodeChange),
		Units:    each(r.Units, func(u query.UnitSummary) unitSummary { return unitSummary(u) }),
		Problems: each(r.Problems, func(p query.Problem) problem { return problem(p) }),
		Notes:    r.Notes,
	}, nil
}

func each[From, To any](all []From, encode func(From) To) []To {
	encoded := make([]To, len(all))
	for i, one := range all {
		encoded[i] = encode(one)
	}
	return encoded
}

const whyDescription = `Gives the chain of causes of a change, back to the line that was edited, with file:line at each step.
Given an edited input such as local.cidr, it lists what that changes. It plans as the plan tool does.`

type whyQuestion struct {
	Address string `json:"address" jsonschema:"a resource, one of its instances, a module or an input"`
	question
}

type whyAnswer struct {
	Explanation string `json:"explanation"`
	Dir         string `json:"dir" jsonschema:"the folder from which the paths in the explanation start"`
}

func (t tools) why(ctx context.Context, in whyQuestion) (whyAnswer, error) {
	text, dir, err := t.session.Why(ctx, query.Question(in.question), in.Address)
	return whyAnswer{text, dir}, err
}

const fixesDescription = `Proposes edits that avoid a destroy or a replacement, such as a moved block. Each has been planned in every
unit that it reaches, and its title gives the outcome. Nothing is written: make the edits of one fix yourself, then plan again.`

type fixesQuestion struct {
	Address string `json:"address,omitempty" jsonschema:"a resource or a module; by default, all that the work destroys or replaces"`
	question
}

type fixesAnswer struct {
	Fixes []fix    `json:"fixes"`
	Notes []string `json:"notes,omitempty"`
}

type fix struct {
	Title     string `json:"title"`
	Preferred bool   `json:"preferred,omitempty" jsonschema:"it keeps the intent of the work, and has no rival"`
	Edits     []edit `json:"edits" jsonschema:"to be made in order"`
}

type edit struct {
	File string `json:"file"`
	Old  string `json:"old" jsonschema:"text that occurs exactly once in the file; empty if the file is new"`
	New  string `json:"new"`
}

func (t tools) fixes(ctx context.Context, in fixesQuestion) (fixesAnswer, error) {
	found, err := t.session.Fixes(ctx, query.Question(in.question), in.Address)
	encode := func(p query.Proposal) fix {
		return fix{p.Title, p.Preferred, each(p.Edits, func(r query.Replacement) edit { return edit(r) })}
	}
	return fixesAnswer{each(found.Fixes, encode), found.Notes}, err
}
