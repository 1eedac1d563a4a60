// Package trust keeps the list of folders in which the user lets planls run programs.
//
// The list lives in the user's own configuration folder and holds paths free of links, so nothing
// inside a repository can grant trust. A list that cannot be understood trusts nothing, and is
// never overwritten.
package trust

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"planls/internal/model/source"
	"planls/internal/sys/environ"
	"planls/internal/vfs"
)

const formatVersion = 1

// A List is the trusted folders. Trust extends to all that is below a folder.
type List struct {
	Version int      `json:"version"`
	Folders []string `json:"folders"`
}

// Path returns where the list is kept, or "" if the user has no configuration folder.
func Path(env environ.Env) string {
	if dir := env.ConfigDir(); dir != "" {
		return filepath.Join(dir, "trust.json")
	}
	return ""
}

// Read returns the list at path, which is empty if there is none or on an error.
func Read(disk source.FS, path string) (List, error) {
	if path == "" {
		return List{}, nil
	}
	text, err := disk.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return List{}, nil
	} else if err != nil {
		return List{}, err
	}
	var list List
	if err := json.Unmarshal([]byte(text), &list); err != nil {
		return List{}, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if list.Version != formatVersion {
		return List{}, fmt.Errorf("%s has version %d, and this planls reads version %d", path, list.Version, formatVersion)
	}
	return list, nil
}

// Covering returns a listed folder that holds dir, or "" if dir is not trusted.
func (l List) Covering(dir string) string {
	dir = vfs.Real(dir)
	for _, folder := range l.Folders {
		if filepath.IsAbs(folder) && source.Within(dir, filepath.Clean(folder)) {
			return folder
		}
	}
	return ""
}

// Add trusts a folder.
func Add(path, dir string) error {
	dir = vfs.Real(dir)
	return update(path, func(list *List) {
		if !slices.Contains(list.Folders, dir) {
			list.Folders = append(list.Folders, dir)
		}
	})
}

// Remove takes a folder off the list. A listed folder above it still covers it.
func Remove(path, dir string) error {
	dir = vfs.Real(dir)
	return update(path, func(list *List) {
		list.Folders = slices.DeleteFunc(list.Folders, func(folder string) bool { return folder == dir })
	})
}

// update writes a draft and renames it over the list, so that readers need no lock.
func update(path string, edit func(*List)) error {
	if path == "" {
		return errors.New("there is no configuration folder to keep the trust list in: set HOME or XDG_CONFIG_HOME")
	}
	path = vfs.Real(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	writers := flock.New(path + ".lock")
	if err := writers.Lock(); err != nil {
		return err
	}
	defer writers.Close()
	list, err := Read(vfs.NewDisk(vfs.Options{}), path)
	if err != nil {
		return err
	}
	list.Version = formatVersion
	edit(&list)
	slices.Sort(list.Folders)
	draft, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(draft)
	encoder.SetIndent("", "  ")
	if err := errors.Join(encoder.Encode(list), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
