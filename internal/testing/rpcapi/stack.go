package rpcapi

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"
	"golang.org/x/mod/sumdb/dirhash"
)

// The server reads configuration only from a bundle of packages. The address is a label, and is never fetched.
const (
	packageAddress = "git::https://planls.invalid/stack.git"
	bundleManifest = `{"terraform_source_bundle":1,"packages":[{"source":"` + packageAddress + `","local":"stack","meta":{}}]}`
	inputsFile     = "inputs" // where variables are said to be set
)

// State is a stack's raw state: each key's protobuf Any, in JSON.
type State map[string]json.RawMessage

// A Stack is a folder's configuration, open in a server.
type Stack struct {
	server               *Server
	config, locks, cache string            // handles
	versions             map[string]string // of the installed providers, by address
	// Diagnostics are those of reading the configuration. After an error, nothing else can be done.
	Diagnostics Diagnostics
}

// Open reads the stack in dir, with the providers that lab.QuickInit has linked there.
func (s *Server) Open(ctx context.Context, dir string) (*Stack, error) {
	bundle, err := os.MkdirTemp(s.scratch, "bundle")
	if err != nil {
		return nil, err
	}
	if err := os.Symlink(dir, filepath.Join(bundle, "stack")); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(bundle, "terraform-sources.json"), []byte(bundleManifest), 0o644); err != nil {
		return nil, err
	}
	var opened struct {
		Bundle      string `json:"source_bundle_handle"`
		Config      string `json:"stack_config_handle"`
		Diagnostics Diagnostics
	}
	if err := s.call(ctx, dependenciesService+".OpenSourceBundle", &opened, object{"local_path": bundle}); err != nil {
		return nil, err
	}
	request := object{"source_bundle_handle": opened.Bundle, "source_address": object{"source": packageAddress}}
	if err := s.call(ctx, stacksService+".OpenStackConfiguration", &opened, request); err != nil {
		return nil, err
	}
	stack := &Stack{server: s, config: opened.Config, versions: map[string]string{}, Diagnostics: opened.Diagnostics}
	return stack, stack.openProviders(ctx, filepath.Join(dir, ".terraform", "providers"))
}

func (s *Stack) openProviders(ctx context.Context, cache string) error {
	installed, err := filepath.Glob(filepath.Join(cache, "*", "*", "*", "*", "*")) // host, namespace, type, version, platform
	if err != nil {
		return err
	}
	var selections []object
	for _, link := range installed {
		dir, err := filepath.EvalSymlinks(link)
		if err != nil {
			return err
		}
		hash, err := dirhash.HashDir(dir, "", dirhash.Hash1)
		if err != nil {
			return err
		}
		parts := strings.Split(filepath.ToSlash(link[len(cache)+1:]), "/")
		address := strings.Join(parts[:3], "/")
		s.versions[address] = parts[3]
		selections = append(selections, object{"source_addr": address, "version": parts[3], "hashes": []string{hash}})
	}
	var opened struct {
		Locks string `json:"dependency_locks_handle"`
		Cache string `json:"provider_cache_handle"`
	}
	request := object{"provider_selections": selections}
	if err := s.server.call(ctx, dependenciesService+".CreateDependencyLocks", &opened, request); err != nil {
		return err
	}
	err = s.server.call(ctx, dependenciesService+".OpenProviderPluginCache", &opened, object{"cache_dir": cache})
	s.locks, s.cache = opened.Locks, opened.Cache
	return err
}

// Options are the choices of one plan.
type Options struct {
	Vars    map[string]string // the server converts each to its variable's type
	Destroy bool
}

// A Plan is the server's answer, whether or not it failed.
type Plan struct {
	Components  []Component
	Resources   []Resource
	Outputs     []Output
	Diagnostics Diagnostics

	raw    []json.RawMessage
	inputs object
}

// Complete reports whether nothing is left to a later plan.
func (p *Plan) Complete() bool {
	return !slices.ContainsFunc(p.Components, func(c Component) bool { return !c.Complete })
}

