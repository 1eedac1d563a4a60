package tfplan

import (
	"regexp"

	"planls/internal/model/addr"
	"planls/internal/model/planjson"
)

// The document says what reads what only in part: it has no local values. What it leaves out only keeps a text masked.

var keys = regexp.MustCompile(`\[[^\]]*\]`)

// noteReferences tells the ledger what each declaration of a module reads. The output of a call is named as its
// caller refers to it.
func (r *reader) noteReferences(at addr.Module, module planjson.ModuleSource) {
	note := func(name string, references []string) {
		for _, reference := range references {
			r.secrets.Read(name, at.Qualify(keys.ReplaceAllString(reference, "")))
		}
	}
	for _, resource := range module.Resources {
		name := at.Qualify(resource.Address)
		note(name, referencesIn(resource.Expressions))
		note(name, resource.ForEach.References)
	}
	for label, output := range module.Outputs {
		if at.IsRoot() {
			label = "output." + label
		}
		note(at.Qualify(label), output.Expression.References)
	}
	for label, call := range module.Calls {
		child := at.Child(label, addr.Key{})
		for argument, expression := range call.Expressions {
			note(child.Qualify("var."+argument), referencesIn(expression))
		}
		r.noteReferences(child, call.Module)
	}
}

// referencesIn lists the references of an expression or a body, as decoded JSON.
func referencesIn(doc any) (found []string) {
	switch doc := doc.(type) {
	case []any:
		for _, element := range doc {
			if reference, ok := element.(string); ok {
				found = append(found, reference)
			}
			found = append(found, referencesIn(element)...)
		}
	case map[string]any:
		for name, member := range doc {
			if name != "constant_value" {
				found = append(found, referencesIn(member)...)
			}
		}
	}
	return found
}

// blockOf returns the address of an instance's block.
func blockOf(address string) string {
	instance, _ := addr.ParseInstance(address) // one that does not parse is an error of its change
	return instance.Block().String()
}
