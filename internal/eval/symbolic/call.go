package symbolic

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/gocty"
)

// rearranging lists the functions that look at the keys of their arguments, but never into an element.
var rearranging = []string{
	"concat", "element", "join", "keys", "length", "lookup", "merge", "one", "reverse", "slice",
	"tolist", "tomap", "toset", "values", "zipmap",
}

// plainFormat matches a format that only puts its arguments into text.
var plainFormat = regexp.MustCompile(`^(?:[^%]|%[sv%])*$`)

func (f frame) call(e *hclsyntax.FunctionCallExpr) cty.Value {
	name, args := strings.TrimPrefix(e.Name, "core::"), values(f, e.Args)
	if last := len(args) - 1; e.ExpandFinal && last >= 0 && !isFailed(args[last]) {
		if !hasKnownKeys(args[last]) {
			return Symbol(name+"...", args...)
		}
		args = append(args[:last], args[last].AsValueSlice()...)
	}
	switch {
	case name == "try":
		return try(args)
	case name == "can" && len(args) == 1:
		return can(args[0])
	case slices.ContainsFunc(args, isFailed):
		return Failed
	case name == "timestamp" || name == "plantimestamp" || name == "uuid" || name == "bcrypt":
		return Changing
	case !f.hasFunction(e.Name):
		return Symbol(name, args...)
	case (name == "sensitive" || name == "nonsensitive") && len(args) == 1:
		return args[0]
	case name == "templatestring" && len(args) == 2:
		return f.render(args[0], args[1])
	}
	build := func(x []hclsyntax.Expression) hcl.Expression {
		if name == "convert" && len(x) == 2 && len(e.Args) == 2 { // its second argument is a type
			x[1] = e.Args[1]
		}
		return &hclsyntax.FunctionCallExpr{Name: e.Name, Args: x}
	}
	if name != "convert" && slices.ContainsFunc(args, HasSymbols) {
		if v, ok := f.callOnSymbols(name, args, build); ok {
			return v
		}
	}
	return f.apply(name, args, build)
}

// callOnSymbols knows the functions of which more can be said than HCL does of unknown arguments.
func (f frame) callOnSymbols(name string, args []cty.Value, build func([]hclsyntax.Expression) hcl.Expression) (cty.Value, bool) {
	readsFile := name == "templatefile" || strings.HasPrefix(name, "file") && name != "fileset"
	switch {
	case readsFile && isText(args[0]) && HasSymbols(args[0]):
		return Symbol(name, append(args, f.filesLike(args[0].AsString()))...), true
	case name == "templatefile" && len(args) == 2:
		return f.render(f.function("file", args[0]), args[1]), true
	case name == "slice" && len(args) == 3 && isSymbol(args[0]):
		return sliceOf(args[0], args[1], args[2])
	case name == "jsonencode" && len(args) == 1:
		return f.encodeJSON(args[0])
	case takesSymbols(name, args):
		v, ok := f.run(args, build)
		return Of(v), ok
	}
	return cty.NilVal, false
}

// maxSliced is the highest index up to which a slice of a symbol has a symbol for each element.
const maxSliced = 64

// Bounds returns those of a slice, and reports whether they are plain numbers that leave a few elements.
func Bounds(start, end cty.Value) (from, to int, ok bool) {
	ok = !start.IsMarked() && !end.IsMarked() && gocty.FromCtyValue(start, &from) == nil && gocty.FromCtyValue(end, &to) == nil
	return from, to, ok && 0 <= from && from < to && to <= maxSliced
}

func sliceOf(list, start, end cty.Value) (cty.Value, bool) {
	from, to, ok := Bounds(start, end)
	if !ok {
		return cty.NilVal, false
	}
	var elements []cty.Value
	for i := from; i < to; i++ {
		elements = append(elements, Index(list, cty.NumberIntVal(int64(i))))
	}
	return cty.TupleVal(elements), true
}

// takesSymbols reports whether a call gives the right answer if it takes each symbol for a string.
func takesSymbols(name string, args []cty.Value) bool {
	switch name {
	case "format":
		return isText(args[0]) && !HasSymbols(args[0]) && plainFormat.MatchString(args[0].AsString()) &&
			!slices.ContainsFunc(args, isCollection)
	case "flatten":
		return len(args) == 1 && hasKnownNesting(args[0])
	case "lookup":
		args = args[:min(len(args), 2)] // the default is only passed on
	}
	return slices.Contains(rearranging, name) && !slices.ContainsFunc(args, isOpaque)
}

