package diff

import (
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/plan"
	"planls/internal/model/secret"
)

// Clear returns a change as a person would describe it. The root is a Block. Secrets are masked
// wherever they occur, marked or not.
func Clear(c *plan.Change, secrets *secret.Set) *Node {
	if c.Report != nil {
		return clearer{secrets: secrets}.report(c)
	}
	before, after := unpack(c.Before).optional(), unpack(c.After).optional()
	if c.Action == plan.Forget {
		after = before
	}
	b := clearer{secrets: secrets, legacy: c.LegacySDK, fresh: c.Action.IsReplace() || c.Action == plan.Create || c.Action == plan.Read}
	b.maybe = c.Maybe
	return b.compare(before, after, blockForm(c.Schema), flags{pathsOf(c.ReplacePaths), pathsOf(c.AssumedPaths)})
}

// ClearOutput is Clear for an output.
func ClearOutput(o *plan.Output, secrets *secret.Set) *Node {
	before, after := outputSides(o)
	return clearer{secrets: secrets}.compare(before, after, form{}, flags{})
}

// A clearer builds the clear tree of one change.
type clearer struct {
	secrets *secret.Set
	// legacy says that null and zero are the same to the provider.
	legacy bool
	// fresh says that the object is new, so computed attributes are unknown as a matter of course.
	fresh bool
	// maybe says that the change may not happen.
	maybe bool
	// depth counts the objects and blocks around the values being compared, and decoded the encodings.
	depth, decoded int
}

// flags are the paths, from the value being compared, at which a node is to be flagged.
type flags struct{ forcing, assumed *paths }

func (f flags) key(name string) flags { return flags{f.forcing.key(name), f.assumed.key(name)} }

func (f flags) index(i int) flags { return flags{f.forcing.index(i), f.assumed.index(i)} }

func (f flags) member(before, after *value) flags {
	return flags{f.forcing.member(before).union(f.forcing.member(after)), f.assumed.member(after)}
}

func (c clearer) compare(before, after *value, f form, at flags) *Node {
	n := c.unflagged(before, after, f, at)
	// A path that leads further than the tree goes is reported where the tree ends.
	n.Forces = at.forcing.here() || at.forcing != nil && n.Op != Keep && !n.Forcing()
	n.Assumed = at.assumed.here() || at.assumed != nil && !n.Assuming()
	if n.Forces {
		n.Noise, n.Maybe = Real, c.maybe
	}
	return n
}

func (c clearer) unflagged(before, after *value, f form, at flags) *Node {
	switch {
	case before.sensitive || after.sensitive:
		return c.hidden(before, after, f)
	case before.shape == unknown:
		return c.fromUnknown(after, f)
	case after.shape == unknown && !before.present():
		return newNode(Unknown, Add)
	case after.shape == unknown:
		return wrap(Unknown, Update, c.compare(before, missing, f, flags{}))
	case f.role == plainValue && (c.isSecretMap(before) || c.isSecretMap(after)):
		return c.hiddenCopy(before, after, f)
	case before.present() && after.present() && before.shape != after.shape && (before.isContainer() || after.isContainer()):
		return c.retyped(before, after)
	case !before.isContainer() && !after.isContainer() && f.role != blockGroup:
		return c.primitive(before, after)
	}
	if f.untyped() {
		f = formOf(before, after)
	}
	n := f.node(presence(before, after))
	switch kind := f.kind(); {
	case kind == Block || kind == Object && (f.role == nestedAttribute || f.ty.IsObjectType()):
		c.members(n, before, after, f, at)
	case kind == Blocks:
		c.blocks(n, before, after, f, at)
	default:
		c.elements(n, kind, before, after, f, at)
	}
	if n.Op != Keep && before.shape != absent && after.shape != absent && (!before.present() || !after.present()) && n.Kind != Blocks {
		// The element or key stays, so its value turning null is no removal.
		return c.retyped(before, after)
	}
	n.inheritNoise()
	return n
}

