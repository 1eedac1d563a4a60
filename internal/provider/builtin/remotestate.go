package builtin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/model/addr"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/provider"
)

// backends are the types that both dialects know.
var backends = []string{"azurerm", "consul", "cos", "gcs", "http", "inmem", "kubernetes", "local", "oss", "pg", "remote", "s3"}

func (p Provider) knowsBackend(name string) bool {
	return slices.Contains(backends, name) || name == "oci" && p.Dialect.IsTerraform()
}

const invalidBackend = "Invalid backend configuration"

func (p Provider) validateRemoteState(config cty.Value) provider.Diagnostics {
	var diags provider.Diagnostics
	if backend := config.GetAttr("backend"); backend.IsKnown() && !backend.IsNull() && !p.knowsBackend(backend.AsString()) {
		diags = failure(cty.GetAttrPath("backend"), invalidBackend, fmt.Sprintf("%q is not a kind of backend.", backend.AsString()))
	} else if hasLocalBackend(config) {
		_, diags = statePath(config)
	}
	if defaults := config.GetAttr("defaults"); defaults.Type() != cty.DynamicPseudoType && !isMapping(defaults) {
		diags = append(diags,
			failure(cty.GetAttrPath("defaults"), "Invalid default values", "It takes an object, with an attribute for each output.")...)
	}
	return diags
}

func isMapping(v cty.Value) bool { return v.Type().IsObjectType() || v.Type().IsMapType() }

// hasLocalBackend reports whether the backend is known to be local, with known settings.
func hasLocalBackend(config cty.Value) bool {
	return config.GetAttr("backend").RawEquals(cty.StringVal("local")) &&
		config.GetAttr("config").IsWhollyKnown() && config.GetAttr("workspace").IsKnown()
}

// statePath returns the file that a local backend keeps the chosen workspace in.
func statePath(config cty.Value) (string, provider.Diagnostics) {
	settings, err := localSettings(config.GetAttr("config"))
	if err != nil {
		return "", failure(cty.GetAttrPath("config"), invalidBackend, fmt.Sprintf(`The local backend cannot use these settings: %s.`, err))
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if settings[name] == "" {
			return "", failure(nil, "Empty path to a state", fmt.Sprintf("Give %q a value, or leave it out.", name))
		}
	}
	if workspace := config.GetAttr("workspace"); !workspace.IsNull() && workspace.AsString() != "default" && workspace.AsString() != "" {
		return filepath.Join(cmp.Or(settings["workspace_dir"], "terraform.tfstate.d"), workspace.AsString(), "terraform.tfstate"), nil
	}
	return cmp.Or(settings["path"], "terraform.tfstate"), nil
}

func localSettings(given cty.Value) (map[string]string, error) {
	settings := map[string]string{}
	if given.IsNull() {
		return settings, nil
	}
	if !isMapping(given) {
		return nil, errors.New("an object is required")
	}
	for key, value := range given.Elements() {
		name := key.AsString()
		if name != "path" && name != "workspace_dir" {
			return nil, fmt.Errorf("unexpected attribute %q", name)
		}
		text, err := convert.Convert(value, cty.String)
		if err != nil {
			return nil, fmt.Errorf(".%s: %w", name, err)
		}
		if !text.IsNull() {
			settings[name] = text.AsString()
		}
	}
	return settings, nil
}

// Local implements provider.Provider: only the local backend is read without the user's CLI.
func (p Provider) Local(mode addr.Mode, typeName string, config cty.Value) (bool, []string) {
	if mode != addr.Data || typeName != remoteStateType || !hasLocalBackend(config) {
		return false, nil
	}
	path, diags := statePath(config)
	if diags.HasErrors() {
		return true, nil
	}
	return true, []string{path}
}

// Read implements provider.Configured.
func (p Provider) Read(_ context.Context, mode addr.Mode, typeName string, config, _ cty.Value) (cty.Value, provider.Diagnostics, error) {
	if local, _ := p.Local(mode, typeName, config); !local {
		return cty.NilVal, nil, fmt.Errorf("reading %s %w", typeName, provider.ErrOffline)
	}
	if diags := p.validateRemoteState(config); diags.HasErrors() {
		return cty.NilVal, diags, nil
	}
	path, _ := statePath(config)
	data, err := p.readFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(bytes.TrimSpace(data)) == 0:
		return cty.NilVal, failure(cty.GetAttrPath("workspace"), "The remote state does not exist",
			"That backend holds no state for this workspace."), nil
	case err != nil && p.Confined:
		return cty.NilVal, nil, fmt.Errorf("%s: %w", path, provider.ErrUntrusted)
	case err != nil:
		return cty.NilVal, failure(nil, "Error loading state", err.Error()), nil
	}
	remote, err := state.Parse(data)
	if err != nil {
		// No verdict: the CLI may hold the key to this file, or be rewriting it.
		return cty.NilVal, nil, fmt.Errorf("%s: %w", path, err)
	}

	outputs := map[string]cty.Value{}
	if defaults := config.GetAttr("defaults"); !defaults.IsNull() {
		maps.Copy(outputs, defaults.AsValueMap())
	}
	for name, output := range remote.Outputs {
		outputs[name] = output.Value
	}
	result := config.AsValueMap()
	result["outputs"] = cty.ObjectVal(outputs)
	return cty.ObjectVal(result), nil, nil
}

// readFile reads a regular file, since a pipe or a device might never end.
func (p Provider) readFile(path string) ([]byte, error) {
	path = source.Resolve(p.Dir, path)
	stat, read := os.Stat, os.ReadFile
	if p.Confined {
		root, err := os.OpenRoot(p.Dir)
		if err != nil {
			return nil, err
		}
		defer func() { _ = root.Close() }()
		if path, err = filepath.Rel(p.Dir, path); err != nil {
			return nil, err
		}
		stat, read = root.Stat, root.ReadFile
	}
	info, err := stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return read(path)
}