// Plan plans the stack from a state, which may be empty.
func (s *Stack) Plan(ctx context.Context, state State, options Options) (*Plan, error) {
	var entries []object
	for key, value := range state {
		entries = append(entries, object{"raw": object{"key": key, "value": value}})
	}
	var opened struct {
		State string `json:"state_handle"`
	}
	if err := s.server.call(ctx, stacksService+".OpenState", &opened, entries...); err != nil {
		return nil, err
	}
	inputs, err := encodeInputs(options.Vars)
	if err != nil {
		return nil, err
	}
	request := object{"stack_config_handle": s.config, "previous_state_handle": opened.State, "input_values": inputs}
	if options.Destroy {
		request["plan_mode"] = "DESTROY"
	}
	events, err := s.run(ctx, "PlanStackChanges", request)
	if err != nil {
		return nil, err
	}
	p, types := &Plan{inputs: inputs}, resourceTypes{stack: s, byProvider: map[string]providerSchema{}}
	for _, e := range events {
		p.Diagnostics.add(e.Diagnostic)
		p.raw = append(p.raw, e.Planned.Raw...)
		for _, d := range e.Planned.Descriptions {
			if err := d.addTo(ctx, p, types); err != nil {
				return nil, err
			}
		}
	}
	return p, nil
}

func encodeInputs(vars map[string]string) (object, error) {
	// The server crashes on a value that has no range.
	start := object{"line": 1, "column": 1}
	where := object{"source_addr": packageAddress + "//" + inputsFile, "start": start, "end": start}
	inputs := object{}
	for name, text := range vars {
		packed, err := msgpack.Marshal(cty.StringVal(text), cty.DynamicPseudoType)
		if err != nil {
			return nil, err
		}
		inputs[name] = object{"value": object{"msgpack": packed}, "source_range": where}
	}
	return inputs, nil
}

// Apply applies a plan that was made from the state, and returns the next state.
func (s *Stack) Apply(ctx context.Context, state State, p *Plan) (State, Diagnostics, error) {
	var items []object
	for _, raw := range p.raw {
		items = append(items, object{"raw": raw})
	}
	var opened struct {
		Plan string `json:"plan_handle"`
	}
	if err := s.server.call(ctx, stacksService+".OpenPlan", &opened, items...); err != nil {
		return nil, nil, err
	}
	events, err := s.run(ctx, "ApplyStackChanges", object{
		"stack_config_handle": s.config, "plan_handle": opened.Plan, "input_values": p.inputs,
	})
	next, diagnostics := fold(state, events)
	return next, diagnostics, err
}

// A Mapping says which component takes each module, and each resource, of a root module.
type Mapping struct {
	Modules   map[string]string `json:"module_address_map"`
	Resources map[string]string `json:"resource_address_map"`
}

// Migrate turns an ordinary state file into a state of the stack.
func (s *Stack) Migrate(ctx context.Context, stateFile []byte, mapping Mapping) (State, Diagnostics, error) {
	var opened struct {
		State       string `json:"state_handle"`
		Diagnostics Diagnostics
	}
	if err := s.server.call(ctx, stacksService+".OpenTerraformState", &opened, object{"raw": stateFile}); err != nil ||
		opened.Diagnostics.Err() != nil {
		return nil, opened.Diagnostics, err
	}
	events, err := s.run(ctx, "MigrateTerraformState", object{"config_handle": s.config, "state_handle": opened.State, "simple": mapping})
	state, diagnostics := fold(nil, events)
	return state, diagnostics, err
}

// An event is one response of a plan, an apply or a migration. At most one field is set.
type event struct {
	Diagnostic *Diagnostic
	Planned    struct {
		Raw          []json.RawMessage
		Descriptions []description
	} `json:"planned_change"`
	Applied struct {
		Raw []struct {
			Key   string
			Value json.RawMessage // absent when the key is to be deleted
		}
	} `json:"applied_change"`
}

// run calls a method that uses the stack's providers.
func (s *Stack) run(ctx context.Context, method string, request object) ([]event, error) {
	request["dependency_locks_handle"], request["provider_cache_handle"] = s.locks, s.cache
	responses, err := s.server.exchange(ctx, stacksService+"."+method, request)
	if err != nil {
		return nil, err
	}
	events := make([]event, len(responses))
	for i, response := range responses {
		if err := json.Unmarshal(response, &events[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", method, err)
		}
	}
	return events, nil
}

func fold(state State, events []event) (next State, diagnostics Diagnostics) {
	next = State{}
	maps.Copy(next, state)
	for _, e := range events {
		diagnostics.add(e.Diagnostic)
		for _, entry := range e.Applied.Raw {
			if entry.Value == nil {
				delete(next, entry.Key)
			} else {
				next[entry.Key] = entry.Value
			}
		}
	}
	return next, diagnostics
}
