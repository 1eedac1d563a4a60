package state

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
)

type storedResource struct {
	Module    string         `json:"module"`
	Mode      string         `json:"mode"`
	Type      string         `json:"type"`
	Name      string         `json:"name"`
	Provider  string         `json:"provider"`
	Instances []storedObject `json:"instances"`
}

type storedObject struct {
	IndexKey jsontext.Value `json:"index_key"`
	Status   string         `json:"status"`
	Deposed  string         `json:"deposed"`
	// Provider is set by OpenTofu, in place of the resource's, when the provider has for_each.
	Provider string `json:"provider"`

	SchemaVersion   int64             `json:"schema_version"`
	Attributes      jsontext.Value    `json:"attributes"`
	Flat            map[string]string `json:"attributes_flat"`
	Sensitive       jsontext.Value    `json:"sensitive_attributes"`
	Private         []byte            `json:"private"`
	IdentityVersion int64             `json:"identity_schema_version"`
	Identity        jsontext.Value    `json:"identity"`

	Dependencies        []string `json:"dependencies"`
	CreateBeforeDestroy bool     `json:"create_before_destroy"`
	SkipDestroy         bool     `json:"skip_destroy"`
}

// A reader remembers, for one file, the texts that many objects repeat.
type reader struct {
	modules   map[string]addr.Module
	providers map[string]addr.ProviderConfig
	paths     map[string][]cty.Path
	scratch   []byte
}

func remember[T any](known map[string]T, text string, parse func(string) (T, error)) (T, error) {
	if v, ok := known[text]; ok {
		return v, nil
	}
	v, err := parse(text)
	if err == nil {
		known[text] = v
	}
	return v, err
}

func readObjects(resources []storedResource) ([]*Object, error) {
	type identity struct {
		instance addr.Instance
		deposed  string
	}
	r := reader{modules: map[string]addr.Module{}, providers: map[string]addr.ProviderConfig{}, paths: map[string][]cty.Path{}}
	seen := make(map[identity]bool, len(resources))
	objects := make([]*Object, 0, len(resources))
	for i := range resources {
		resource := &resources[i]
		if resource.Mode == addr.Ephemeral.String() {
			continue // opened anew on each run, so an entry can mean nothing to a plan
		}
		instance, err := r.address(resource)
		if err != nil {
			return nil, fmt.Errorf("resource %d of the state: %w", i+1, err)
		}
		for j := range resource.Instances {
			o := &Object{Addr: instance}
			if err := r.fill(o, &resource.Instances[j], resource.Provider); err != nil {
				return nil, fmt.Errorf("%s in the state: %w", o.Addr, err)
			}
			id := identity{o.Addr, o.Deposed}
			switch {
			case seen[id] && o.Deposed != "":
				return nil, fmt.Errorf("the state has a duplicate of %s (deposed object %q)", o.Addr, o.Deposed)
			case seen[id]:
				return nil, fmt.Errorf("the state has a duplicate of %s", o.Addr)
			}
			seen[id] = true
			objects = append(objects, o)
		}
	}
	return objects, nil
}

func (r *reader) address(stored *storedResource) (addr.Instance, error) {
	resource := addr.Resource{Type: stored.Type, Name: stored.Name}
	switch stored.Mode {
	case addr.Managed.String():
	case addr.Data.String():
		resource.Mode = addr.Data
	default:
		return addr.Instance{}, fmt.Errorf("unknown mode %q", stored.Mode)
	}
	if stored.Type == "" || stored.Name == "" {
		return addr.Instance{}, errors.New("it lacks a type or a name")
	}
	module, err := remember(r.modules, stored.Module, addr.ParseModule)
	return addr.Instance{Module: module, Resource: resource}, err
}

