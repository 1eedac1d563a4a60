package vfs

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"planls/internal/model/source"
)

// coarsestClock is the longest tick of a file system's times. A file that was read within one tick
// of being written may be written again and keep its time.
const coarsestClock = 2 * time.Second

// maxStamped bounds the walk for one stamp, since a half-typed path may well be "/".
const maxStamped = 100_000

// A version identifies a file's content without reading it. The zero version matches nothing.
type version struct {
	info fs.FileInfo
	seen time.Time
}

func (v version) matches(now fs.FileInfo) bool {
	return v.info != nil && v.seen.Sub(v.info.ModTime()) > coarsestClock && os.SameFile(v.info, now) &&
		v.info.Size() == now.Size() && v.info.Mode() == now.Mode() && v.info.ModTime().Equal(now.ModTime())
}

// look answers from the disk. It takes a file's text from old, if given, while that is still good.
func (d *Disk) look(q question, old *answer) *answer {
	a := &answer{route: d.follow(q.path)}
	var err error
	switch {
	case !d.allows(a.real):
		err = ErrOutside
	case q.op == readFile:
		err = d.read(a, old)
	case q.op == readDir:
		err = d.list(a)
	case q.op == stat:
		a.kind, err = kindAt(q.path)
	default:
		a.text = d.stamp(&a.route)
	}
	if err != nil {
		a.err = pathError(q.path, err)
	}
	return a
}

// pathError names the path as the caller did, not as its links resolve.
func pathError(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	if errors.Is(err, syscall.ENOTDIR) {
		err = syscall.ENOENT
	}
	return &fs.PathError{Op: "open", Path: path, Err: err}
}

func (d *Disk) read(a, old *answer) error {
	seen := time.Now()
	info, err := os.Stat(a.real)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("is a directory")
	case !info.Mode().IsRegular():
		return source.Refusal("is not a regular file, and planls limits itself to those")
	case old != nil && old.version.matches(info):
		a.text, a.version = old.text, old.version
		return nil
	}
	if info.Size() > d.opts.Limit {
		return d.tooLarge()
	}
	text, err := readUpTo(a.real, info.Size(), d.opts.Limit+1)
	switch {
	case err != nil:
		if d.opts.Retry != nil && !errors.Is(err, fs.ErrPermission) {
			d.opts.Retry()
		}
		return err
	case int64(len(text)) > d.opts.Limit:
		return d.tooLarge()
	}
	a.text, a.version = text, version{info, seen}
	return nil
}

func (d *Disk) tooLarge() error {
	return source.Refusal(fmt.Sprintf("is larger than the limit of %d bytes", d.opts.Limit))
}

// openToRead sets O_NONBLOCK, without which a pipe that has just taken the file's place would block forever.
func openToRead(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func readUpTo(path string, expected, most int64) (string, error) {
	file, err := openToRead(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	var text strings.Builder
	text.Grow(int(expected))
	_, err = io.Copy(&text, io.LimitReader(file, most))
	return text.String(), err
}

// ModTime returns when the file was last written, as of the text that ReadFile returns. It is zero
// if the file cannot be read.
func (d *Disk) ModTime(path string) time.Time {
	if info := d.ask(question{readFile, path}).version.info; info != nil {
		return info.ModTime()
	}
	return time.Time{}
}

func (d *Disk) list(a *answer) error {
	if info, err := os.Stat(a.real); err != nil {
		return err
	} else if !info.IsDir() {
		return errors.New("is not a directory")
	}
	entries, err := d.open(&a.route, a.real)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		kind := kindOf(entry.Type())
		if kind == source.Special { // perhaps a link
			path := filepath.Join(a.real, entry.Name())
			a.include(d.follow(path))
			kind, _ = kindAt(path)
		}
		a.entries = append(a.entries, source.Entry{Name: entry.Name(), Kind: kind})
	}
	return nil
}

func (d *Disk) open(r *route, dir string) ([]os.DirEntry, error) {
	d.watch(r, dir)
	r.listed = append(r.listed, dir)
	return os.ReadDir(dir)
}

func kindAt(path string) (source.Kind, error) {
	info, err := os.Stat(path)
	if err != nil {
		return source.Special, err
	}
	return kindOf(info.Mode()), nil
}

func kindOf(mode fs.FileMode) source.Kind {
	switch {
	case mode.IsRegular():
		return source.Regular
	case mode.IsDir():
		return source.Folder
	default:
		return source.Special
	}
}

// stamp hashes the name, size, mode and time of everything at or below r.real.
func (d *Disk) stamp(r *route) string {
	var (
		sum     = sha256.New()
		entered = map[string]bool{}
		budget  = maxStamped
		visit   func(path string)
	)
	visit = func(path string) {
		budget--
		info, err := os.Stat(path)
		if err != nil || !d.allows(path) {
			return
		}
		if !info.IsDir() {
			_, _ = fmt.Fprintln(sum, info.Size(), uint32(info.Mode()), info.ModTime().UnixNano())
			return
		}
		if entered[path] {
			return
		}
		entered[path] = true
		entries, err := d.open(r, path)
		_, _ = fmt.Fprintln(sum, len(entries), err)
		for _, entry := range entries {
			if budget < 0 {
				return
			}
			child := filepath.Join(path, entry.Name())
			if entry.Type()&fs.ModeSymlink != 0 {
				link := d.follow(child)
				r.include(link)
				child = link.real
			}
			_, _ = fmt.Fprintf(sum, "%q %q", entry.Name(), child)
			visit(child)
		}
	}
	visit(r.real)
	if budget < 0 {
		// Part of the folder went unseen, so every look must count as a change.
		return time.Now().String()
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}
