package addr

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/dialect"
)

// A Target is a module or a resource, with or without instance keys: what -target, moved and
// removed name. Resource is zero when the target is a module.
type Target Instance

// IsModule reports whether the target names a module and all that is in it.
func (t Target) IsModule() bool { return t.Resource == Resource{} }

func (t Target) String() string {
	if t.IsModule() {
		return t.Module.String()
	}
	return Instance(t).String()
}

// Contains reports whether -target=t selects the instance. A key left off the end of the target
// means every key.
func (t Target) Contains(i Instance) bool {
	if !t.IsModule() {
		return t.Module == i.Module && t.Resource == i.Resource && (t.Key == Key{} || t.Key == i.Key)
	}
	if t.Module.Contains(i.Module) {
		return true
	}
	m := i.Module.Ancestor(t.Module.Depth())
	return !m.IsRoot() && m.Parent().Child(m.Last().Name, Key{}) == t.Module
}

// ParseTarget reads the address of a module or a resource.
func ParseTarget(text string) (Target, error) {
	return parseText(text, TargetOf)
}

// ParseInstance reads the address of a resource instance.
func ParseInstance(text string) (Instance, error) {
	t, err := ParseTarget(text)
	if err == nil && t.IsModule() {
		err = fmt.Errorf("invalid address %q: it names a module, not a resource", text)
	}
	return Instance(t), err
}

// ParseModule reads the address of a module instance. The empty string is the root.
func ParseModule(text string) (Module, error) {
	if text == "" {
		return Root, nil
	}
	t, err := ParseTarget(text)
	if err == nil && !t.IsModule() {
		err = fmt.Errorf("invalid address %q: it names a resource, not a module", text)
	}
	return t.Module, err
}

// ParseProviderConfig reads the address of a provider block, as state files hold it.
func ParseProviderConfig(text string) (ProviderConfig, error) {
	return parseText(text, func(traversal hcl.Traversal) (ProviderConfig, error) {
		s := steps(traversal)
		module, err := s.module()
		if err != nil {
			return ProviderConfig{}, err
		}
		if s.name() != "provider" {
			return ProviderConfig{}, errors.New(`want provider["SOURCE"]`)
		}
		source, err := s.key()
		if err != nil || source.Kind != Named {
			return ProviderConfig{}, errors.New("the provider has no source address; it was written by Terraform 0.12 or earlier")
		}
		config := ProviderConfig{Module: module, Alias: s.name()}
		config.Provider, err = ParseProvider(source.Name, dialect.Terraform.Registry())
		if err != nil {
			return ProviderConfig{}, err
		}
		config.Key, err = s.key()
		if err != nil {
			return ProviderConfig{}, err
		}
		return config, s.end()
	})
}

// TargetOf reads the address of a module or a resource from an expression's traversal.
func TargetOf(traversal hcl.Traversal) (Target, error) {
	s := steps(traversal)
	module, err := s.module()
	if err != nil || len(s) == 0 {
		return Target{Module: module}, err
	}
	t := Target{Module: module}
	t.Resource.Type = s.name()
	switch t.Resource.Type {
	case "data":
		t.Resource = Resource{Mode: Data, Type: s.name()}
	case "ephemeral":
		t.Resource = Resource{Mode: Ephemeral, Type: s.name()}
	case "resource":
		t.Resource.Type = s.name()
	}
	t.Resource.Name = s.name()
	if t.Resource.Name == "" {
		return Target{}, errors.New("a resource's address has a type and a name")
	}
	t.Key, err = s.key()
	if err != nil {
		return Target{}, err
	}
	return t, s.end()
}

func parseText[T any](text string, read func(hcl.Traversal) (T, error)) (T, error) {
	var zero T
	if !utf8.ValidString(text) { // HCL would take a dot after a stray byte for part of a name
		return zero, fmt.Errorf("invalid address %q: it is not UTF-8", text)
	}
	traversal, diags := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		return zero, fmt.Errorf("invalid address %q: %s", text, diags[0].Detail)
	}
	result, err := read(traversal)
	if err != nil {
		err = fmt.Errorf("invalid address %q: %w", text, err)
	}
	return result, err
}

// steps is the part of a traversal that is still to be read.
type steps hcl.Traversal

// StepName returns the name in a root or attribute step, and nothing for any other step.
func StepName(step hcl.Traverser) string {
	switch step := step.(type) {
	case hcl.TraverseRoot:
		return step.Name
	case hcl.TraverseAttr:
		return step.Name
	}
	return ""
}

// PathOf returns the steps of a traversal, its root included, as a path into a value.
func PathOf(traversal hcl.Traversal) cty.Path {
	var path cty.Path
	for _, step := range traversal {
		if index, ok := step.(hcl.TraverseIndex); ok {
			path = path.Index(index.Key)
		} else {
			path = path.GetAttr(StepName(step))
		}
	}
	return path
}

// name takes the next step if it is a name.
func (s *steps) name() string {
	if len(*s) == 0 {
		return ""
	}
	name := StepName((*s)[0])
	if name != "" {
		*s = (*s)[1:]
	}
	return name
}

// key takes the next step if it is in brackets.
func (s *steps) key() (Key, error) {
	if len(*s) == 0 {
		return Key{}, nil
	}
	index, ok := (*s)[0].(hcl.TraverseIndex)
	if !ok {
		return Key{}, nil
	}
	*s = (*s)[1:]
	key, ok := KeyOf(index.Key)
	if !ok || index.Key.Type() == cty.Number && key.Index < 0 {
		return Key{}, errors.New("an instance key is a string or a whole number")
	}
	return key, nil
}

func (s *steps) module() (Module, error) {
	module := Root
	for len(*s) > 0 && StepName((*s)[0]) == "module" {
		s.name()
		name := s.name()
		if name == "" {
			return Root, errors.New(`"module" must be followed by a module's name`)
		}
		key, err := s.key()
		if err != nil {
			return Root, err
		}
		module = module.Child(name, key)
	}
	return module, nil
}

func (s *steps) end() error {
	if len(*s) > 0 {
		return errors.New("unexpected text after the address")
	}
	return nil
}
