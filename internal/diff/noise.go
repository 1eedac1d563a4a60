package diff

import "slices"

// Noise classifies a change that tells the reader nothing.
type Noise int

// The kinds of noise.
const (
	Real       Noise = iota // not noise
	NullOrZero              // null against an empty or zero value, which the legacy SDK confuses
	Recomputed              // a computed attribute that is unknown only because the object is new
	Blank                   // an empty value that the legacy SDK gives to what comes or goes whole
	Echo                    // a computed map that changes just as the one that it is merged from
)

// A NoiseCount is how many changes there are of each kind of noise.
type NoiseCount [Echo + 1]int

// Plus returns the sum of two counts.
func (c NoiseCount) Plus(other NoiseCount) NoiseCount {
	for kind := range c {
		c[kind] += other[kind]
	}
	return c
}

// CountNoise counts the changes in n that are noise.
func (n *Node) CountNoise() NoiseCount {
	var count NoiseCount
	switch {
	case n.Noise != Real && (n.Op != Update || !n.madeOfNoise()):
		count[n.Noise] = 1
	case n.Kind != Unknown:
		for _, child := range n.Children {
			count = count.Plus(child.CountNoise())
		}
	}
	return count
}

// madeOfNoise tells a container that is noise through its children from one that is so as a whole.
func (n *Node) madeOfNoise() bool {
	return slices.ContainsFunc(n.Children, func(child *Node) bool { return child.Noise != Real })
}

// inheritNoise makes a container noise if every change in it is.
func (n *Node) inheritNoise() {
	if n.Op != Update || slices.ContainsFunc(n.Children, (*Node).Changed) {
		return
	}
	for _, child := range n.Children {
		n.Noise = max(n.Noise, child.Noise)
	}
}

// noiseOf classifies the change of one member of parent, given its two sides.
func (c clearer) noiseOf(parent Op, m member, child *Node, old, now *value) Noise {
	computed := m.attribute != nil && m.attribute.Computed
	switch whole := parent == Add || parent == Remove; {
	case child.Op == Keep || child.Forcing() || child.Assumed:
	case now.shape == unknown && (c.fresh && computed || c.fresh && !whole && m.form.role == blockGroup):
		return Recomputed
	case !c.legacy:
	case !whole && isZero(old, m) && isZero(now, m) && child.Note == "":
		return NullOrZero
	case whole && c.depth > 1 && isBlank(old) && isBlank(now):
		return Blank
	}
	return child.Noise
}

// isZero reports whether the legacy SDK would read v as it reads an attribute that is not set.
func isZero(v *value, m member) bool {
	if m.name == "timeouts" && v.shape == mapping {
		return !slices.ContainsFunc(v.items, func(item *value) bool { return item.shape != null })
	}
	return v.isZero()
}

// isBlank leaves out zero and false, which may well be meant: a port 0 stands for all of them.
func isBlank(v *value) bool {
	return v.isZero() && v.shape != number && v.shape != boolean && !v.sensitive
}

// echoes names the maps in which providers merge their defaults with a resource's own.
var echoes = map[string]string{
	"tags_all": "tags", "terraform_labels": "labels", "effective_labels": "labels", "effective_annotations": "annotations",
}

// ChangesOnlyDefaults reports whether all that changes in an object is maps in which its provider merges defaults.
func (n *Node) ChangesOnlyDefaults() bool {
	isOther := func(child *Node) bool { return child.Changed() && echoes[child.Name] == "" }
	return slices.ContainsFunc(n.Children, (*Node).Changed) && !slices.ContainsFunc(n.Children, isOther)
}

// DefaultsName returns what users call the defaults that change in an object which ChangesOnlyDefaults, as "tags".
func (n *Node) DefaultsName() string {
	return echoes[n.Children[slices.IndexFunc(n.Children, (*Node).Changed)].Name]
}

// isEcho reports whether a merged map of an object says nothing that its source does not.
func isEcho(m member, before, after *value) bool {
	source, merged := echoes[m.name]
	if !merged || m.attribute == nil || !m.attribute.Computed {
		return false
	}
	old, now, sourceOld, sourceNow := before.get(m.name), after.get(m.name), before.get(source), after.get(source)
	if now.shape == unknown {
		return sourceNow.holdsUnknown
	}
	return sourceOld.sum != sourceNow.sum && !slices.ContainsFunc(allKeys(old, now), func(key string) bool {
		was, is := old.get(key).sum, now.get(key).sum
		return was != is && (was != sourceOld.get(key).sum || is != sourceNow.get(key).sum)
	})
}
