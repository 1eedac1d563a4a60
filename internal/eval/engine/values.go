package engine

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/base"
	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/sys/sum"
)

// forEach gives the node a result in each instance of its module, from the tasks that need makes.
func (r *run) forEach(need func(in *instance) *task) {
	if r.faulty || r.node.excluded {
		return // an absent result reads as a failure
	}
	tasks := make([]*task, len(r.node.home.instances))
	for i, in := range r.node.home.instances {
		tasks[i] = need(in)
	}
	if !r.settle() {
		return
	}
	for _, t := range tasks {
		r.results[t.id.module] = t.result
	}
}

// simple makes the task for a value that reads the given references in its own module.
func (r *run) simple(refs []*config.Ref, evaluate func(*eval) *result) func(*instance) *task {
	return func(in *instance) *task {
		at := site{in: in}
		return r.need(cellID{module: in.addr}, at, r.read(reading{}, refs, at), nil, evaluate)
	}
}

// fromCaller makes the task for what a module's caller passes, which is evaluated in the caller.
func (r *run) fromCaller(evaluate func(*eval, *config.Expr) *result) func(*instance) *task {
	passed := r.node.passed()
	var caller *instance
	var latest func() *config.Expr
	return func(in *instance) *task {
		if in.parent != caller { // the instances of one caller come together
			caller = in.parent
			latest = sharedExpr(passed)
		}
		at, shared := site{in.parent, in.repeat}, latest
		return r.need(cellID{module: in.addr}, at, r.read(reading{}, passed.Refs, at), nil, func(v *eval) *result {
			if v.canShare() && len(r.node.home.instances) >= minSharing {
				return evaluate(v, shared())
			}
			return evaluate(v, passed)
		})
	}
}

func (r *run) local() {
	decl, _ := r.node.decl.(*config.Local)
	if decl.Rows != nil {
		r.table(decl)
	} else {
		r.forEach(r.simple(decl.Value.Refs, func(v *eval) *result { return v.local(decl.Value) }))
	}
	r.dryRun(r.node.home, func(v *eval) { v.value(decl.Value, v.scope(decl.Value.Refs)) })
}

// local evaluates a local value, or one of its rows.
func (v *eval) local(expr *config.Expr) *result {
	value, ok := v.value(expr, v.scope(expr.Refs))
	if !ok {
		return failure
	}
	return v.withSymbols(v.result(value), func() cty.Value { return v.symbolicValue(expr) })
}

// table evaluates a long map item by item, so that an edit costs the items that it touches.
func (r *run) table(decl *config.Local) {
	n := r.node
	if r.faulty || n.excluded {
		return
	}
	keys := make([]addr.Key, len(decl.Rows))
	for i, row := range decl.Rows {
		keys[i] = row.Key
	}
	caches := make([]*keyCache, len(n.home.instances))
	for i, in := range n.home.instances {
		read := func(j int) reading { return r.read(reading{}, decl.Rows[j].Value.Refs, site{in: in}) }
		inputs := func(sums []sum.Sum, j int) []sum.Sum {
			return append(sums, decl.Rows[j].Sum, read(j).sum)
		}
		caches[i] = r.reuseCells(in.addr, keys, sum.Input{}.Text(n.home.tree.Dir), inputs, func(j int) *task {
			row := decl.Rows[j]
			return r.need(cellID{module: in.addr, key: row.Key, part: rowPart}, site{in: in}, read(j), sum.Input{}.Add(row.Sum),
				func(v *eval) *result { return v.local(row.Value) })
		})
	}
	if !r.settle() {
		return
	}
	for i, in := range n.home.instances {
		cells := caches[i].finish()
		r.results[in.addr] = gather(addr.Named, keys, func(j int) *result { return cells[j].result },
			nil).sharingIndexOf(n.results[in.addr])
	}
}

func (r *run) variable() {
	decl, _ := r.node.decl.(*config.Variable)
	at := decl.Header // where the value was given
	if passed := r.node.passed(); passed != nil {
		at = passed.Range()
		r.forEach(r.fromCaller(func(v *eval, expr *config.Expr) *result {
			return v.withPassedSymbols(v.argument(decl, expr), r.node.home.declaration(), decl)
		}))
		r.dryRun(r.node.home.parent, func(v *eval) { v.argument(decl, passed) })
	} else if r.Component != nil && r.node.home.parent == nil {
		r.forEach(r.givenInput(decl))
	} else {
		var given *config.Given
		if r.node.home.parent == nil {
			given = r.Config.Given[decl.Label]
		}
		if given != nil && given.Range != nil {
			at = *given.Range
		}
		r.forEach(r.simple(nil, func(v *eval) *result {
			return v.withSymbols(v.given(decl, given, at), func() cty.Value { return base.RootVariable(decl, given, v.isStack()) })
		}))
	}
	if len(decl.Validations) > 0 && r.ctx.Err() == nil {
		r.validate(decl, at)
	}
}

const selectEnvironment = "Select one in the editor, or with -env."

