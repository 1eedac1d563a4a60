package source

// FS is the files that a plan is made from: the disk, with unsaved buffers over it.
//
// Paths are absolute and clean, and symbolic links are followed. A missing file gives an error that
// wraps fs.ErrNotExist. Methods are safe for concurrent use. Every plan asks again for all that it
// depends on and compares the answers, so an implementation must answer a repeated question from
// memory, and with the same string.
type FS interface {
	// ReadFile returns the exact bytes of a regular file.
	ReadFile(path string) (string, error)
	// ReadDir lists a folder in name order.
	ReadDir(path string) ([]Entry, error)
	// Stat says what is at path.
	Stat(path string) (Kind, error)
	// Stamp returns text that changes whenever the file, or anything below the folder, changes on
	// disk. It ignores buffers: it stands for what a provider reads by itself.
	Stamp(path string) string
}

// A Refusal is the error of an FS that declines to look where the CLI would. It says nothing of what
// is there, so it must not pass for a missing file. Its text follows a path, and holds none.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// A Kind is a kind of directory entry, after following links.
type Kind int

// The kinds.
const (
	Regular Kind = iota
	Folder
	Special // a device, a pipe, a socket or a dangling link
)

// An Entry is one name in a folder.
type Entry struct {
	Name string
	Kind Kind
}
