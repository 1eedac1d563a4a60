package funcs

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/model/source"
)

func (h *Host) absPath(args []string) (string, error) {
	return filepath.ToSlash(source.Resolve(h.Dir, args[0])), nil
}

func (h *Host) pathExpand(args []string) (string, error) { return h.expandHome(args[0]) }

func (h *Host) expandHome(path string) (string, error) {
	switch {
	case path == "" || path[0] != '~':
		return path, nil
	case len(path) > 1 && path[1] != '/' && path[1] != '\\':
		return "", errors.New("cannot expand the home directory of a named user")
	case h.Home == "":
		return "", errors.New("cannot expand ~, because the home directory is not known")
	default:
		return filepath.Join(h.Home, path[1:]), nil
	}
}

// locate turns a path as the user wrote it into one for Files.
func (h *Host) locate(path string) (string, error) {
	path, err := h.expandHome(path)
	return source.Resolve(h.Dir, path), err
}

func (h *Host) read(path string) (string, error) {
	place, err := h.locate(path)
	if err != nil {
		return "", err
	}
	data, err := h.Files.ReadFile(place)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("no file exists at %q; files are read while planning, so one that a resource makes cannot be used", path)
	case err != nil:
		return "", failedTo("read", path, err)
	default:
		return data, nil
	}
}

// failedTo explains an error of Files. A refusal is a limit, so that try gives no fallback for it.
func failedTo(verb, path string, err error) error {
	if refusal, ok := errors.AsType[source.Refusal](err); ok {
		return overLimit(refusal)
	}
	return fmt.Errorf("failed to %s %q: %w", verb, path, err)
}

func overLimit(refusal source.Refusal) error {
	return fmt.Errorf("%w: the path %w", ErrLimit, refusal)
}

func asText(path, data string) (string, error) {
	if !utf8.ValidString(data) {
		return "", fmt.Errorf("the contents of %q are not valid UTF-8; filebase64 and the file hash functions accept any bytes", path)
	}
	return data, nil
}

func asBase64(_, data string) (string, error) {
	return base64.StdEncoding.EncodeToString([]byte(data)), nil
}

// readAs reads the file that a function's first argument names.
func (h *Host) readAs(path string, present func(path, data string) (string, error)) (string, error) {
	data, err := h.read(path)
	if errors.Is(err, ErrLimit) {
		return "", err
	} else if err != nil {
		return "", function.NewArgError(0, err)
	}
	return present(path, data)
}

// onPath wraps the file functions for which OpenTofu handles marks apart.
func (h *Host) onPath(f function.Function) builtin {
	return builtin{plain: f, forgetful: h.Dialect.IsTofu()}
}

func (h *Host) fileFunc(present func(path, data string) (string, error)) builtin {
	return h.onPath(textFunc(func(args []string) (string, error) { return h.readAs(args[0], present) }, "path"))
}

func (h *Host) fileDigest(digest func(string) string) builtin {
	return builtin{plain: textFunc(func(args []string) (string, error) {
		data, err := h.read(args[0])
		return digest(data), err
	}, "path")}
}

func (h *Host) fileExists() builtin {
	return h.onPath(returning(cty.Bool, stringParams("path"), func(args []cty.Value) (cty.Value, error) {
		path := args[0].AsString()
		place, err := h.locate(path)
		if err != nil {
			return cty.NilVal, err
		}
		switch kind, err := h.Files.Stat(place); {
		case errors.Is(err, fs.ErrNotExist) && h.belowFile(place):
			return cty.NilVal, fmt.Errorf("%q leads through a file as if it were a directory", path)
		case errors.Is(err, fs.ErrNotExist):
			return cty.False, nil
		case err != nil:
			return cty.NilVal, failedTo("examine", path, err)
		case kind == source.Folder:
			return cty.NilVal, fmt.Errorf("%q is a directory, not a file", path)
		case kind != source.Regular:
			return cty.NilVal, fmt.Errorf("%q is not a regular file", path)
		default:
			return cty.True, nil
		}
	}))
}

// belowFile reports whether the nearest thing that exists above path is not a folder. Files calls
// such a path missing, but on Unix the CLIs fail on it.
func (h *Host) belowFile(path string) bool {
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		if kind, err := h.Files.Stat(parent); err == nil {
			return kind != source.Folder && runtime.GOOS != "windows"
		}
	}
	return false
}
