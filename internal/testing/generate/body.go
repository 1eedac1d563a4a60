package generate

import (
	"fmt"
	"slices"
	"strings"

	"planls/internal/model/dialect"
)

// A body is the arguments and nested blocks of a resource, or of a block in one.
type body struct {
	spec   bodySpec
	scope  scope
	args   map[string]*expr
	blocks map[string][]*block
}

type block struct {
	label   string
	forEach *expr // set if the block is dynamic
	body    *body
}

// someReach picks how far one argument goes. Most are not sensitive, or plans would show little.
func (s scope) someReach() scope {
	return s.upTo(pick(s.generator, []reach{known, known, open, open, open, secret}))
}

func (s scope) newBody(spec bodySpec) *body {
	b := &body{spec: spec, scope: s, args: map[string]*expr{}, blocks: map[string][]*block{}}
	for _, arg := range spec.args {
		if s.chance(arg.percent) {
			b.set(arg)
		}
	}
	for _, nested := range spec.blocks {
		if s.chance(15 + 10*nested.most) {
			for range 1 + s.intn(nested.most) {
				b.blocks[nested.name] = append(b.blocks[nested.name], s.newBlock(nested))
			}
		}
	}
	return b
}

func (b *body) set(arg argSpec) {
	if arg.percent < 100 && b.scope.chance(8) {
		b.blank(arg)
	} else {
		b.args[arg.name] = b.scope.someReach().expr(arg.kind, 1+b.scope.intn(2))
	}
}

func (b *body) blank(arg argSpec) {
	b.args[arg.name] = verbatim(pick(b.scope.generator, append([]string{"null"}, blanks[arg.kind]...)))
}

func (s scope) newBlock(spec blockSpec) *block {
	var b block
	if spec.labelled {
		b.label = s.oneOf(` "a"`, ` "b"`, ` "x y"`)
	} else if spec.most > 1 && s.chance(25) {
		b.forEach = s.upTo(pick(s.generator, []reach{known, known, known, open})).expr("dynamic", 1)
		s.iterator = spec.name
	}
	b.body = s.newBody(spec.body)
	return &b
}

// edit changes an argument or a block, here or further in.
func (b *body) edit() {
	g := b.scope.generator
	var nested []*block
	for _, spec := range b.spec.blocks {
		nested = append(nested, b.blocks[spec.name]...)
	}
	set := slices.DeleteFunc(slices.Clone(b.spec.args), func(a argSpec) bool { return b.args[a.name] == nil })
	switch {
	case len(nested) > 0 && g.chance(min(20*len(nested), 55)):
		if inner := pick(g, nested); inner.forEach != nil && g.chance(50) {
			g.mutate(inner.forEach)
		} else {
			inner.body.edit()
		}
	case len(b.spec.blocks) > 0 && g.chance(8*len(b.spec.blocks)):
		spec := pick(g, b.spec.blocks)
		blocks := rearrange(g, b.blocks[spec.name], func() *block { return b.scope.newBlock(spec) })
		if spec.most == 1 && len(blocks) > 1 {
			blocks = blocks[:1]
		}
		b.blocks[spec.name] = blocks
	case len(set) > 0 && g.chance(60):
		g.mutate(b.args[pick(g, set).name])
	case len(b.spec.args) > 0:
		switch arg := pick(g, b.spec.args); {
		case arg.percent == 100 || g.chance(45):
			b.set(arg)
		case b.args[arg.name] != nil && g.chance(60):
			delete(b.args, arg.name)
		default:
			b.blank(arg)
		}
	}
}

func (b *body) print(w *strings.Builder) {
	for _, arg := range b.spec.args {
		// An attribute that may be written as blocks cannot be written both ways.
		usable := len(b.blocks[arg.name]) == 0 && (arg.kind != "password" || b.scope.dialect.Has(dialect.WriteOnly))
		if value := b.args[arg.name]; value != nil && usable {
			fmt.Fprintf(w, "%s = %s\n", arg.name, value)
		}
	}
	for _, spec := range b.spec.blocks {
		labels := map[string]bool{}
		for _, nested := range b.blocks[spec.name] {
			switch {
			case nested.forEach != nil:
				fmt.Fprintf(w, "dynamic %q {\nfor_each = %s\ncontent {\n", spec.name, nested.forEach)
				nested.body.print(w)
				w.WriteString("}\n}\n")
			case !spec.labelled || !labels[nested.label]:
				labels[nested.label] = true
				fmt.Fprintf(w, "%s%s {\n", spec.name, nested.label)
				nested.body.print(w)
				w.WriteString("}\n")
			}
		}
	}
}
