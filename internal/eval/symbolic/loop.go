package symbolic

import (
	"strconv"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// iterate calls body for each element of a collection, and returns the tuple of its results. If the
// keys are not known, it calls body once, for an element that stands for all, and returns a symbol.
func (f frame) iterate(collection cty.Value, body func(inner frame, key, element cty.Value) cty.Value) cty.Value {
	f.loops++
	switch {
	case isFailed(collection):
		return Failed
	case isOpaque(collection):
		// The depth tells these from the symbols of a loop around this one, whatever their names are.
		depth := strconv.Itoa(f.loops)
		return Symbol("for", collection, body(f, Symbol("key "+depth), Symbol("element "+depth)))
	case !isCollection(collection):
		return Failed
	}
	results := make([]cty.Value, 0, collection.LengthInt())
	for key, element := range collection.Elements() {
		if !f.step() {
			return Changing
		}
		results = append(results, body(f, key, element))
	}
	return withinLimits(tuple(results))
}

// loop evaluates a for expression. Each element first gives a row of its condition, key and value.
func (f frame) loop(e *hclsyntax.ForExpr) cty.Value {
	undecided := false
	rows := f.iterate(f.value(e.CollExpr), func(inner frame, key, element cty.Value) cty.Value {
		inner = inner.with(e.KeyVar, key).with(e.ValVar, element)
		condition, name := cty.True, cty.StringVal("")
		if e.CondExpr != nil {
			condition = inner.value(e.CondExpr)
		}
		holds, err := convert.Convert(condition, cty.Bool)
		if err == nil && holds.RawEquals(cty.False) {
			return cty.EmptyTupleVal
		}
		if e.KeyExpr != nil {
			name = inner.value(e.KeyExpr)
		}
		row := []cty.Value{condition, name, inner.value(e.ValExpr)}
		if isFailed(condition) || !HasSymbols(condition) {
			return tuple(row)
		}
		undecided = true
		return cty.TupleVal(row)
	})
	switch {
	case isFailed(rows):
		return Failed
	case undecided || isSymbol(rows):
		return Symbol("rows", cty.BoolVal(e.KeyExpr != nil), cty.BoolVal(e.Group), rows)
	}
	return joinRows(e, rows.AsValueSlice())
}

func joinRows(e *hclsyntax.ForExpr, rows []cty.Value) cty.Value {
	groups := map[string][]cty.Value{}
	for _, row := range rows {
		if cells := row.AsValueSlice(); len(cells) > 0 {
			name, ok := textOf(cells[1])
			if !ok {
				return Failed
			}
			groups[name] = append(groups[name], cells[2])
		}
	}
	if e.KeyExpr == nil {
		return cty.TupleVal(groups[""])
	}
	attrs := make(map[string]cty.Value, len(groups))
	for name, group := range groups {
		switch {
		case e.Group:
			attrs[name] = cty.TupleVal(group)
		case len(group) > 1:
			return Failed
		default:
			attrs[name] = group[0]
		}
	}
	return cty.ObjectVal(attrs)
}

func (f frame) splat(e *hclsyntax.SplatExpr) cty.Value {
	source := f.value(e.Source)
	isSequence := isCollection(source) && !isKeyed(source)
	switch {
	case source.IsNull():
		return cty.EmptyTupleVal
	case !isSequence && !isSymbol(source):
		source = cty.TupleVal([]cty.Value{source})
	}
	return f.iterate(source, func(inner frame, _, element cty.Value) cty.Value { return inner.with(e.Item, element).value(e.Each) })
}