func (r *reader) fill(o *Object, stored *storedObject, provider string) (err error) {
	o.Addr.Key, err = readKey(stored.IndexKey)
	if err != nil {
		return err
	}
	if provider = cmp.Or(stored.Provider, provider); provider == "" {
		return errors.New("it names no provider")
	}
	o.Provider, err = remember(r.providers, provider, addr.ParseProviderConfig)
	if err != nil {
		return err
	}
	o.Sensitive, err = remember(r.paths, string(stored.Sensitive), readPaths)
	if err != nil {
		return err
	}
	o.Tainted = stored.Status == "tainted"
	if !o.Tainted && stored.Status != "" {
		return fmt.Errorf("unknown status %q", stored.Status)
	}
	switch stored.Attributes.Kind() {
	case '{':
		o.JSON = compact(stored.Attributes)
	case 0, 'n':
		o.Flat = stored.Flat
		if o.Flat == nil {
			o.JSON = []byte("{}")
		}
	default:
		return errors.New("its attributes are not a JSON object")
	}
	if stored.Identity.Kind() == '{' {
		o.IdentityJSON = compact(stored.Identity)
	}
	o.Deposed, o.Private, o.Dependencies = stored.Deposed, stored.Private, stored.Dependencies
	o.SchemaVersion, o.IdentityVersion = stored.SchemaVersion, stored.IdentityVersion
	o.CreateBeforeDestroy, o.SkipDestroy = stored.CreateBeforeDestroy, stored.SkipDestroy
	o.Sum = r.sum(o, provider, compact(stored.Sensitive))
	return nil
}

// compact drops the indentation, which is a large part of a state, and leaves numbers and strings
// exactly as they were written.
func compact(v jsontext.Value) []byte {
	if len(v) > 0 {
		_ = v.Compact() // v has been read once, so it is valid
	}
	return v
}

func readKey(stored jsontext.Value) (addr.Key, error) {
	var name string
	var index int
	switch kind := stored.Kind(); {
	case kind == 0 || kind == 'n':
		return addr.Key{}, nil
	case kind == '"' && json.Unmarshal(stored, &name, tolerant) == nil:
		return addr.NameKey(name), nil
	case kind == '0' && json.Unmarshal(stored, &index) == nil && index >= 0:
		return addr.IndexKey(index), nil
	}
	return addr.Key{}, errors.New("an index_key is neither a string nor a whole number")
}

// readPaths decodes sensitive_attributes. A path that cannot be read is an error, since to skip it
// would be to show a secret.
func readPaths(text string) ([]cty.Path, error) {
	if text == "" {
		return nil, nil
	}
	malformed := errors.New("its sensitive_attributes are malformed")
	var stored [][]struct {
		Type  string         `json:"type"`
		Value jsontext.Value `json:"value"`
	}
	if json.Unmarshal([]byte(text), &stored, tolerant) != nil {
		return nil, malformed
	}
	var paths []cty.Path
	for _, steps := range stored {
		path := make(cty.Path, len(steps))
		for i, step := range steps {
			var name string
			var index storedOutput
			switch {
			case step.Type == "get_attr" && json.Unmarshal(step.Value, &name, tolerant) == nil:
				path[i] = cty.GetAttrStep{Name: name}
			case step.Type == "index" && json.Unmarshal(step.Value, &index, tolerant) == nil:
				key, ok := typedValue(index.Value, index.Type)
				if !ok {
					return nil, malformed
				}
				path[i] = cty.IndexStep{Key: key}
			default:
				return nil, malformed
			}
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// sum hashes o, given the texts that its provider and its sensitive paths were read from.
func (r *reader) sum(o *Object, provider string, sensitive []byte) [16]byte {
	b := fmt.Appendf(r.scratch[:0], "%d %d %t %t %t %d %d;",
		o.SchemaVersion, o.IdentityVersion, o.Tainted, o.CreateBeforeDestroy, o.SkipDestroy, len(o.Dependencies), len(o.Flat))
	for _, field := range [...][]byte{o.JSON, o.IdentityJSON, o.Private, sensitive} {
		b = appendField(b, field)
	}
	b = appendField(appendField(b, o.Deposed), provider)
	for _, dependency := range o.Dependencies {
		b = appendField(b, dependency)
	}
	if len(o.Flat) > 0 {
		for _, name := range slices.Sorted(maps.Keys(o.Flat)) {
			b = appendField(appendField(b, name), o.Flat[name])
		}
	}
	r.scratch = b
	whole := sha256.Sum256(b)
	return [16]byte(whole[:16])
}

func appendField[T string | []byte](b []byte, field T) []byte {
	return append(binary.AppendUvarint(b, uint64(len(field))), field...)
}
