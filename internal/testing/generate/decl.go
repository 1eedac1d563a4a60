package generate

import (
	"slices"

	"planls/internal/model/dialect"
)

// A class is a sort of declaration, named by its keyword.
type class string

const (
	variable  class = "variable"
	local     class = "locals"
	output    class = "output"
	resource  class = "resource"
	data      class = "data"
	ephemeral class = "ephemeral"
	call      class = "module"
	check     class = "check"
)

type repeat int

const (
	single   repeat = iota
	counted         // count
	keyed           // for_each
	switched        // OpenTofu's enabled
)

// A decl is one declaration. Each class uses the fields that make sense for it.
type decl struct {
	class class
	name  string
	rank  int  // it refers only to declarations of a lower rank
	gone  bool // an edit deleted it
	moved bool // an edit gave it a moved or import block, and a second could contradict the first

	kind     kind
	reach    reach
	value    *expr // of a local, output or check; a variable's default
	assigned *expr // a root variable's value in terraform.tfvars
	typeName string
	extras   []string // further lines for a variable, or for a lifecycle block

	spec        *typeSpec
	body        *body
	repeat      repeat
	repeatValue *expr
	provider    string // the whole provider or providers argument
	dependsOn   []*decl
	trigger     *decl  // for replace_triggered_by
	triggerPath string // an attribute of the trigger, or empty
	importBlock string // with %s for the address

	child  *module
	inputs map[*decl]*expr // by the child's variable
}

func (d *decl) address() string {
	switch d.class {
	case variable:
		return "var." + d.name
	case local:
		return "local." + d.name
	case resource:
		return d.spec.name + "." + d.name
	case data, ephemeral:
		return string(d.class) + "." + d.spec.name + "." + d.name
	}
	return string(d.class) + "." + d.name
}

func (d *decl) repeats() bool { return d.repeat == counted || d.repeat == keyed }

func isLoneResource(d *decl) bool { return d.class == resource && d.repeat == single }

type module struct {
	name  string
	depth int // 0 for the root
	decls []*decl
	notes []string // moved and removed blocks
	fault string
}

// find lists the declarations that exist now and match.
func (m *module) find(match func(*decl) bool) []*decl {
	return slices.DeleteFunc(slices.Clone(m.decls), func(d *decl) bool { return d.gone || !match(d) })
}

func (g *generator) newModule(depth int) *module {
	m := &module{name: g.newName("m"), depth: depth}
	g.modules = append(g.modules, m)
	for range 1 + g.intn(4-depth) {
		g.declare(m, variable)
	}
	if depth == 0 {
		g.configureProviders(m)
	}
	g.declare(m, resource)
	if g.nested && depth < 2 {
		g.declare(m, call)
	}
	for range []int{3 + g.intn(5), g.intn(4), g.intn(2)}[depth] {
		g.declare(m, g.someClass(m))
	}
	for range 1 + g.intn(2) {
		g.declare(m, output)
	}
	return m
}

func (g *generator) someClass(m *module) class {
	choices := []class{resource, resource, resource, resource, resource, resource, local, local, local}
	if len(g.providers) > 0 {
		choices = append(choices, data, data)
	}
	if m.depth < 2 && len(g.modules) < 4 {
		choices = append(choices, call)
	}
	if g.uses(framework) && g.dialect.Has(dialect.Ephemerals) && g.chance(40) {
		choices = append(choices, ephemeral)
	}
	if g.chance(20) {
		choices = append(choices, check)
	}
	return pick(g, choices)
}

// add appends a declaration that has only a name so far, and returns its scope.
func (g *generator) add(m *module, c class) scope {
	d := &decl{class: c, name: g.newName(string(c[:1])), rank: len(m.decls)}
	m.decls = append(m.decls, d)
	return scope{generator: g, module: m, owner: d}
}

func (g *generator) declare(m *module, c class) {
	s := g.add(m, c)
	switch d := s.owner; c {
	case variable:
		s.makeVariable()
	case local, output:
		s = s.someReach()
		d.kind, d.reach = pick(g, []kind{str, str, num, boolean, list, mapping, anything}), s.reach
		d.value = s.expr(d.kind, 2)
	case check:
		d.value = s.upTo(open).expr(boolean, 1)
	case call:
		s.makeCall()
	default:
		s.makeResource(pick(g, slices.DeleteFunc(slices.Clone(typeSpecs[c]), func(t *typeSpec) bool {
			return t.provider != "" && !g.uses(t.provider)
		})))
	}
}

var typeNames = map[kind][]string{
	str: {"string", "string", "any"}, num: {"number"}, boolean: {"bool"}, list: {"list(string)", "set(string)", "any"},
	mapping: {"map(string)", "map(string)", "map(any)"}, settings: {settingsType},
}

func (s scope) makeVariable() {
	d := s.owner
	d.kind, d.reach = pick(s.generator, []kind{str, str, num, boolean, list, mapping, settings}), known
	d.typeName = pick(s.generator, typeNames[d.kind])
	if s.module.depth > 0 {
		d.reach = s.someReach().reach
	} else if s.chance(30) {
		d.assigned = s.expr(d.kind, 1)
	}
	if s.chance(12) {
		d.reach, d.extras = secret, append(d.extras, "sensitive = true")
	}
	if s.chance(20) {
		d.extras = append(d.extras, "nullable = false")
	}
	if s.chance(15) {
		d.extras = append(d.extras, "validation {\ncondition = "+d.address()+" != null\nerror_message = \"Needs a value.\"\n}")
	}
	d.value = s.expr(d.kind, 1)
}

