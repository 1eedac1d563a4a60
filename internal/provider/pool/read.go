package pool

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/source"
	"planls/internal/model/values"
	"planls/internal/provider"
	"planls/internal/provider/offline"
	"planls/internal/provider/wire"
	"planls/internal/sys/bug"
	"planls/internal/sys/scratch"
)

// maxWritten is the size in bytes of the largest written file that is kept: AWS Lambda's own limit.
const maxWritten = 250 << 20

// Read implements provider.Configured. A result that rests on a guess, such as aws_region's when
// nothing gives the region, is ErrOffline too.
func (c *configured) Read(
	ctx context.Context, mode addr.Mode, typeName string, config, meta cty.Value,
) (cty.Value, provider.Diagnostics, error) {
	value, _, diags, err := c.ReadAndWrite(ctx, mode, typeName, config, meta, nil)
	return value, diags, err
}

// A reading is the outcome of a read.
type reading struct {
	value cty.Value
	file  *provider.File
	diags provider.Diagnostics
	err   error
}

// ReadAndWrite implements provider.Writer.
func (c *configured) ReadAndWrite(
	ctx context.Context, mode addr.Mode, typeName string, config, meta cty.Value, input *provider.File,
) (cty.Value, *provider.File, provider.Diagnostics, error) {
	local, paths := c.plugin.Local(mode, typeName, config)
	if !local {
		return cty.NilVal, nil, nil, provider.ErrOffline
	}
	if err := c.refuseSpecialFiles(paths); err != nil {
		return cty.NilVal, nil, nil, err
	}
	typ, err := c.schemas.objectType(mode, typeName)
	if err != nil {
		return cty.NilVal, nil, nil, err
	}

	// The caller leaves when ctx ends, while what was begun is still closed and cleared away.
	done := make(chan reading, 1)
	go func() {
		var r reading
		read := func() {
			if mode == addr.Ephemeral {
				r.value, r.diags, r.err = c.openAndClose(ctx, typeName, wire.Typed{Value: config, Type: typ})
			} else {
				r = c.readFromCopies(ctx, typeName, wire.Typed{Value: config, Type: typ}, meta, input)
			}
		}
		if err := bug.Catch(read); err != nil {
			r.err = err
		}
		done <- r
	}()
	select {
	case <-ctx.Done():
		return cty.NilVal, nil, nil, ctx.Err()
	case r := <-done:
		if name := c.setup.Guessed(config, r.value); name != "" {
			return cty.NilVal, nil, nil, offlineError("does not know its " + name)
		}
		return r.value, r.file, r.diags, r.err
	}
}

// refuseSpecialFiles keeps a provider from reading a device or a pipe, which might never end.
func (c *configured) refuseSpecialFiles(paths []string) error {
	for _, path := range paths {
		info, err := os.Stat(source.Resolve(c.plugin.pool.opts.Dir, path))
		if err == nil && !info.Mode().IsRegular() && !info.IsDir() {
			return offlineError("was not allowed to read a device or a pipe (a limit of planls)")
		}
	}
	return nil
}

// readData points the provider at a scratch file in place of one that it would write, or of the input.
func (c *configured) readData(ctx context.Context, typeName string, config wire.Typed, meta cty.Value, input *provider.File) reading {
	argument, given, redirected := offline.OutputArgument(typeName), config.Value, ""
	writes := argument != ""
	if !writes && input != nil {
		argument = offline.InputArgument(typeName)
	}
	if argument != "" {
		folder, err := scratch.NewSecret("", "file-")
		if err != nil {
			return reading{err: err}
		}
		defer folder.Remove()
		redirected = filepath.Join(folder.Path, "file")
		config.Value = values.WithAttribute(given, argument, cty.StringVal(redirected))
	}
	if argument != "" && !writes {
		if input.Err != nil {
			return reading{err: offlineError("could not be given a file, since " + input.Err.Error())}
		} else if err := os.WriteFile(redirected, []byte(input.Content), 0o600); err != nil {
			return reading{err: err}
		}
	}
	response, diags, err := c.read(ctx, wire.ReadDataRequest(typeName, config, c.meta(meta)))
	if err != nil || diags.HasErrors() {
		return reading{diags: diags, err: err}
	}
	r := reading{diags: diags}
	r.value, r.err = response.Value().Decode(config.Type)
	if argument == "" || r.value.IsNull() {
		return r
	}
	r.value = values.WithAttribute(r.value, argument, given.GetAttr(argument))
	if writes {
		r.file = &provider.File{Path: given.GetAttr(argument).AsString()}
		r.file.Content, r.file.Err = readWritten(redirected)
	}
	return r
}

func readWritten(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxWritten {
		return "", fmt.Errorf("it is larger than %d MiB (a limit of planls)", maxWritten>>20)
	}
	content, err := os.ReadFile(path)
	return string(content), err
}

func (c *configured) openAndClose(ctx context.Context, typeName string, config wire.Typed) (cty.Value, provider.Diagnostics, error) {
	response, diags, err := c.read(ctx, wire.OpenRequest(typeName, config))
	if err != nil || diags.HasErrors() {
		return cty.NilVal, diags, err
	}
	opened := response.Object()
	_, more, err := c.read(context.WithoutCancel(ctx), wire.CloseRequest(typeName, opened.Private))
	if err != nil {
		return cty.NilVal, nil, err
	}
	value, err := opened.Value.Decode(config.Type)
	return value, append(diags, more...), err
}

// read makes a call past the cache. One that turns out to use the network has no answer. Only providers
// that always work in their unit's folder have local sources that read files.
func (c *configured) read(ctx context.Context, request wire.Request) (wire.Response, provider.Diagnostics, error) {
	r, err := c.plugin.runner(c.schemas.build, false)
	if err != nil {
		return wire.Response{}, nil, err
	}
	reply, err := r.host.Call(ctx, c.plugin.pool.caller, c.process(), request)
	if err == nil && len(reply.Refused) > 0 {
		err = provider.ErrOffline
	} else if reason := reply.Deferral(); err == nil && reason != "" {
		err = reason
	}
	if err != nil {
		return wire.Response{}, nil, err
	}
	return reply.Response, reply.Diagnostics(), nil
}
