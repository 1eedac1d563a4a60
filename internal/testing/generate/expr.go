package generate

import (
	"regexp"
	"slices"
	"strings"

	"planls/internal/model/dialect"
)

// A reach bounds what an expression may hold. Each allows what those before it do.
type reach int

const (
	constant reach = iota // literals alone
	known                 // known while planning and not sensitive, as count needs
	open                  // perhaps unknown until apply
	secret                // perhaps sensitive
)

// A scope is where an expression stands.
type scope struct {
	*generator
	module   *module
	owner    *decl // it may refer to declarations before this one
	reach    reach
	repeated bool   // count and each are available
	iterator string // of the dynamic block around it
}

func (s scope) upTo(r reach) scope {
	s.reach = r
	return s
}

// An expr is a tree that can be edited, and that is printed anew for each version.
type expr struct {
	print func(parts []string) string
	parts []*expr
	again func() *expr // makes another that could stand here
	more  func() *expr // makes another part, if their number may vary
}

func (e *expr) String() string {
	parts := make([]string, len(e.parts))
	for i, part := range e.parts {
		parts[i] = part.String()
	}
	return e.print(parts)
}

func verbatim(text string) *expr {
	return &expr{print: func([]string) string { return text }}
}

// nodes lists the tree's nodes that can be edited, with leaves twice: a small edit makes a better diff.
func (e *expr) nodes() (found []*expr) {
	if e.again != nil {
		found = append(found, e)
		if len(e.parts) == 0 || e.more != nil {
			found = append(found, e)
		}
	}
	for _, part := range e.parts {
		found = append(found, part.nodes()...)
	}
	return found
}

// mutate makes one small change somewhere in the tree.
func (g *generator) mutate(tree *expr) {
	before := tree.String()
	for tries := 0; tries < 5 && tree.String() == before && len(tree.nodes()) > 0; tries++ {
		if e := pick(g, tree.nodes()); e.more != nil && g.chance(85) {
			e.parts = rearrange(g, e.parts, e.more)
		} else {
			*e = *e.again()
		}
	}
}

// rearrange inserts, removes or swaps elements.
func rearrange[T any](g *generator, list []T, more func() T) []T {
	if len(list) == 0 || g.chance(45) {
		return slices.Insert(list, g.intn(len(list)+1), more())
	}
	i, j := g.intn(len(list)), g.intn(len(list))
	if i != j && g.chance(40) {
		list[i], list[j] = list[j], list[i]
		return list
	}
	return slices.Delete(list, i, i+1)
}

// expr makes an expression of a kind, with calls and operators nested at most depth deep.
func (s scope) expr(k kind, depth int) *expr {
	e := s.choose(k, depth)
	e.again = func() *expr { return s.expr(k, depth) }
	return e
}

func (s scope) choose(k kind, depth int) *expr {
	if s.reach > constant {
		if forms := s.allowed(computed[k]); depth > 0 && len(forms) > 0 && s.chance(45) {
			return s.fill(pick(s.generator, forms), depth-1)
		}
		if s.chance(50) {
			if e := s.reference(k); e != nil {
				return e
			}
		}
	}
	if shape, ok := sequences[k]; ok {
		return s.sequence(shape, depth)
	}
	forms := literals[k]
	if k == anything && depth < 0 {
		forms = scalars
	}
	return s.fill(pick(s.generator, s.allowed(forms)), depth)
}

// allowed drops the forms that the scope cannot use, and the prefixes that say so.
func (s scope) allowed(forms []string) (usable []string) {
	for _, form := range forms {
		needs, rest, limited := strings.Cut(form, "| ")
		switch {
		case !limited || strings.Contains(needs, " "):
			usable = append(usable, form)
		case needs == "open" && s.reach >= open, needs == "secret" && s.reach >= secret,
			needs == "urldecode" && s.dialect.AcceptsFunction(needs),
			needs == "function" && s.uses(framework) && s.dialect.Has(dialect.ProviderFunctions), s.uses(needs),
			needs == "writeOnly" && s.dialect.Has(dialect.WriteOnly):
			usable = append(usable, rest)
		}
	}
	return usable
}

var hole = regexp.MustCompile(`<[a-zA-Z]+>`)

// fill puts an expression in each hole of a form.
func (s scope) fill(form string, depth int) *expr {
	between := hole.Split(form, -1)
	e := &expr{print: func(parts []string) string {
		text := between[0]
		for i, part := range parts {
			text += part + between[i+1]
		}
		return text
	}}
	for _, name := range hole.FindAllString(form, -1) {
		e.parts = append(e.parts, s.expr(kind(strings.Trim(name, "<>")), depth))
	}
	return e
}

// A shape is a literal with any number of elements.
type shape struct {
	open, separator, close string
	elements               []string // forms
	keyed                  bool     // no two elements may start with the same word
	most                   int
}

func (s scope) sequence(sh shape, depth int) *expr {
	e := &expr{more: func() *expr { return s.fill(pick(s.generator, s.allowed(sh.elements)), depth-1) }}
	e.print = func(parts []string) string {
		seen := map[string]bool{}
		parts = slices.DeleteFunc(parts, func(part string) bool {
			key, _, _ := strings.Cut(part, " = ")
			repeated := seen[key]
			seen[key] = true
			return sh.keyed && repeated
		})
		return sh.open + strings.Join(parts, sh.separator) + sh.close
	}
	if s.chance(92) {
		for range 1 + s.intn(sh.most) {
			e.parts = append(e.parts, e.more())
		}
	}
	return e
}
