// Package lab gives tests the real CLIs, providers and editors to judge planls by.
//
// The tools are pinned, and installed on first use into the user's cache folder. Whatever runs
// here gets no credentials and reaches only loopback. Any number of test processes may use the
// lab at once: each change to the cache is made under a file lock and published by a rename.
//
// Functions that take a testing.TB end the test on failure. They wrap functions that return an
// error, which serve the commands under tools/.
package lab

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/moby/sys/atomicwriter"
)

// The checkout is found before any test can change the working directory.
var checkout, errCheckout = findCheckout()

// Checkout returns the folder that holds planls's go.mod.
func Checkout() (string, error) { return checkout, errCheckout }

func findCheckout() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", errors.New("the working directory is not inside a checkout of planls")
		}
		dir = parent
	}
}

// The cache is found before any test can change HOME.
var userCache, errUserCache = os.UserCacheDir()

// cachePath names a place in the lab's cache, and makes its parent.
func cachePath(elem ...string) (string, error) {
	if errUserCache != nil {
		return "", errUserCache
	}
	path := filepath.Join(userCache, "planls-test", filepath.Join(elem...))
	return path, os.MkdirAll(filepath.Dir(path), 0o755)
}

// checkoutPath is cachePath for what is built from this checkout, which no other may share.
func checkoutPath(elem ...string) (string, error) {
	if errCheckout != nil {
		return "", errCheckout
	}
	return cachePath("checkout-"+digest(checkout), filepath.Join(elem...))
}

// LinterCache is this checkout's own folder for golangci-lint's results. They hold absolute paths, so in a
// shared folder the linter would look for nolint comments in another checkout, which may have changed or gone.
func LinterCache() (string, error) { return checkoutPath("lint") }

func digest(text string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text)))
}

// exclusively runs change while no other process does so for the same path.
func exclusively(path string, change func() error) error {
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(change(), lock.Unlock())
}

// publish gives path this content in one step. A file that has it already keeps its modification
// time, on which planls keys its cache of provider schemas.
func publish(path string, content []byte, mode os.FileMode) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicwriter.WriteFile(path, content, mode)
}
