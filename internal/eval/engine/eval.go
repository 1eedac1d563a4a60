package engine

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/eval/bounded"
	"planls/internal/eval/config"
	"planls/internal/eval/funcs"
	"planls/internal/model/marks"
	"planls/internal/schema"
)

// An eval is the evaluation of one cell. It runs at the same time as others of the same node, so it writes
// nothing but itself and its cell.
type eval struct {
	*env
	node *node
	site
	id      cellID
	reading reading
	cell    *cell
	// previous is the cell that this one replaces, or nil.
	previous *cell
	// dryLocals holds the local values that a dry run has evaluated.
	dryLocals map[string]cty.Value
	// overLimit says that one of them was refused as too large, so that none is built on it.
	overLimit bool
	// usesBase says that the cell has recorded a read of the baseSide.
	usesBase bool
	// interrupted says that a call was cancelled, so the cell is to be thrown away.
	interrupted bool
	// afterDeferred says that the cell's change waits for one that is deferred.
	afterDeferred bool
}

// scope returns the context in which expressions with the given references are evaluated.
func (v *eval) scope(refs []*config.Ref) *hcl.EvalContext {
	var variables scopeTree
	for _, ref := range refs {
		if v.id.part == dryPart {
			variables.along(ref.Words).value = v.dryValue(ref)
		} else if view, ok := v.view(ref, v.site); ok {
			if at := variables.add(ref, view, (*result).whole); len(v.reading.gaps) > 0 && view.part != nil && view.part.unknown {
				at.value = markPending(at.value)
			}
		}
	}
	ctx := (&hcl.EvalContext{Functions: funcs.Pure(v.Config.Options.Dialect), Variables: v.stopper}).NewChild()
	ctx.Variables = variables.values()
	ctx.Functions = v.functions()
	if v.Unmarked != nil {
		ctx.Functions = v.markingCopies(ctx.Functions, v.declaration().Functions)
	}
	return ctx
}

// declaration returns the declaration that holds the expressions being evaluated. That of a module's
// argument is the call.
func (v *eval) declaration() *config.Decl {
	if v.in.module != v.node.home {
		return v.node.home.declaration().Common()
	}
	if v.node.decl == nil {
		return &config.Decl{}
	}
	return v.node.decl.Common()
}

// functions returns the functions that the expressions need beyond the pure ones.
func (v *eval) functions() map[string]function.Function {
	called := v.declaration().Functions
	table := v.providerFunctions(called)
	if slices.ContainsFunc(called, funcs.NeedsHost) {
		o := v.Config.Options
		host := funcs.Host{Dialect: o.Dialect, Dir: o.Dir, Home: v.Home, Files: recordingFS{v}, PlanTime: v.planTime, Extra: table}
		host.AskedTime = func() { v.recordRead(readRequest{kind: readTime}) }
		table = joinTables(table, host.Functions())
	}
	if len(v.reading.gaps) > 0 {
		table = joinTables(table, missingSetFunctions(funcs.Pure(v.Config.Options.Dialect), called))
	}
	if len(v.reading.gaps) > 0 && v.Assume != nil {
		table = joinTables(table, sliceFunctions(funcs.Pure(v.Config.Options.Dialect), called))
	}
	for _, name := range called {
		if _, known := funcs.Pure(v.Config.Options.Dialect)[name]; v.status.newerCLI && !known && !funcs.NeedsHost(name) &&
			!strings.HasPrefix(name, "provider::") {
			table = joinTables(table, map[string]function.Function{name: missingFunction(unplannedGap(name + "()"))})
		}
	}
	return table
}

// value evaluates an expression, and reports false if that gives an error.
func (v *eval) value(expr *config.Expr, ctx *hcl.EvalContext) (cty.Value, bool) {
	value, diags := bounded.Evaluate(expr, ctx)
	return v.settleGaps(value), v.report(diags)
}

