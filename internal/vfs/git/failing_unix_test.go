//go:build unix

package git

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"planls/internal/testing/lab"
)

func TestHeadIsNotTheBaseBecauseGitFailed(t *testing.T) {
	s := newScratch(t, tree{"f": "1"})
	s.commit()
	program, err := s.env.LookPath("git")
	lab.Check(t, err)
	bin := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\n[ \"$3\" = for-each-ref ] && exit 128\nexec %s \"$@\"\n", program)
	lab.Check(t, os.WriteFile(filepath.Join(bin, "git"), []byte(script), 0o700))
	r := Open(s.dir, s.env.With(map[string]string{"PATH": bin}))
	defer r.Close()
	if r.Head().Commit == "" {
		t.Fatal("the script does not run git")
	}
	if base, err := r.Base(""); err == nil {
		t.Errorf("the base is %s, though no branch could be listed", base)
	}
}