func (s scope) makeResource(spec *typeSpec) {
	d := s.owner
	d.spec = spec
	if s.chance(35) {
		s.setRepeat()
	}
	s.setProvider()
	if s.chance(map[class]int{resource: 12, data: 35}[d.class]) {
		s.setDependsOn()
	}
	for d.class == resource && s.chance(25) {
		s.setLifecycle()
	}
	s.repeated = true
	d.body = s.newBody(spec.body)
}

func (s scope) makeCall() {
	d := s.owner
	if called := s.module.find(func(o *decl) bool { return o.child != nil }); len(called) > 0 && s.chance(40) {
		d.child = pick(s.generator, called).child
	} else {
		d.child = s.newModule(s.module.depth + 1)
	}
	if s.chance(40) {
		s.setRepeat()
	}
	s.setProvider()
	if s.chance(20) {
		s.setDependsOn()
	}
	d.inputs = map[*decl]*expr{}
	for _, v := range d.child.find(isVariable) {
		if s.chance(80) {
			s.setInput(v)
		}
	}
}

func isVariable(d *decl) bool { return d.class == variable }

func (s scope) setInput(v *decl) {
	s.repeated = true
	if slices.Contains(v.extras, "nullable = false") && s.chance(30) {
		s.owner.inputs[v] = verbatim("null")
	} else {
		s.owner.inputs[v] = s.upTo(v.reach).expr(v.kind, 1)
	}
}

func (s scope) setRepeat() {
	d := s.owner
	choices := []repeat{counted, keyed}
	if s.dialect.Has(dialect.Enabled) {
		choices = append(choices, switched)
	}
	d.repeat = pick(s.generator, choices)
	d.repeatValue = s.upTo(known).expr(map[repeat]kind{counted: "count", keyed: "forEach", switched: boolean}[d.repeat], 1)
}

func (s scope) earlier(classes ...class) []*decl {
	return s.module.find(func(d *decl) bool { return d.rank < s.owner.rank && slices.Contains(classes, d.class) })
}

func (s scope) setDependsOn() {
	if choices := s.earlier(resource, call, data); len(choices) > 0 {
		s.owner.dependsOn = append(s.owner.dependsOn, pick(s.generator, choices))
	}
}

// setLifecycle adds a lifecycle rule, in place of any of the same sort.
func (s scope) setLifecycle() {
	d := s.owner
	set := func(rule string) {
		d.extras = append(slices.DeleteFunc(d.extras, func(old string) bool { return old[:5] == rule[:5] }), rule)
	}
	switch n := s.intn(100); {
	case n < 25:
		set("create_before_destroy = true")
	case n < 55:
		set("ignore_changes = [" + pick(s.generator, d.spec.ignorable) + ", " + pick(s.generator, d.spec.ignorable) + "]")
	case n < 60:
		set("ignore_changes = all")
	case n < 64:
		set("prevent_destroy = true")
	case n < 72:
		set("postcondition {\ncondition = self.id != \"\"\nerror_message = \"Needs an id.\"\n}")
	default:
		if choices := s.earlier(resource); len(choices) > 0 {
			d.trigger = pick(s.generator, choices)
			d.triggerPath = s.oneOf("", "", ".id", "."+d.trigger.spec.body.args[0].name)
		}
	}
}

// A providerConfig is a provider block of the root module.
type providerConfig struct {
	provider, alias string
	value           *expr // the setting that shows in plans; nil for the block that has for_each
}

func (g *generator) configureProviders(root *module) {
	// Only variables exist so far. Calls stay out: a provider's function would make a cycle.
	s := scope{generator: g, module: root, owner: &decl{rank: len(root.decls)}, reach: known}
	for _, provider := range g.providers {
		for _, alias := range []string{"", "other"} {
			if g.chance(map[string]int{"": 50, "other": 25}[alias]) {
				g.configs = append(g.configs, &providerConfig{
					provider, alias, s.expr(map[string]kind{framework: str, legacy: mapping}[provider], 0),
				})
			}
		}
		if g.dialect.Has(dialect.ProviderForEach) && g.chance(30) {
			g.configs = append(g.configs, &providerConfig{provider, "zoned", nil})
		}
	}
}

// setProvider sends a resource or a module call of the root to an aliased provider, now and then.
func (s scope) setProvider() {
	d := s.owner
	d.provider = ""
	for _, config := range s.configs {
		if s.module.depth > 0 || config.alias == "" || d.spec != nil && d.spec.provider != config.provider || s.chance(55) {
			continue
		}
		chosen := config.provider + "." + config.alias
		if config.value == nil {
			chosen += s.oneOf(`["east"]`, `["west"]`, `[terraform.workspace == "default" ? "west" : "east"]`)
		}
		d.provider = "provider = " + chosen
		if d.class == call {
			d.provider = "providers = {\n"
			for _, provider := range s.providers {
				d.provider += provider + " = " + map[bool]string{true: chosen, false: provider}[provider == config.provider] + "\n"
			}
			d.provider += "}"
		}
	}
}