// hasKnownNesting reports whether it is known which parts of a value are sequences, and how long those are.
func hasKnownNesting(v cty.Value) bool {
	if !isCollection(v) || isKeyed(v) {
		return !isSymbol(v)
	}
	return hasKnownKeys(v) && !slices.ContainsFunc(v.AsValueSlice(), func(part cty.Value) bool { return !hasKnownNesting(part) })
}

func (f frame) hasFunction(name string) bool {
	for ctx := f.Functions; ctx != nil; ctx = ctx.Parent() {
		if _, ok := ctx.Functions[name]; ok {
			return true
		}
	}
	return false
}

// function calls a function by its name.
func (f frame) function(name string, args ...cty.Value) cty.Value {
	v, ok := f.run(args, func(x []hclsyntax.Expression) hcl.Expression { return &hclsyntax.FunctionCallExpr{Name: name, Args: x} })
	if !ok {
		return Failed
	}
	return Of(v)
}

// try keeps each argument up to the first that is certain to succeed.
func try(args []cty.Value) cty.Value {
	args = slices.DeleteFunc(args, isFailed)
	if certain := slices.IndexFunc(args, func(v cty.Value) bool { return !mayFail(v) }); certain >= 0 {
		args = args[:certain+1]
	}
	switch len(args) {
	case 0:
		return Failed
	case 1:
		return args[0]
	default:
		return Symbol("try", args...)
	}
}

func can(v cty.Value) cty.Value {
	if HasSymbols(v) && !isFailed(v) {
		return Symbol("can", v)
	}
	return cty.BoolVal(!isFailed(v))
}

// render evaluates a template, in which the only names are its variables.
func (f frame) render(text, variables cty.Value) cty.Value {
	if !isText(text) || isFailed(text) {
		return Failed
	}
	if HasSymbols(text) {
		return Symbol("template", text, variables)
	}
	f.bound = nil
	f.Lookup = func(name hcl.Traversal) cty.Value {
		return Traverse(Index(variables, cty.StringVal(name.RootName())), name[1:])
	}
	return f.template(text.AsString())
}

// filesLike returns the digest of each file that a path with symbols may name, so that an edit of any
// of them counts. It takes a symbol for one name or a part of one.
func (f frame) filesLike(name string) cty.Value {
	known, _, _ := strings.Cut(name, opening)
	dir, _ := path.Split(known)
	glob := anySymbol.ReplaceAllString(name[len(dir):], "*")
	digests := map[string]cty.Value{}
	if found := f.function("fileset", cty.StringVal(path.Clean(dir)), cty.StringVal(glob)); isCollection(found) && dir+glob != "*" {
		for _, file := range found.Elements() {
			if !terraformFile.MatchString(path.Base(file.AsString())) {
				digests[file.AsString()] = f.function("filesha256", cty.StringVal(dir+file.AsString()))
			}
		}
	}
	return cty.ObjectVal(digests)
}

// terraformFile matches the files that a configuration does not read as data, and that often change.
var terraformFile = regexp.MustCompile(`^\.|\.(tf|tofu|tfvars|tfstate)($|\.json$|\.backup$)`)

// encodeJSON keeps the text around the symbols, which the state may contradict.
func (f frame) encodeJSON(v cty.Value) (cty.Value, bool) {
	if !toUnknowns(v).IsKnown() || !allKeysKnown(v) {
		return cty.NilVal, false
	}
	encoded := f.function("jsonencode", v)
	if isFailed(encoded) {
		return cty.NilVal, false
	}
	// A symbol alone may be of any type, so its quotes go with it.
	return cty.StringVal(quotedSymbol.ReplaceAllStringFunc(encoded.AsString(), func(symbol string) string {
		return inJSON(symbol).AsString()
	})), true
}

var quotedSymbol = regexp.MustCompile(`"?` + anySymbol.String() + `"?`)

func allKeysKnown(v cty.Value) bool {
	return !isCollection(v) ||
		hasKnownKeys(v) && !slices.ContainsFunc(v.AsValueSlice(), func(part cty.Value) bool { return !allKeysKnown(part) })
}
