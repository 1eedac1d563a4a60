// Package addr names the things in a configuration and a state.
//
// Every type here is comparable, so it can key a map, and prints as Terraform prints it.
package addr

import (
	"cmp"
	"strings"
)

// A Mode tells the kinds of resource apart.
type Mode int

// The modes.
const (
	Managed Mode = iota
	Data
	Ephemeral
	Pulumi // a resource of a Pulumi program, whose type is a token such as aws:s3/bucket:Bucket
)

// String returns the mode as state files and JSON plans spell it.
func (m Mode) String() string {
	return [...]string{"managed", "data", "ephemeral", "pulumi"}[m]
}

// A Resource is a resource, data or ephemeral block within its module.
type Resource struct {
	Mode Mode
	Type string
	Name string
}

func (r Resource) String() string {
	switch r.Mode {
	case Managed:
		return r.Type + "." + r.Name
	case Pulumi:
		return r.Type + "::" + r.Name // as its URN ends
	default:
		return r.Mode.String() + "." + r.Type + "." + r.Name
	}
}

// Compare orders resources as a plan lists them: data sources first, then by type and name.
func (r Resource) Compare(other Resource) int {
	return cmp.Or(cmp.Compare(other.Mode, r.Mode), strings.Compare(r.Type, other.Type), strings.Compare(r.Name, other.Name))
}

// An Instance is one object of a resource in one instance of a module.
type Instance struct {
	Module   Module
	Resource Resource
	Key      Key
}

func (i Instance) String() string {
	return i.Module.Qualify(i.Resource.String() + i.Key.String())
}

// Block returns the block that declares the instance.
func (i Instance) Block() Block {
	return Block{Module: i.Module.Static(), Resource: i.Resource}
}

// Compare orders instances as a plan lists them.
func (i Instance) Compare(other Instance) int {
	if i.Module == other.Module && i.Resource == other.Resource {
		return i.Key.Compare(other.Key)
	}
	return cmp.Or(i.Module.Compare(other.Module), i.Resource.Compare(other.Resource), i.Key.Compare(other.Key))
}

// A Block is a resource's declaration in the tree of module calls. Its Module has no keys.
type Block struct {
	Module   Module
	Resource Resource
}

func (b Block) String() string {
	return b.Module.Qualify(b.Resource.String())
}

// Compare orders blocks as a plan lists them.
func (b Block) Compare(other Block) int {
	return cmp.Or(b.Module.Compare(other.Module), b.Resource.Compare(other.Resource))
}
