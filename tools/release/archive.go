package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// shipped are the parts of the checkout that go beside the program: the manual, and all that it links to.
var shipped = []string{
	"LICENSE", "README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs", "examples", ":!*.go",
	"editors/nvim/doc/planls.txt", "editors/vscode/src/protocol.ts",
}

// A member is one file of an archive.
type member struct {
	name    string
	mode    fs.FileMode
	content []byte
}

// writeArchive packs a build in its system's usual format, in one folder, and returns the file's name.
func writeArchive(ctx context.Context, checkout string, b build, out string) (string, error) {
	folder := fmt.Sprintf("planls_%s_%s_%s", b.version, b.os, b.arch)
	// Only what git tracks, so that nothing left in examples/ by a real apply can be published.
	tracked, err := output(ctx, checkout, nil, "git", append([]string{"ls-files", "-z", "--"}, shipped...)...)
	if err != nil {
		return "", err
	}
	var members []member
	add := func(name, file string, mode fs.FileMode) {
		content, readErr := os.ReadFile(file)
		members, err = append(members, member{path.Join(folder, name), mode, content}), errors.Join(err, readErr)
	}
	add(filepath.Base(b.program), b.program, 0o755)
	add(filepath.Base(b.notices), b.notices, 0o644)
	for name := range strings.SplitSeq(strings.TrimSuffix(tracked, "\x00"), "\x00") {
		add(name, filepath.Join(checkout, name), 0o644)
	}
	if err != nil {
		return "", err
	}

	name, pack := folder+".tar.gz", packTar
	if b.os == "windows" {
		name, pack = folder+".zip", packZip
	}
	var archive bytes.Buffer
	if err := pack(&archive, members, b.committed); err != nil {
		return "", err
	}
	return name, os.WriteFile(filepath.Join(out, name), archive.Bytes(), 0o644)
}

func packTar(w io.Writer, members []member, modified time.Time) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, m := range members {
		header := &tar.Header{Name: m.name, Mode: int64(m.mode), Size: int64(len(m.content)), ModTime: modified}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(m.content); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func packZip(w io.Writer, members []member, modified time.Time) error {
	archive := zip.NewWriter(w)
	for _, m := range members {
		header := &zip.FileHeader{Name: m.name, Method: zip.Deflate, Modified: modified}
		header.SetMode(m.mode)
		file, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := file.Write(m.content); err != nil {
			return err
		}
	}
	return archive.Close()
}
