package pool

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/source"
	"planls/internal/model/values"
	"planls/internal/provider"
	"planls/internal/sys/scratch"
)

// planWithWritten plans an object whose arguments may name a file that a real plan would just have written, as the source
// of a bucket's object names an archive. The provider is pointed at a scratch copy, and its answer is pointed back.
func (c *configured) planWithWritten(ctx context.Context, request provider.PlanRequest) (provider.PlanResponse, error) {
	named := c.writtenByArgument(request)
	request.Written = nil
	copies := map[string]cty.Value{}
	given := request.Config
	for _, argument := range slices.Sorted(maps.Keys(named)) {
		file := named[argument]
		if file.Err != nil {
			return provider.PlanResponse{}, offlineError("could not be given a file, since " + file.Err.Error())
		}
		folder, err := scratch.NewSecret("", "file-")
		if err != nil {
			return provider.PlanResponse{}, err
		}
		defer folder.Remove()
		path := filepath.Join(folder.Path, filepath.Base(file.Path))
		if err := os.WriteFile(path, []byte(file.Content), 0o600); err != nil {
			return provider.PlanResponse{}, err
		}
		copies[argument] = cty.StringVal(path)
		for _, object := range []*cty.Value{&request.Prior.Value, &request.Config, &request.Proposed} {
			*object = exchanged(*object, argument, given.GetAttr(argument), copies[argument])
		}
	}
	response, err := c.Plan(ctx, request)
	for argument, path := range copies {
		response.Planned = exchanged(response.Planned, argument, path, given.GetAttr(argument))
	}
	return response, err
}

// writtenByArgument returns the written files that the provider may open, and that the disk does not have as they would be.
func (c *configured) writtenByArgument(request provider.PlanRequest) map[string]provider.File {
	if !c.plugin.profile.OpensFiles() || request.Config.IsNull() {
		return nil
	}
	named := map[string]provider.File{}
	for argument, value := range request.Config.AsValueMap() {
		if value.Type() != cty.String || !value.IsKnown() || value.IsNull() {
			continue
		}
		path := source.Resolve(c.plugin.pool.opts.Dir, value.AsString())
		for _, file := range request.Written {
			if file.Path == path && !isOnDisk(file) {
				named[argument] = file
			}
		}
	}
	return named
}

func isOnDisk(file provider.File) bool {
	if info, err := os.Stat(file.Path); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(file.Content)) {
		return false
	}
	content, err := os.ReadFile(file.Path)
	return err == nil && string(content) == file.Content
}

// exchanged gives an attribute of an object, which may be null, a new value if it has the old one.
func exchanged(object cty.Value, name string, old, value cty.Value) cty.Value {
	if object.IsNull() || !object.GetAttr(name).RawEquals(old) {
		return object
	}
	return values.WithAttribute(object, name, value)
}
