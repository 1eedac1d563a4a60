package pool

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/provider"
	"planls/internal/provider/wire"
	"planls/internal/sys/scratch"
)

// Copies serves a unit whose CLI works in a copy of its files, which is made anew before each real plan. Its methods are
// safe for concurrent use.
type Copies interface {
	// Outdated returns the absolute path that an argument means, if a provider would not find there what the next copy will have.
	Outdated(argument string) (path string, outdated bool)
	// Write puts what the next copy will have at a path, if anything, at another.
	Write(path, to string) error
}

// The arguments that name a file or a folder to be read: those of local data sources, and those of a bucket's object and a release.
var (
	readArguments = []string{"filename", "source_dir", "source_file"}
	planArguments = []string{"chart", "source"}
)

// outdated returns the paths of those of some arguments that name something of which the copy is out of date.
func (c *configured) outdated(config cty.Value, arguments []string) map[string]string {
	copies := c.plugin.pool.opts.Copies
	if copies == nil || !c.plugin.profile.OpensFiles() || config.IsNull() {
		return nil
	}
	paths := map[string]string{}
	for _, argument := range arguments {
		if !config.Type().HasAttribute(argument) {
			continue
		}
		if value := config.GetAttr(argument); value.Type() == cty.String && value.IsKnown() && !value.IsNull() {
			if path, outdated := copies.Outdated(value.AsString()); outdated {
				paths[argument] = path
			}
		}
	}
	return paths
}

// A detour points the arguments of one call at new copies in a scratch folder, and its answer back.
type detour struct {
	folder *scratch.Folder
	given  cty.Value
	// copies has the new value of each argument.
	copies map[string]cty.Value
}

// newDetour makes the copies. Unless it fails, the caller must remove the folder.
func (c *configured) newDetour(given cty.Value, paths map[string]string) (detour, error) {
	folder, err := scratch.NewSecret("", "copy-")
	if err != nil {
		return detour{}, err
	}
	d := detour{folder: folder, given: given, copies: map[string]cty.Value{}}
	for argument, path := range paths {
		to := filepath.Join(folder.Path, argument, filepath.Base(path)) // an archive has the name of its file in it
		if err := c.plugin.pool.opts.Copies.Write(path, to); err != nil {
			folder.Remove()
			return detour{}, offlineError("could not be given its " + argument + ", since " + err.Error())
		}
		d.copies[argument] = cty.StringVal(to)
	}
	return d, nil
}

func (d detour) there(object cty.Value) cty.Value {
	for argument, path := range d.copies {
		object = exchanged(object, argument, d.given.GetAttr(argument), path)
	}
	return object
}

func (d detour) back(object cty.Value, diags provider.Diagnostics) (cty.Value, provider.Diagnostics) {
	var pairs []string
	for argument, path := range d.copies {
		object = exchanged(object, argument, path, d.given.GetAttr(argument))
		pairs = append(pairs, path.AsString(), d.given.GetAttr(argument).AsString())
	}
	var worded provider.Diagnostics
	paths := strings.NewReplacer(pairs...)
	for _, diag := range diags {
		diag.Summary, diag.Detail = paths.Replace(diag.Summary), paths.Replace(diag.Detail)
		worded = append(worded, diag)
	}
	return object, worded
}

// readFromCopies is readData that sees to it that the provider reads what a real plan would.
func (c *configured) readFromCopies(ctx context.Context, typeName string, config wire.Typed, meta cty.Value, input *provider.File) reading {
	paths := c.outdated(config.Value, readArguments)
	if len(paths) == 0 || input != nil {
		return c.readData(ctx, typeName, config, meta, input)
	}
	d, err := c.newDetour(config.Value, paths)
	if err != nil {
		return reading{err: err}
	}
	defer d.folder.Remove()
	config.Value = d.there(config.Value)
	r := c.readData(ctx, typeName, config, meta, nil)
	r.value, r.diags = d.back(r.value, r.diags)
	return r
}

// planWithCopies plans an object some of whose arguments name what is out of date.
func (c *configured) planWithCopies(
	ctx context.Context, request provider.PlanRequest, paths map[string]string,
) (provider.PlanResponse, error) {
	d, err := c.newDetour(request.Config, paths)
	if err != nil {
		return provider.PlanResponse{}, err
	}
	defer d.folder.Remove()
	request.Prior.Value, request.Config, request.Proposed = d.there(request.Prior.Value), d.there(request.Config), d.there(request.Proposed)
	response, err := c.Plan(ctx, request)
	response.Planned, response.Diagnostics = d.back(response.Planned, response.Diagnostics)
	return response, err
}
