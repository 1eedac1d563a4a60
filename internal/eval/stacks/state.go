package stacks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/secret"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/sys/sum"
)

// The raw state of a stack maps keys to protocol buffer messages of Terraform's package tfstackdata1.
// A key is four letters for its kind, and then an address.

// An entry has the fields of all those messages, as protocol buffers' JSON spells them.
type entry struct {
	// Of an object:
	ValueJSON            []byte      `json:"value_json"`
	SchemaVersion        json.Number `json:"schema_version"`
	Status               string      `json:"status"`
	Dependencies         []string    `json:"dependencies"`
	CreateBeforeDestroy  bool        `json:"create_before_destroy"`
	ProviderConfigAddr   string      `json:"provider_config_addr"`
	ProviderSpecificData []byte      `json:"provider_specific_data"`
	// Of a component:
	OutputValues   map[string]storedValue `json:"output_values"`
	InputVariables map[string]storedValue `json:"input_variables"`
	DependentAddrs []string               `json:"dependent_addrs"`
	DependencyAddr []string               `json:"dependency_addrs"`
	// Of an output. An object has sensitive paths too.
	storedValue
	Type string `json:"@type"`
}

type storedValue struct {
	Value          packed `json:"value"`
	SensitivePaths []struct {
		Steps []struct {
			AttributeName *string `json:"attribute_name"`
			ElementKey    packed  `json:"element_key"`
		} `json:"steps"`
	} `json:"sensitive_paths"`
}

// IsRawState reports whether data looks like the raw state of a stack, and not like a state file.
func IsRawState(data []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(source.UTF8(data)))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return false
	}
	first, _ := decoder.Token()
	key, _ := first.(string)
	return first == json.Delim('}') || len(key) > 4 && key[:4] == strings.ToUpper(key[:4])
}

// ParseState reads the raw state of a stack, as a JSON object. No error quotes a stored value.
func ParseState(data []byte) (*state.State, error) {
	var entries map[string]json.RawMessage
	if err := json.Unmarshal(source.UTF8(data), &entries); err != nil || entries == nil {
		return nil, errors.New("the stack's state is not a whole JSON object")
	}
	s := &state.State{Outputs: map[string]state.Output{}, Components: map[addr.Module]*state.Component{}, Variables: map[string]cty.Value{}}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if err := addEntry(s, key, entries[key]); err != nil {
			return nil, fmt.Errorf("entry %q of the stack's state: %w", key, err)
		}
	}
	return s, nil
}

// entryKinds has the reader of each kind of entry, by the first four letters of its key.
var entryKinds = map[string]func(*state.State, string, *entry) error{
	"RSRC": addObject, "CMPT": addComponent, "OTPT": addOutput, "VRBL": addVariable,
}

func addEntry(s *state.State, key string, raw json.RawMessage) error {
	add := entryKinds[key[:min(4, len(key))]]
	if add == nil {
		return errors.New("planls does not know this kind of entry")
	}
	// To pass over a field that is spelt otherwise could be to show a secret.
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	var e entry
	if decoder.Decode(&e) != nil {
		return errors.New("it has a field that is unknown or of the wrong type; names are those of the .proto file, such as value_json")
	}
	return add(s, key[4:], &e)
}

func addObject(s *state.State, key string, e *entry) (err error) {
	fields := splitKey(key)
	if len(fields) != 3 {
		return errors.New("the key of an object is its component, its address and its generation")
	}
	component, err := parseComponent(fields[0])
	if err != nil {
		return err
	}
	within, err := addr.ParseInstance(fields[1])
	if err != nil {
		return err
	}
	o := &state.Object{
		Addr: instanceIn(component, within), JSON: e.ValueJSON, Private: e.ProviderSpecificData,
		Tainted: e.Status == "DAMAGED", CreateBeforeDestroy: e.CreateBeforeDestroy, Dependencies: e.Dependencies,
	}
	if fields[2] != "cur" {
		o.Deposed = fields[2]
	}
	if !o.Tainted && e.Status != "READY" {
		return errors.New("its status is neither READY nor DAMAGED")
	}
	if !json.Valid(o.JSON) || !bytes.HasPrefix(bytes.TrimSpace(o.JSON), []byte("{")) {
		return errors.New("its value_json is not a JSON object")
	}
	if e.SchemaVersion != "" {
		o.SchemaVersion, err = strconv.ParseInt(string(e.SchemaVersion), 10, 64)
		if err != nil {
			return errors.New("its schema_version is not a whole number")
		}
	}
	o.Provider, err = addr.ParseProviderConfig(e.ProviderConfigAddr)
	if err != nil {
		return err
	}
	o.Sensitive, err = e.paths()
	if err != nil {
		return err
	}
	content, _ := json.Marshal(e) // it was JSON a moment ago
	o.Sum = sum.Of(o.Deposed, string(content))
	s.Objects = append(s.Objects, o)
	return nil
}

