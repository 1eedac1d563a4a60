package pulumiplan

import "strings"

// A urn names a resource: urn:pulumi:STACK::PROJECT::PARENT$TYPE::NAME. Only the name may hold "::".
type urn string

type urnParts struct {
	stack, project string
	// types are those of the ancestors and then the resource's own, joined by "$".
	types, name string
}

func (u urn) split() urnParts {
	rest, prefixed := strings.CutPrefix(string(u), "urn:pulumi:")
	parts := strings.SplitN(rest, "::", 4)
	if !prefixed || len(parts) < 4 {
		return urnParts{}
	}
	return urnParts{parts[0], parts[1], parts[2], parts[3]}
}

func (p urnParts) ownType() string { return p.types[strings.LastIndexByte(p.types, '$')+1:] }

func (u urn) valid() bool { return u.split().types != "" }

func (u urn) isStack() bool { return u.split().types == "pulumi:pulumi:Stack" }

// isDefaultProvider reports whether Pulumi takes the resource for one that the engine made itself, which
// it neither shows nor counts. It goes by the start of the name alone.
func (u urn) isDefaultProvider() bool {
	p := u.split()
	return strings.HasPrefix(p.types, "pulumi:providers:") && strings.HasPrefix(p.name, "default")
}