// result returns the result for a value, and notes the secrets in it.
func (v *eval) result(value cty.Value) *result {
	d, secrets := digestOf(value)
	v.cell.secrets = append(v.cell.secrets, secrets...)
	return &result{digest: d, value: value}
}

// noteSecrets notes the secrets in a value that is not a result, so that errors can be masked.
func (v *eval) noteSecrets(value cty.Value) { v.result(value) }

// noteArguments notes those of a body that its schema calls sensitive or write-only. No result has
// them if they are write-only, if the block has no instance, or if the provider refuses it.
func (v *eval) noteArguments(block *schema.Block, body cty.Value) {
	if !block.HasSecrets() {
		return
	}
	plain, _ := body.UnmarkDeep()
	for _, path := range slices.Concat(block.SensitivePaths(plain), block.WriteOnlyPaths(plain)) {
		if argument, err := path.Apply(plain); err == nil {
			v.noteSecrets(argument.Mark(marks.Sensitive))
		}
	}
}

// assumeIfStandIn turns a failure into a missing value if the cell has read a stand-in, since the
// error may not occur with the real value.
func (v *eval) assumeIfStandIn(r *result) *result {
	if r.status != failed || !v.reading.standIn {
		return r
	}
	for i := range v.cell.diags {
		v.cell.diags[i].assumed = true
	}
	v.cell.change = nil
	return missing(v.reading.gaps...)
}

// conditions checks conditions, and reports false if one fails. One that is not known yet passes.
// A failure is reported at the given range or, if that is nil, at its own condition.
func (v *eval) conditions(list []*config.Condition, ctx *hcl.EvalContext, summary string, at *hcl.Range) bool {
	ok := true
	for _, c := range list {
		holds, valid := v.condition(c, ctx)
		if valid && !holds.RawEquals(cty.False) {
			continue
		}
		ok = false
		if valid {
			where := c.Test.Range()
			if at != nil {
				where = *at
			}
			v.fail(where, summary, "%s", v.message(c, ctx))
		}
	}
	return ok
}

// condition returns a condition's unmarked outcome, and reports false if it has none.
func (v *eval) condition(c *config.Condition, ctx *hcl.EvalContext) (cty.Value, bool) {
	test, ok := v.value(c.Test, ctx)
	if !v.checkMessage(c, ctx) || !ok {
		return cty.NilVal, false
	}
	test, _ = test.UnmarkDeep()
	holds, err := convert.Convert(test, cty.Bool)
	if err != nil || holds.IsNull() {
		v.fail(c.Test.Range(), "Invalid condition result", "A condition must be true or false.")
		return cty.NilVal, false
	}
	return holds, true
}

// checkMessage reports whether a condition's message is sound. Only a variable's validation gets
// away with one that is no string.
func (v *eval) checkMessage(c *config.Condition, ctx *hcl.EvalContext) bool {
	message, ok := v.value(c.Message, ctx)
	if !ok || v.node.kind == variableNode {
		return ok
	}
	message, _ = message.UnmarkDeep()
	if text, err := convert.Convert(message, cty.String); err != nil || text.IsNull() {
		v.fail(c.Message.Range(), "Invalid error message", "A condition's message must be a string.")
		return false
	}
	return true
}

func (v *eval) message(c *config.Condition, ctx *hcl.EvalContext) string {
	value, _ := c.Message.Value(ctx)
	if isSecret(value) {
		return "The condition does not hold. Its message is hidden, since it has sensitive or ephemeral values in it."
	}
	value, _ = value.UnmarkDeep()
	if text, err := convert.Convert(value, cty.String); err == nil && text.IsKnown() && !text.IsNull() {
		return strings.TrimSpace(text.AsString())
	}
	return "The condition does not hold."
}

func isSecret(v cty.Value) bool {
	return v.HasMarkDeep(marks.Sensitive) || v.HasMarkDeep(marks.Ephemeral)
}