// splitKey cuts a key at each comma that is not in quotes.
func splitKey(key string) (fields []string) {
	start, quoted := 0, false
	for i := 0; i < len(key); i++ {
		switch {
		case key[i] == '\\':
			i++
		case key[i] == '"':
			quoted = !quoted
		case key[i] == ',' && !quoted:
			fields, start = append(fields, key[start:i]), i+1
		}
	}
	return append(fields, key[start:])
}

func addComponent(s *state.State, key string, e *entry) error {
	at, err := parseComponent(key)
	if err != nil {
		return err
	}
	c := &state.Component{}
	c.Inputs, err = decodeAll(e.InputVariables)
	if err != nil {
		return err
	}
	c.Outputs, err = decodeAll(e.OutputValues)
	if err != nil {
		return err
	}
	for _, text := range e.DependentAddrs {
		dependent, err := parseComponent(text)
		if err != nil {
			return err
		}
		c.Dependents = append(c.Dependents, dependent)
	}
	s.Components[at] = c
	return nil
}

func addOutput(s *state.State, key string, e *entry) error {
	value, err := e.decode()
	if err == nil {
		plain, _ := value.UnmarkDeep()
		s.Outputs[strings.TrimPrefix(key, "output.")] = state.Output{Value: plain, Sensitive: len(e.SensitivePaths) > 0}
	}
	return err
}

// addVariable keeps what no plan depends on, because a secret that has been replaced may live on in a key.
func addVariable(s *state.State, key string, e *entry) (err error) {
	if e.Value.Msgpack != nil { // an ephemeral one has no value
		s.Variables[strings.TrimPrefix(key, "var.")], err = e.decode()
	}
	return err
}

func parseComponent(text string) (addr.Module, error) {
	target, err := addr.ParseStackTarget(text)
	if err == nil && (!target.IsModule() || !target.Module.Last().IsComponent()) {
		err = fmt.Errorf("%q is not the address of a component", text)
	}
	return target.Module, err
}

func decodeAll(stored map[string]storedValue) (values map[string]cty.Value, err error) {
	values = make(map[string]cty.Value, len(stored))
	for name, value := range stored {
		if values[name], err = value.decode(); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (v storedValue) decode() (cty.Value, error) {
	value, err := v.Value.decode(cty.DynamicPseudoType)
	if err != nil {
		return cty.NilVal, err
	}
	paths, err := v.paths()
	return marks.Apply(value, marks.Sensitive, paths), err
}

func (v storedValue) paths() (paths []cty.Path, err error) {
	for _, stored := range v.SensitivePaths {
		path := cty.Path{}
		for _, step := range stored.Steps {
			if step.AttributeName != nil {
				path = path.GetAttr(*step.AttributeName)
				continue
			}
			key, err := step.ElementKey.decode(cty.NilType)
			if err != nil || !key.IsWhollyKnown() || key.IsNull() {
				return nil, errors.New("its sensitive_paths are malformed")
			}
			path = path.Index(key)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// JoinStates makes the state of a stack from an ordinary state for each instance of a component, by
// its address. "app" is short for "component.app".
func JoinStates(states map[string]*state.State) (*state.State, error) {
	joined := &state.State{Components: map[addr.Module]*state.Component{}}
	for _, name := range slices.Sorted(maps.Keys(states)) {
		at, err := parseComponent(withPrefix(name))
		if err != nil {
			return nil, err
		}
		if joined.Components[at] != nil {
			return nil, fmt.Errorf("%s is given two states", at)
		}
		c := &state.Component{Outputs: map[string]cty.Value{}}
		for name, output := range states[name].Outputs {
			c.Outputs[name] = output.Marked()
		}
		for _, o := range states[name].Objects {
			joined.Objects = append(joined.Objects, movedTo(o, instanceIn(at, o.Addr)))
		}
		joined.Components[at] = c
	}
	return joined, nil
}

func withPrefix(component string) string {
	if strings.HasPrefix(component, "component.") || strings.HasPrefix(component, "stack.") {
		return component
	}
	return addr.ComponentStep(component)
}

func movedTo(o *state.Object, at addr.Instance) *state.Object {
	moved := *o
	moved.Addr = at
	return &moved
}

func appendStoredSecrets(secrets []string, s *state.State) []string {
	for _, o := range s.Objects {
		for _, value := range o.SensitiveValues() {
			secrets = secret.Append(secrets, value.Mark(marks.Sensitive))
		}
	}
	for _, value := range s.Variables {
		secrets = secret.Append(secrets, value)
	}
	for _, output := range s.Outputs {
		if output.Sensitive {
			secrets = secret.Append(secrets, output.Value.Mark(marks.Sensitive))
		}
	}
	return secrets
}
