package pool

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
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

// An argument is a string in a configuration, at any depth, with the name of its attribute.
type argument struct{ name, value string }

func argumentAt(path cty.Path, value cty.Value) (argument, bool) {
	if value.Type() != cty.String || !value.IsKnown() || value.IsNull() {
		return argument{}, false
	}
	for _, step := range slices.Backward(path) {
		if attribute, ok := step.(cty.GetAttrStep); ok {
			return argument{attribute.Name, value.AsString()}, true
		}
	}
	return argument{}, false
}

// isRead reports whether a local data source reads what an argument names. A nested filename is one within an archive.
func isRead(at cty.Path, a argument) bool {
	return len(at) == 1 && slices.Contains([]string{"filename", "source_dir", "source_file"}, a.name)
}

var suggestsFile = regexp.MustCompile(`(^|_)(archive|bundle|keyring|path|source|zip)s?$|file(name)?s?$`)

// mayBeRead is isRead for a resource. No schema says which arguments are paths, so their names must. Another string
// that happens to spell one, as the name of a bucket's object may, has to reach the provider as it is.
func mayBeRead(_ cty.Path, a argument) bool {
	isWholeModule := strings.Trim(a.value, "./") == ""
	return a.name == "chart" || suggestsFile.MatchString(a.name) && !isWholeModule
}

// outdated returns the paths of those of some arguments that name something of which the copy is out of date.
func (c *configured) outdated(config cty.Value, isPath func(cty.Path, argument) bool) map[argument]string {
	copies := c.plugin.pool.opts.Copies
	if copies == nil || !c.plugin.profile.OpensFiles() || config.IsNull() {
		return nil
	}
	paths := map[argument]string{}
	for at, value := range cty.DeepValues(config) {
		if a, ok := argumentAt(at, value); ok && isPath(at, a) {
			if path, outdated := copies.Outdated(a.value); outdated {
				paths[a] = path
			}
		}
	}
	return paths
}

// A detour points the arguments of one call at new copies in a scratch folder, and its answer back.
type detour struct {
	folder *scratch.Folder
	// copies has the new value of each argument.
	copies map[argument]string
}

// newDetour makes the copies. Unless it fails, the caller must remove the folder.
func (c *configured) newDetour(paths map[argument]string) (detour, error) {
	folder, err := scratch.NewSecret("", "copy-")
	if err != nil {
		return detour{}, err
	}
	d := detour{folder: folder, copies: map[argument]string{}}
	for a, path := range paths {
		to := filepath.Join(folder.Path, strconv.Itoa(len(d.copies)), filepath.Base(path)) // an archive has the name of its file in it
		if err := c.plugin.pool.opts.Copies.Write(path, to); err != nil {
			folder.Remove()
			return detour{}, offlineError("could not be given its " + a.name + ", since " + err.Error())
		}
		d.copies[a] = to
	}
	return d, nil
}

func (d detour) there(object cty.Value) cty.Value {
	return withTexts(object, func(a argument) string { return cmp.Or(d.copies[a], a.value) })
}

// back also mends what the provider has made of a path, such as an id.
func (d detour) back(object cty.Value, diags provider.Diagnostics) (cty.Value, provider.Diagnostics) {
	var pairs []string
	for a, path := range d.copies {
		pairs = append(pairs, path, a.value)
	}
	var worded provider.Diagnostics
	paths := strings.NewReplacer(pairs...)
	for _, diag := range diags {
		diag.Summary, diag.Detail = paths.Replace(diag.Summary), paths.Replace(diag.Detail)
		worded = append(worded, diag)
	}
	return withTexts(object, func(a argument) string { return paths.Replace(a.value) }), worded
}

// withTexts gives each string of an object, which may be null, the text that a function returns for it.
func withTexts(object cty.Value, text func(argument) string) cty.Value {
	if object.IsNull() {
		return object
	}
	changed, _ := cty.Transform(object, func(at cty.Path, value cty.Value) (cty.Value, error) { // which never fails
		if a, ok := argumentAt(at, value); ok {
			return cty.StringVal(text(a)), nil
		}
		return value, nil
	})
	return changed
}

// readFromCopies is readData that sees to it that the provider reads what a real plan would.
func (c *configured) readFromCopies(ctx context.Context, typeName string, config wire.Typed, meta cty.Value, input *provider.File) reading {
	paths := c.outdated(config.Value, isRead)
	if len(paths) == 0 || input != nil {
		return c.readData(ctx, typeName, config, meta, input)
	}
	d, err := c.newDetour(paths)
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
	ctx context.Context, request provider.PlanRequest, paths map[argument]string,
) (provider.PlanResponse, error) {
	d, err := c.newDetour(paths)
	if err != nil {
		return provider.PlanResponse{}, err
	}
	defer d.folder.Remove()
	request.Prior.Value, request.Config, request.Proposed = d.there(request.Prior.Value), d.there(request.Config), d.there(request.Proposed)
	response, err := c.Plan(ctx, request)
	response.Planned, response.Diagnostics = d.back(response.Planned, response.Diagnostics)
	return response, err
}
