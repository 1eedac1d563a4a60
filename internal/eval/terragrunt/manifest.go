package terragrunt

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"path/filepath"
	"strings"

	"planls/internal/model/source"
)

// Terragrunt writes a manifest into each folder of a copy: a gob stream that lists what it has put there, by absolute path.
// It deletes those files before it copies again. An archive of the folder holds the manifest, so its bytes count too.

func isManifestName(name string) bool {
	return name == sourceManifest || name == unitManifest || name == stackManifest
}

// listed reports whether the manifest beside a file on disk says that Terragrunt copied it there.
func (t *tree) listed(path, manifest string) bool {
	text, _ := t.FS.ReadFile(filepath.Join(filepath.Dir(path), manifest)) // without one, nothing is listed
	if !strings.Contains(text, path) {
		return false
	}
	decoder := gob.NewDecoder(strings.NewReader(text))
	for {
		var entry struct {
			Path  string
			IsDir bool
		}
		if decoder.Decode(&entry) != nil {
			return false
		}
		if entry.Path == path && !entry.IsDir {
			return true
		}
	}
}

// entryType is the message that declares the entries as type 64. Package gob cannot write it, since it numbers types
// in the order in which the process has met them.
const entryType = "\x7f\x03\x01\x01\x11fileManifestEntry\x01\xff\x80\x00\x01\x02\x01\x04Path\x01\x0c\x00\x01\x05IsDir\x01\x02\x00\x00\x00"

// manifestOf returns the text of the manifest of a folder into which some entries are copied.
func manifestOf(dir string, entries []source.Entry) string {
	if len(entries) == 0 {
		return ""
	}
	stream := counted(entryType)
	for _, entry := range entries {
		message := "\xff\x80\x01" + counted(filepath.Join(dir, entry.Name))
		if entry.Kind == source.Folder {
			message += "\x01\x01"
		}
		stream += counted(message + "\x00")
	}
	return stream
}

// counted puts a text's length before it, as gob does.
func counted(text string) string {
	length := bytes.TrimLeft(binary.BigEndian.AppendUint64(nil, uint64(len(text))), "\x00")
	if len(text) >= 0x80 {
		length = append([]byte{byte(-len(length))}, length...)
	}
	return string(length) + text
}
