package diff

// asOpenTofu returns a block or an object with the oddities of OpenTofu's output, given what happens
// to it as a whole. A write-only attribute changes whenever another attribute does. Blocks that
// become unknown list the attributes of their parent, and are no change to that parent.
func asOpenTofu(n *Node, whole Op, f form) *Node {
	out, ofAttributes := f.node(whole), whole
	for _, child := range n.Children {
		if child.Kind != Blocks {
			out.adopt(child)
			ofAttributes = out.Op
			continue
		}
		if len(child.Children) == 0 || child.Children[0].Kind != Unknown {
			out.adopt(child)
			continue
		}
		if placeholder := child.Children[0]; placeholder.Op == Update && len(placeholder.Children) == 0 {
			listing := newNode(Block, Update)
			for _, m := range f.members() {
				switch {
				case m.attribute == nil:
				case m.attribute.WriteOnly:
					listing.adopt(newNode(WriteOnly, Update).named(m.name))
				default:
					listing.adopt(newNode(Unknown, Add).named(m.name))
				}
			}
			placeholder.Children = []*Node{listing}
		}
		out.Children = append(out.Children, child)
	}
	for _, child := range out.Children {
		if child.Kind == WriteOnly {
			child.Op, child.IsSensitive = ofAttributes, false
		}
	}
	return out
}
