package generate

import (
	"fmt"
	"slices"

	"planls/internal/model/dialect"
)

// An edit changes the declaration that owns the scope.
type edit struct {
	weight  int
	classes []class // those that it applies to
	apply   func(scope)
}

var edits = []edit{
	{34, []class{resource, data}, scope.editBody},
	{22, []class{variable, local}, scope.editValue},
	{4, []class{output, check}, scope.editValue},
	{8, []class{call}, scope.editInput},
	{7, []class{resource, data, call}, scope.editRepeat},
	{4, []class{resource}, scope.editLifecycle},
	{3, []class{resource, data, call}, scope.editDependsOn},
	{3, []class{resource, call}, scope.editProvider},
	{5, []class{resource}, scope.addNeighbour},
	{5, []class{resource, data, call, output, local}, scope.remove},
	{5, []class{resource, call}, scope.rename},
	{2, []class{resource}, scope.moveIntoModule},
	{2, []class{resource}, scope.moveAcrossTypes},
	{3, []class{resource}, scope.addImport},
}

// edit makes n edits, and now and then puts in an error.
func (g *generator) edit(n int) {
	var weighted []edit
	for _, e := range edits {
		weighted = append(weighted, slices.Repeat([]edit{e}, e.weight)...)
	}
	for _, m := range g.modules {
		m.fault = ""
	}
	for n > 0 {
		e := pick(g, weighted)
		var choices []scope
		for _, m := range g.called() {
			for _, d := range m.find(func(d *decl) bool { return slices.Contains(e.classes, d.class) }) {
				choices = append(choices, scope{generator: g, module: m, owner: d})
			}
		}
		// Variables are never removed, so some edit always applies.
		if len(choices) > 0 {
			e.apply(pick(g, choices))
			n--
		}
	}
	if g.chance(5) {
		fault := pick(g, scope{generator: g}.allowed(faults))
		pick(g, g.called()).fault = fmt.Sprintf(fault+"\n", g.newName("broken"))
	}
}

func (s scope) editBody() {
	for range 1 + s.intn(3) {
		s.owner.body.edit()
	}
}

func (s scope) editValue() {
	if d := s.owner; d.assigned != nil {
		s.mutate(d.assigned)
	} else {
		s.mutate(d.value)
	}
}

func (s scope) editInput() {
	d := s.owner
	switch v := pick(s.generator, d.child.find(isVariable)); {
	case d.inputs[v] == nil || s.chance(20):
		s.setInput(v)
	case s.chance(15):
		delete(d.inputs, v)
	default:
		s.mutate(d.inputs[v])
	}
}

func (s scope) editRepeat() {
	d := s.owner
	if d.moved {
		return
	}
	if d.repeat != single && s.chance(60) {
		s.mutate(d.repeatValue)
		return
	}
	s.refactored = true
	was, from := d.repeat, s.instanceOf(d)
	if d.repeat == single || s.chance(50) {
		s.setRepeat()
	} else {
		d.repeat = single
	}
	if to := s.instanceOf(d); d.class != data && d.repeat != was && from != to && s.chance(50) {
		s.noteMove(from, to)
	}
}

func (s scope) editLifecycle() {
	if d := s.owner; len(d.extras) > 0 && s.chance(40) {
		d.extras = d.extras[1:]
	} else {
		s.setLifecycle()
		s.editBody()
	}
}

func (s scope) editDependsOn() {
	if d := s.owner; len(d.dependsOn) > 0 {
		d.dependsOn = nil
	} else {
		s.setDependsOn()
	}
}

func (s scope) editProvider() {
	if len(s.configs) == 0 {
		return
	}
	if config := pick(s.generator, s.configs); config.value != nil && s.chance(70) {
		s.mutate(config.value)
	} else {
		s.setProvider()
	}
}

func (s scope) addNeighbour() {
	s.declare(s.module, s.someClass(s.module))
	if s.chance(40) {
		s.declare(s.module, output)
	}
}

func (s scope) remove() {
	d := s.owner
	if d.class == resource && len(s.module.find(func(o *decl) bool { return o.class == resource })) == 1 {
		return // edits that add need a neighbour
	}
	d.gone = true
	if (d.class == resource || d.class == call) && !d.moved && s.dialect.Has(dialect.RemovedBlocks) && s.chance(40) {
		lifecycle := ""
		if s.dialect.Has(dialect.RemovedLifecycle) {
			lifecycle = fmt.Sprintf("lifecycle {\ndestroy = %t\n}\n", s.chance(30))
		}
		s.module.notes = append(s.module.notes, "removed {\nfrom = "+d.address()+"\n"+lifecycle+"}\n")
	}
}

func (s scope) noteMove(from, to string) {
	s.owner.moved, s.refactored = true, true
	s.module.notes = append(s.module.notes, fmt.Sprintf("moved {\nfrom = %s\nto = %s\n}\n", from, to))
}

// rename usually says so in a moved block, or in a chain of them.
func (s scope) rename() {
	d := s.owner
	if d.moved {
		return
	}
	noted := s.chance(80)
	for again := true; again; again = s.chance(20) {
		from := d.address()
		d.name = s.newName(d.name[:1])
		if noted {
			s.noteMove(from, d.address())
		}
	}
}

// succeed replaces the scope's resource with a new one in a module, of the same name where it can.
func (s scope) succeed(m *module, spec *typeSpec) *decl {
	next := s.add(m, resource)
	next.makeResource(spec)
	s.owner.gone, next.owner.moved = true, true
	if name := s.owner.body.args["name"]; name != nil && m == s.module {
		next.owner.body.args["name"] = verbatim(`"n"`)
		if len(name.parts) == 0 {
			next.owner.body.args["name"] = verbatim(name.String())
		}
	}
	return next.owner
}

func (s scope) moveIntoModule() {
	d := s.owner
	calls := s.module.find(func(c *decl) bool { return c.class == call && !c.moved })
	if d.moved || len(calls) == 0 {
		return
	}
	into := pick(s.generator, calls)
	into.moved = true
	s.noteMove(s.instanceOf(d), s.instanceOf(into)+"."+s.instanceOf(s.succeed(into.child, d.spec)))
}

func (s scope) moveAcrossTypes() {
	if !s.dialect.Has(dialect.MovesAcrossTypes) {
		return
	}
	if d := s.owner; !d.moved && s.uses(framework) && d.spec != frameworkThing && d.spec != terraformData {
		s.noteMove(s.instanceOf(d), s.instanceOf(s.succeed(s.module, frameworkThing)))
	}
}

func (s scope) addImport() {
	specs := slices.DeleteFunc([]*typeSpec{frameworkThing, legacyThing}, func(t *typeSpec) bool { return !s.uses(t.provider) })
	if len(specs) == 0 {
		return
	}
	s = s.add(s.root, resource)
	s.makeResource(pick(s.generator, specs))
	d := s.owner
	d.moved, d.repeat, d.provider = true, single, ""
	to, name := "%s", `"n"`
	if s.dialect.Has(dialect.ImportForEach) && s.chance(30) {
		d.repeat, d.repeatValue = keyed, verbatim(`toset(["a", "b", "c"])`)
		to, name = "%s[each.key]\nfor_each = { a = \"n\", b = \"m\" }", "each.value"
	}
	if s.chance(70) {
		d.body.args["name"] = verbatim(`"n"`)
	}
	which := "id = " + name
	if s.dialect.Has(dialect.ImportIdentity) && s.chance(35) {
		which = "identity = { name = " + name + " }"
	}
	d.importBlock = "import {\nto = " + to + "\n" + which + "\n}\n"
}