// formOf returns a form for containers that have no declared type. Their elements have none either.
func formOf(before, after *value) form {
	v := after
	if !v.isContainer() {
		v = before
	}
	switch {
	case v.shape == mapping:
		return form{ty: cty.Map(cty.DynamicPseudoType), asObject: !v.ty.IsMapType()}
	case v.ty.IsSetType() && (!before.present() || before.ty.IsSetType()):
		return form{ty: cty.Set(cty.DynamicPseudoType)}
	default:
		return form{ty: cty.List(cty.DynamicPseudoType)}
	}
}

// fromUnknown compares with a value that the base's plan does not know yet, in a plan.Change.Alteration.
func (c clearer) fromUnknown(after *value, f form) *Node {
	switch {
	case after.shape == unknown:
		return scalar(missing, missing)
	case !after.present():
		return newNode(Unknown, Remove)
	}
	return wrap(Retyped, Update, newNode(Unknown, Remove), c.compare(missing, after, f, flags{}))
}

func (c clearer) retyped(before, after *value) *Node {
	return wrap(Retyped, Update, c.compare(before, missing, form{}, flags{}), c.compare(missing, after, form{}, flags{}))
}

func (c clearer) hidden(before, after *value, f form) *Node {
	inner := c.compare(before.exposed(), after.exposed(), f, flags{})
	n := hide(inner, before, after)
	if inner.Op == Keep && n.Op != Keep {
		n.Note = "becomes sensitive; the value is unchanged"
		if before.sensitive {
			n.Note = "no longer sensitive; the value is unchanged"
		}
	}
	n.Noise = inner.Noise
	return n
}

// members compares the attributes and nested blocks of a block or an object.
func (c clearer) members(n *Node, before, after *value, f form, at flags) {
	whole := presence(before, after)
	c.depth++
	for _, m := range f.members() {
		old, now := before.get(m.name).optional(), after.get(m.name).optional()
		here := at.key(m.name)
		if m.form.role == blockGroup && len(old.items)+len(now.items) == 0 && now.shape != unknown && m.form.collection() != Object {
			old, now = missing, missing
		}
		if old.shape == absent && now.shape == absent {
			if here.assumed == nil {
				continue
			}
			old, now = missing, missing
		}
		child := c.compare(old, now, m.form, here).named(m.name)
		child.Noise = c.noiseOf(whole, m, child, old, now)
		if child.Changed() && whole != Remove && !child.Forcing() && !child.Assuming() && isEcho(m, before, after) {
			child.Noise = Echo
		}
		n.adopt(child)
	}
}

func (c clearer) blocks(n *Node, before, after *value, f form, at flags) {
	if f.collection() != Object {
		// No blocks at all is an empty collection, which says nothing of whether blocks come or go.
		n.Op = Keep
		c.elements(n, f.collection(), before, after, f, at)
		if len(before.items) == 0 || len(after.items) == 0 {
			n.Op = presence(before.nonEmpty(), after.nonEmpty())
		}
		return
	}
	if before.present() || after.present() {
		child := c.compare(before, after, f.element(0), at)
		n.adopt(child.placed(positionOf(before), positionOf(after)))
	}
}

func positionOf(single *value) int {
	if single.present() {
		return 0
	}
	return -1
}

func (c clearer) elements(n *Node, kind Kind, before, after *value, f form, at flags) {
	if kind == Map || kind == Object {
		for _, key := range allKeys(before, after) {
			n.adopt(c.compare(before.get(key), after.get(key), f.element(0), at.key(key)).named(shown(c.tagged(key))))
		}
		return
	}
	olds, news := before.elements(), after.elements()
	pair := pairList
	if kind == Set {
		pair = pairSet
	}
	for _, m := range pair(olds, news) {
		old, now, index := before.at(m.from), after.at(m.to), m.to
		if index < 0 {
			index = m.from
		}
		here, element := at.index(index), f.element(index)
		if kind == Set {
			here = at.member(old, now)
		} else if f.role == plainValue && f.ty.IsTupleType() {
			element = form{} // the two may come from positions of different types
		}
		n.adopt(c.compare(old, now, element, here).placed(m.from, m.to))
	}
	if kind == List && n.Op == Update && !after.holdsUnknown && before.sum != after.sum && sameElements(sums(olds), sums(news)) {
		n.Note = "order only"
	}
}
