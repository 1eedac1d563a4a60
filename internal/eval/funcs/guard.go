package funcs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/eval/bounded"
	"planls/internal/model/dialect"
	"planls/internal/model/marks"
)

// A builtin is a function as the CLI has it, with what it takes to keep the package's promises.
type builtin struct {
	plain function.Function
	// limit refuses a call that is too costly. It sees the arguments before any check.
	limit func(args []cty.Value) error
	// shortcut may answer in place of plain. It sees the arguments before any check, and answers
	// for all of their marks. It may call ordinary, which is the function without its shortcut.
	shortcut func(args []cty.Value, ordinary caller) (result cty.Value, ok bool)
	// parses says that the result may hold a number that was given as text, and so of any length.
	parses bool
	// sealed says that the first argument arrives in a capsule, where cty cannot walk it.
	sealed bool
	// selects says that, once the first two arguments are known, the result rests on nothing else
	// than them and the value that they pick, whose marks it has.
	selects bool
	// forgetful says that the CLI drops the language's marks from an unknown result.
	forgetful bool
	// discreet says that the function keeps secrets out of its own errors.
	discreet bool
	// dialect is the one whose release the function follows.
	dialect dialect.Dialect
}

type caller func(args []cty.Value) (cty.Value, error)

func (b builtin) guarded() function.Function {
	spec := b.signature()
	spec.Impl = func(args []cty.Value, _ cty.Type) (cty.Value, error) { return b.call(args) }
	return function.New(&spec)
}

// signature returns a spec that has HCL convert the arguments as for plain, and leaves all else to call.
func (b builtin) signature() function.Spec {
	spec := function.Spec{Type: anyResult}
	for _, p := range b.plain.Params() {
		spec.Params = append(spec.Params, unchecked(p.Name, p.Type))
	}
	if p := b.plain.VarParam(); p != nil {
		spec.VarParam = new(unchecked(p.Name, p.Type))
	}
	if b.sealed {
		spec.Params[0].Type = sealedType
	}
	return spec
}

func (b builtin) call(args []cty.Value) (result cty.Value, err error) {
	if b.sealed {
		args = slices.Clone(args)
		args[0] = decoded[cty.Value](args[0])
	}
	if !b.dialect.Has(dialect.Refinements) {
		args = slices.Clone(args)
		for i := range args {
			args[i] = bounded.Unrefined(args[i])
		}
	}
	defer func() {
		if r := recover(); r != nil {
			err = function.PanicError{Value: r}
		}
		if err != nil {
			result, err = cty.NilVal, b.presentable(err, args)
		}
	}()
	if b.limit != nil {
		if err := b.limit(args); err != nil {
			return cty.NilVal, err
		}
	}
	if b.shortcut != nil {
		if result, ok := b.shortcut(args, b.ordinary); ok {
			return result, nil
		}
	}
	return b.ordinary(args)
}

// ordinary calls the CLI's function and restores the foreign marks that it drops. An unknown result
// may be due to any part of any argument; a known one only to the parts that it took marks from.
func (b builtin) ordinary(args []cty.Value) (cty.Value, error) {
	result, err := b.plain.Call(args)
	if err == nil && b.parses {
		err = limitNumbers([]cty.Value{result})
	}
	if err != nil {
		return cty.NilVal, err
	}
	if !result.IsKnown() && (b.forgetful || !b.dialect.Has(dialect.ConditionalMarks) && b.givesUp(args)) {
		result, _ = result.Unmark()
	}
	if b.selects && args[0].IsKnown() && args[1].IsKnown() {
		return result, nil
	}
	for _, arg := range args {
		if result.IsKnown() {
			result = result.WithMarks(foreignMarks(arg.Marks()))
		} else {
			result = result.WithMarks(survey(arg).foreign)
		}
	}
	return result, nil
}

// givesUp reports whether cty answers with an unknown without calling the function.
func (b builtin) givesUp(args []cty.Value) bool {
	params := b.plain.Params()
	for i, arg := range args {
		p := b.plain.VarParam()
		if i < len(params) {
			p = &params[i]
		}
		if !arg.IsKnown() && !p.AllowUnknown || arg.Type() == cty.DynamicPseudoType && !p.AllowDynamicType {
			return true
		}
	}
	return false
}

// foreignMarks returns those of all that the language does not define.
func foreignMarks(all cty.ValueMarks) cty.ValueMarks {
	var foreign cty.ValueMarks
	for mark := range all {
		if mark == marks.Sensitive || mark == marks.Ephemeral {
			continue
		}
		if foreign == nil {
			foreign = cty.ValueMarks{}
		}
		foreign[mark] = struct{}{}
	}
	return foreign
}

func holdsSecret(v cty.Value) bool { return survey(v).secret }

var errWithheld = errors.New("the reason is not shown, because it could reveal a sensitive value")

// presentable returns err without a stack trace or a secret.
func (b builtin) presentable(err error, args []cty.Value) error {
	if crash, ok := errors.AsType[function.PanicError](err); ok {
		// The CLIs report these as errors too: a negative indent, say, or the logarithm of -1.
		err = fmt.Errorf("the arguments have no valid result: %v", crash.Value)
	}
	if b.discreet || b.followsFromTypes(err, args) {
		return err
	}
	return withhold(err, args)
}

// followsFromTypes reports whether the function fails in the same words without seeing any secret.
func (b builtin) followsFromTypes(err error, args []cty.Value) bool {
	blind := slices.Clone(args)
	for i, arg := range args {
		if holdsSecret(arg) {
			blind[i] = cty.UnknownVal(arg.Type())
		}
	}
	_, again := b.plain.ReturnTypeForValues(blind)
	return again != nil && again.Error() == err.Error()
}

// withhold replaces the text of err if args hold a secret, and blames the same argument. Parsers quote
// fragments of their input in many forms, so a message is withheld whole and never filtered.
func withhold(err error, args []cty.Value) error {
	if errors.Is(err, ErrLimit) || !slices.ContainsFunc(args, holdsSecret) {
		return err
	}
	blamed, ok := errors.AsType[function.ArgError](err)
	switch {
	case !ok:
		return errWithheld
	case blamed.Index < len(args) && args[blamed.Index].IsNull():
		return function.NewArgErrorf(blamed.Index, "argument must not be null")
	default:
		return function.NewArgError(blamed.Index, errWithheld)
	}
}
