package generate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
)

const mainFile = "main.tf"

func (m *module) dir() string {
	if m.depth == 0 {
		return "."
	}
	return "modules/" + m.name
}

// called lists the root and the modules that it reaches now.
func (g *generator) called() []*module {
	found := []*module{g.root}
	for i := 0; i < len(found); i++ {
		for _, d := range found[i].find(func(d *decl) bool { return d.child != nil }) {
			if !slices.Contains(found, d.child) {
				found = append(found, d.child)
			}
		}
	}
	return found
}

// files prints the configuration as it is now.
func (g *generator) files() Files {
	files := Files{}
	write := func(m *module, name, text string) {
		if text != "" {
			files[path.Join(m.dir(), name)] = string(hclwrite.Format([]byte(text)))
		}
	}
	for _, m := range g.called() {
		var w, vars strings.Builder
		if m.depth == 0 {
			g.printProviders(&w)
		}
		for _, d := range m.find(func(*decl) bool { return true }) {
			d.print(&w, m)
			if d.assigned != nil {
				fmt.Fprintf(&vars, "%s = %s\n", d.name, d.assigned)
			}
		}
		write(m, mainFile, w.String()+strings.Join(m.notes, "")+m.fault)
		write(m, "terraform.tfvars", vars.String())
		write(m, "versions.tf", g.requirements())
	}
	return files
}

func (g *generator) requirements() string {
	if len(g.providers) == 0 {
		return ""
	}
	text := "terraform {\nrequired_providers {\n"
	for _, provider := range g.providers {
		text += fmt.Sprintf("%s = { source = \"planls/%[1]s\" }\n", provider)
	}
	return text + "}\n}\n"
}

func (g *generator) printProviders(w *strings.Builder) {
	for _, config := range g.configs {
		fmt.Fprintf(w, "provider %q {\n", config.provider)
		if config.alias != "" {
			fmt.Fprintf(w, "alias = %q\n", config.alias)
		}
		switch {
		case config.value == nil && config.provider == framework:
			w.WriteString("for_each = toset([\"east\", \"west\"])\nzone = each.key\n")
		case config.value == nil:
			w.WriteString("for_each = { east = 1, west = 2 }\ndefault_tags = { side = each.value }\n")
		case config.provider == framework:
			fmt.Fprintf(w, "zone = %s\n", config.value)
		default:
			fmt.Fprintf(w, "default_tags = %s\n", config.value)
		}
		w.WriteString("}\n")
	}
}

func (d *decl) print(w *strings.Builder, m *module) {
	switch d.class {
	case variable:
		fmt.Fprintf(w, "variable %q {\ntype = %s\ndefault = %s\n%s", d.name, d.typeName, d.value, lines(d.extras))
	case local:
		fmt.Fprintf(w, "locals {\n%s = %s\n", d.name, d.value)
	case output:
		fmt.Fprintf(w, "output %q {\nvalue = %s\n", d.name, d.value)
		// Only the root has to declare it, and the two ways behave differently.
		if d.reach == secret && (m.depth == 0 || d.rank%2 == 0) {
			w.WriteString("sensitive = true\n")
		}
	case check:
		fmt.Fprintf(w, "check %q {\nassert {\ncondition = %s && path.module != \"\"\nerror_message = \"Only a warning.\"\n}\n",
			d.name, d.value)
	case call:
		up := map[bool]string{true: "./modules/", false: "../"}[m.depth == 0]
		fmt.Fprintf(w, "module %q {\nsource = %q\n", d.name, up+d.child.name)
		d.printMeta(w)
		for _, v := range d.child.find(func(v *decl) bool { return d.inputs[v] != nil }) {
			fmt.Fprintf(w, "%s = %s\n", v.name, d.inputs[v])
		}
		d.printLifecycle(w)
	default:
		fmt.Fprintf(w, "%s %q %q {\n", d.class, d.spec.name, d.name)
		d.printMeta(w)
		d.body.print(w)
		d.printLifecycle(w)
	}
	w.WriteString("}\n")
	if d.importBlock != "" {
		fmt.Fprintf(w, d.importBlock, d.address())
	}
}

func (d *decl) printMeta(w *strings.Builder) {
	if d.repeats() {
		fmt.Fprintf(w, "%s = %s\n", map[repeat]string{counted: "count", keyed: "for_each"}[d.repeat], d.repeatValue)
	}
	if d.provider != "" {
		fmt.Fprintln(w, d.provider)
	}
	var addresses []string
	for _, other := range d.dependsOn {
		if !other.gone {
			addresses = append(addresses, other.address())
		}
	}
	if addresses != nil {
		fmt.Fprintf(w, "depends_on = [%s]\n", strings.Join(addresses, ", "))
	}
}

func (d *decl) printLifecycle(w *strings.Builder) {
	rules := slices.Clone(d.extras)
	if d.repeat == switched {
		rules = append(rules, "enabled = "+d.repeatValue.String())
	}
	// A trigger that has no instance is an error, so it must be single or have a literal count.
	if t := d.trigger; t != nil && !t.gone && (t.repeat == single || t.repeat == counted && len(t.repeatValue.parts) == 0) {
		trigger := t.address()
		if t.repeat == counted && d.triggerPath != "" {
			trigger += "[0]"
		}
		rules = append(rules, "replace_triggered_by = ["+trigger+d.triggerPath+"]")
	}
	if len(rules) > 0 {
		fmt.Fprintf(w, "lifecycle {\n%s}\n", lines(rules))
	}
}

func lines(each []string) string {
	return strings.Join(append(slices.Clone(each), ""), "\n")
}
