package backend

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Recorded is what `init` last recorded, -backend-config included. Its Type is empty if it recorded nothing.
type Recorded struct {
	Settings
	// hash is the CLI's digest of the backend block alone, and names lists all that block's possible arguments.
	hash  uint64
	names []string
}

// wasBlock reports whether the block that `init` read is known to have had just these values. It can be
// false for the right ones, if one is a map or a set, which the record does not tell from an object or a list.
func (r Recorded) wasBlock(values map[string]any) bool {
	block := map[string]cty.Value{}
	for _, name := range r.names {
		block[name] = typed(values[name])
	}
	known := !slices.ContainsFunc(slices.Collect(maps.Keys(values)), func(name string) bool { return !slices.Contains(r.names, name) })
	return known && uint64(cty.TupleVal([]cty.Value{cty.StringVal(r.Type), cty.ObjectVal(block)}).Hash()) == r.hash
}

func typed(value any) cty.Value {
	switch value := value.(type) {
	case string:
		return cty.StringVal(value)
	case bool:
		return cty.BoolVal(value)
	case float64:
		return cty.NumberFloatVal(value)
	case []any:
		var items []cty.Value
		for _, item := range value {
			items = append(items, typed(item))
		}
		return cty.TupleVal(items)
	case map[string]any:
		members := map[string]cty.Value{}
		for name, member := range value {
			members[name] = typed(member)
		}
		return cty.ObjectVal(members)
	}
	return cty.NullVal(cty.String)
}

// departure says how the saved files depart from the record, or "". Certain says that the CLI refuses to plan
// for it. It need not, as -backend-config may have overridden the block. Extra is as in Choose.
func (r Recorded) departure(declared Declared, extra map[string]any) (how string, certain bool) {
	switch {
	case declared.Broken != nil:
		return "", false
	case r.Type != declared.Type:
		return fmt.Sprintf("The folder was initialised for the %s backend, which the configuration no longer declares.", r.Type), true
	case r.wasBlock(declared.Values):
		return "", false
	}
	own := maps.Clone(declared.Values)
	maps.DeleteFunc(own, func(name string, _ any) bool { return extra[name] != nil })
	different := r.Differences(own)
	hadNoFlags := r.wasBlock(r.Values)
	if hadNoFlags && !declared.Partial {
		for name := range r.Values {
			if declared.Values[name] == nil && extra[name] == nil {
				different = append(different, name)
			}
		}
	}
	if len(different) == 0 {
		return "", false
	}
	slices.Sort(different)
	sameNames := maps.Clone(r.Values)
	maps.DeleteFunc(sameNames, func(name string, _ any) bool { return declared.Values[name] == nil })
	how = fmt.Sprintf("The folder was initialised with another %s than the configuration has.", strings.Join(different, ", "))
	return how, hadNoFlags || r.wasBlock(sameNames)
}
