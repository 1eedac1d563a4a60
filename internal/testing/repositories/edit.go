package repositories

import (
	"regexp"
	"strings"
)

// edits are the kinds of edit. Each reports whether it found something to change.
var edits = []func(*generator) bool{
	// Values in shared modules.
	func(g *generator) bool { return g.replace(serviceFile, `-v1"`, `-v2"`) },
	func(g *generator) bool { return g.replace(serviceFile, `"small"`, `"large"`) },
	func(g *generator) bool { return g.replace(serviceFile, `"\$\{var.label\}-v1"`, `"fixed"`) },
	func(g *generator) bool { return g.replace(partFile, pick(g, `disk-`, `plain`), "new-$0") },
	// Values in one unit, and in its outputs.
	func(g *generator) bool { return g.replace(g.varFile(), `label    = "`, "${0}new-") },
	func(g *generator) bool { return g.replace(g.varFile(), `password = "[^"]*`, "${0}-new") },
	func(g *generator) bool { return g.replace(g.root().main(), `-out"`, `-put"`) },
	func(g *generator) bool { return g.replace(g.root().main(), `"gate-`, `"door-`) },
	func(g *generator) bool { return g.replace(g.root().main(), `output "relay"`, `output "handed_on"`) },
	// Counted lists, in one unit and in all of a root's.
	func(g *generator) bool { return g.replace(g.varFile(), `"(bo|cy)", (.*,)`, "$2") },
	func(g *generator) bool { return g.replace(g.varFile(), `"cy"`, `"bea", "cy"`) },
	(*generator).dropMemberEverywhere,
	// Addresses.
	func(g *generator) bool { return g.replace(serviceFile, `"east"`, `"north"`) },
	func(g *generator) bool { return g.rename(serviceFile, pick(g, "member", "zone", "core")) },
	func(g *generator) bool { return g.rename(pick(g, serviceFile, partFile), pick(g, "part", "disk")) },
	func(g *generator) bool { return g.rename(g.root().main(), pick(g, "service", "gate")) },
	(*generator).convertByHand,
	// Whole blocks.
	func(g *generator) bool { return g.replace(serviceFile, `(?s)\nresource "\w+" "zone".*?\n}\n`, "") },
	func(g *generator) bool { return g.replace(g.root().main(), spareBlock, "") },
	(*generator).cutAndPaste,
}

const spareBlock = `(?s)\nresource "\w+" "spare_\w+".*?\n}\n`

func (g *generator) root() *root { return pick(g, g.roots...) }

func (g *generator) varFile() string { return pick(g, g.root().varFiles()...) }

// replace edits the first match of a pattern. The new text may refer to its groups.
func (g *generator) replace(file, pattern, with string) bool {
	re, text := regexp.MustCompile(pattern), g.now[file]
	match := re.FindStringSubmatchIndex(text)
	if match == nil {
		return false
	}
	e := Edit{file, text[match[0]:match[1]], string(re.ExpandString(nil, with, text, match))}
	g.Edits, g.now[file] = append(g.Edits, e), strings.Replace(text, e.Old, e.New, 1)
	return true
}

func (g *generator) dropMemberEverywhere() (found bool) {
	for _, file := range g.root().varFiles() {
		found = g.replace(file, `"bo", (.*,)`, "$1") || found
	}
	return found
}

// rename changes the name of a resource or a module call, and each reference, and adds no moved block.
func (g *generator) rename(file, name string) bool {
	if !g.replace(file, `(resource "\w+"|module) "`+name+`"`, `$1 "the_`+name+`"`) {
		return false
	}
	for g.replace(file, `(_data|_thing|module)\.`+name+`([. ])`, "$1.the_"+name+"$2") {
	}
	return true
}

func (g *generator) convertByHand() bool {
	return g.replace(serviceFile, `count = length`, "for_each = toset") &&
		g.replace(serviceFile, `var\.members\[count\.index\]`, "each.key")
}

func (g *generator) cutAndPaste() bool {
	from, to := g.root().main(), g.root().main()
	block := regexp.MustCompile(spareBlock).FindString(g.now[from])
	return from != to && g.replace(from, spareBlock, "") && g.replace(to, `\noutput "label"`, block+"$0")
}
