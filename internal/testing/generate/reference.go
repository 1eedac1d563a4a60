package generate

import (
	"fmt"
	"strings"
)

// An export is a value that a declaration offers.
type export struct {
	form   string // with %s for the declaration's address, or one instance's
	kind   kind
	reach  reach
	output *decl // for a module call, the output behind it
}

func (d *decl) exports() []export {
	switch d.class {
	case variable, local:
		return valueExports(d)
	case call:
		var found []export
		for _, o := range d.child.find(func(o *decl) bool { return o.class == output }) {
			found = append(found, export{"%s." + o.name, o.kind, o.reach, o})
		}
		return append(found, export{"%s", anything, secret, nil})
	case resource, data, ephemeral:
		return d.spec.exports
	}
	return nil
}

func valueExports(d *decl) []export {
	r := max(d.reach, known)
	switch {
	case d.kind == settings:
		return []export{{"%s.label", str, r, nil}, {"%s.size", num, r, nil}, {"%s.tags", mapping, r, nil}, {"%s.note", anything, r, nil},
			{"%s.inner.mode", str, r, nil}, {"sort(%s.inner.zones)", list, r, nil}, {"%s", anything, r, nil}}
	case d.typeName == "set(string)":
		return []export{{"tolist(%s)", list, r, nil}, {"%s", anything, r, nil}}
	}
	return []export{{"%s", d.kind, r, nil}}
}

// reference refers to something of a kind, or returns nil if nothing in scope fits. Wherever a
// later edit takes the referent away, the reference prints as a literal.
func (s scope) reference(k kind) *expr {
	// A choice returns the text of the reference, or "" if the referent is gone.
	choices := s.repetitionChoices(k)
	for _, d := range s.module.find(func(d *decl) bool { return d.rank < s.owner.rank }) {
		for _, x := range d.exports() {
			gathers := d.repeats() && x.kind == str && (k == list || k == mapping)
			if x.reach <= s.reach && (x.kind == k || gathers || k == anything && x.kind != "ticket" && s.chance(30)) {
				first := s.chance(40)
				choices = append(choices, func(fallback string) string { return d.refer(x, k, first, fallback) })
			}
		}
	}
	if len(choices) == 0 {
		return nil
	}
	choice, fallback := pick(s.generator, choices), s.upTo(constant).expr(k, 0).String()
	return &expr{print: func([]string) string {
		if text := choice(fallback); text != "" {
			return text
		}
		return fallback
	}}
}

func (s scope) repetitionChoices(k kind) (choices []func(string) string) {
	own := func(forms map[repeat]string) {
		choice := func(string) string { return forms[s.owner.repeat] }
		choices = append(choices, choice, choice)
	}
	if s.repeated && s.owner.repeats() && k == str {
		own(map[repeat]string{counted: `"i${count.index}"`, keyed: s.oneOf("each.key", "each.value")})
	}
	if s.repeated && s.owner.repeats() && k == num {
		own(map[repeat]string{counted: "count.index", keyed: "length(each.key)"})
	}
	if s.iterator != "" && k == str {
		text := s.oneOf(s.iterator+".value", s.iterator+".value", `"k${`+s.iterator+`.key}"`)
		for range 8 {
			choices = append(choices, func(string) string { return text })
		}
	}
	return choices
}

// refer reaches an export as a value of a kind, in the way that the declaration's repetition now needs.
func (d *decl) refer(x export, k kind, first bool, fallback string) string {
	if d.gone || x.output != nil && x.output.gone {
		return ""
	}
	address := d.address()
	of := func(instance string) string { return fmt.Sprintf(x.form, instance) }
	gathered := x.kind == str && (k == list || k == mapping)
	switch {
	case !d.repeats() && gathered:
		return ""
	case d.repeat == single || x.form == "%s" && k == anything:
		return of(address)
	case d.repeat == switched:
		return fmt.Sprintf("try(%s, %s)", of(address), fallback)
	case !gathered && (first || x.kind != str):
		return fmt.Sprintf("try(%s, %s)", of(address+map[repeat]string{counted: "[0]", keyed: `["a"]`}[d.repeat]), fallback)
	case k == mapping:
		return fmt.Sprintf("{ for k, o in %s : k => %s }", address, of("o"))
	}
	all := fmt.Sprintf("[for o in %s : %s]", address, of("o"))
	if d.repeat == counted && strings.HasPrefix(x.form, "%s") {
		all = of(address + "[*]")
	}
	if k == str {
		return fmt.Sprintf(`join("+", %s)`, all)
	}
	return all
}