// given returns the value of a variable for which no caller has an argument.
func (v *eval) given(decl *config.Variable, given *config.Given, at hcl.Range) *result {
	switch {
	case given != nil && given.Failed:
		return failure
	case given != nil && given.Undecided:
		return v.unset(decl, "depends on the environment", selectEnvironment)
	case given != nil && (!v.isStack() || !given.Value.IsNull()):
		return v.accept(decl, given.Value, at)
	case !decl.Required():
		return v.accept(decl, cty.NilVal, at)
	case v.isStack():
		return v.unset(decl, "is not set", "Set it in the inputs of a deployment, or with -var.")
	case slices.Contains(v.Config.Options.Offered, decl.Label):
		return v.unset(decl, "depends on the environment", selectEnvironment)
	case decl.Sensitive || decl.Ephemeral: // a var file is too easily committed
		return v.unset(decl, "is not set", "Set TF_VAR_"+decl.Label+" where planls is started.")
	}
	return v.unset(decl, "is not set", "Set it in terraform.tfvars, with -var or -var-file, or as TF_VAR_"+decl.Label+".")
}

func (v *eval) unset(decl *config.Variable, reason, remedy string) *result {
	gap := plan.Gap{Subject: decl.Name, Reason: reason, Remedy: remedy}
	return v.result(decl.Mark(cty.UnknownVal(decl.Type.WithoutOptionalAttributesDeep()).Mark(gap)))
}

func (v *eval) argument(decl *config.Variable, passed *config.Expr) *result {
	value, ok := v.value(passed, v.scope(passed.Refs))
	switch {
	case !ok:
		return failure
	case v.isStack():
		return v.input(v.node.home.declaration(), decl, value)
	case !decl.Ephemeral && value.HasMarkDeep(marks.Ephemeral):
		return v.fail(passed.Range(), "Ephemeral value not allowed",
			"%s is not declared ephemeral, so it cannot take an ephemeral value.", decl.Name)
	}
	return v.accept(decl, value, passed.Range())
}

// withPassedSymbols is withSymbols for the value of a variable that a call passes.
func (v *eval) withPassedSymbols(r *result, call *config.Call, decl *config.Variable) *result {
	return v.withSymbols(r, func() cty.Value { return base.Pass(call, decl, v.symbolicValue(call.Passed(decl.Label))) })
}

func (v *eval) accept(decl *config.Variable, given cty.Value, at hcl.Range) *result {
	value, err := decl.Accept(given)
	if err != nil {
		if v.isTofu() && v.node.passed() != nil && v.id.part == dryPart {
			at = decl.Header
		}
		v.noteSecrets(decl.Mark(given))
		if v.node.home.parent == nil && at != decl.Header && (v.isTofu() || decl.Sensitive) {
			return v.fail(decl.Header, "Invalid value for input variable", "%s. It is set at %s.", sentence(err), at)
		}
		return v.fail(at, "Invalid value for input variable", "%s.", sentence(err))
	}
	if decl.Deprecated != "" && given != cty.NilVal && !given.IsNull() {
		v.report(hcl.Diagnostics{warningAt(at, deprecatedVariable, "%s", decl.Deprecated)})
	}
	if len(v.reading.gaps) > 0 {
		value = withoutPartialSets(value)
	}
	return v.result(value)
}

// validate runs a variable's validations, and takes away each value that fails one.
func (r *run) validate(decl *config.Variable, at hcl.Range) {
	refs := r.node.uses().values
	var tasks []*task
	for _, in := range r.node.home.instances {
		own := r.results[in.addr]
		if own == nil || own.status != ready {
			continue
		}
		read := r.read(reading{digest: own.digest}, refs, site{in: in})
		tasks = append(tasks, r.need(cellID{module: in.addr, part: validatePart}, site{in: in}, read, nil, func(v *eval) *result {
			ctx := v.scope(refs)
			variables := map[string]cty.Value{decl.Label: own.whole()}
			if others, ok := ctx.Variables["var"]; ok {
				variables = others.AsValueMap()
				variables[decl.Label] = own.whole()
			}
			ctx.Variables["var"] = cty.ObjectVal(variables)
			if !v.conditions(decl.Validations, ctx, "Invalid value for variable", &at) {
				return failure
			}
			return own
		}))
	}
	if len(r.node.home.instances) == 0 {
		r.dryRun(r.node.home, func(v *eval) { v.dryConditions(decl.Validations, v.scope(conditionRefs(decl.Validations))) })
	}
	if !r.settle() {
		return
	}
	for _, t := range tasks {
		if t.result.status != ready {
			r.results[t.id.module] = t.result
		}
	}
}

func (r *run) checkBlock() {
	decl, _ := r.node.decl.(*config.Check)
	refs := conditionRefs(decl.Asserts)
	r.forEach(r.simple(refs, func(v *eval) *result {
		ctx := v.scope(refs)
		for _, c := range decl.Asserts {
			switch holds, ok := v.condition(c, ctx); {
			case !ok || v.Destroy || len(v.reading.gaps) > 0:
			case !holds.IsKnown():
				v.report(hcl.Diagnostics{warningAt(c.Test.Range(), "Check block assertion known after apply",
					"The condition is checked when the plan is applied.")})
			case holds.False():
				v.report(hcl.Diagnostics{warningAt(c.Test.Range(), "Check block assertion failed", "%s", v.message(c, ctx))})
			}
		}
		return &result{}
	}))
}
