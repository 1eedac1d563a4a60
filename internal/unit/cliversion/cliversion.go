// Package cliversion asks the user's CLI which release it is.
package cliversion

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"sync"
	"time"

	"planls/internal/model/dialect"
	"planls/internal/unit/target"
)

// deadline leaves time for a version manager's shim, but not for a download by it.
const deadline = 5 * time.Second

// A key names an executable as it is now, and the settings by which a shim would choose another.
type key struct {
	path, shimDir string
	size          int64
	modified      time.Time
}

type answer struct {
	release dialect.Release
	ok      bool
}

// answers holds a func() answer for each key, for the life of the process. A failure is kept too.
var answers sync.Map

// Confirm returns the target with the release of its CLI, unless a version file has settled that or the CLI
// cannot tell. It runs a program, so the folder must be trusted. Each executable is run once.
func Confirm(t *target.Target) *target.Target {
	if t.Failed() || t.Stack != nil || t.Dialect.Confirmed() || !runsTheCLIOnPath(t) {
		return t
	}
	path, err := t.Env.LookPath(t.Dialect.Command())
	if err != nil {
		return t
	}
	info, err := os.Stat(path)
	if err != nil {
		return t
	}
	once, _ := answers.LoadOrStore(key{path, t.Release.ShimDir, info.Size(), info.ModTime()}, sync.OnceValue(func() answer {
		return ask(t, path)
	}))
	if a := once.(func() answer)(); a.ok {
		return t.WithInstalled(a.release)
	}
	return t
}

// runsTheCLIOnPath is false for a wrapper, which may prompt for credentials and may run a CLI of its own.
func runsTheCLIOnPath(t *target.Target) bool {
	return len(t.Wrapper) == 0 && (t.Driver == nil || t.Driver.CLI == "" || t.Driver.CLI == t.Dialect.Command())
}

// ask has no caller's context, since every root waits for the one answer.
func ask(t *target.Target, path string) answer {
	ctx, cancel := context.WithTimeout(context.Background(), deadline)
	defer cancel()
	env := t.Env.Without(func(name string) bool {
		return strings.HasPrefix(name, "TF_CLI_ARGS") || strings.HasPrefix(name, "TF_LOG")
	})
	env = env.With(map[string]string{"CHECKPOINT_DISABLE": "1", "TFENV_AUTO_INSTALL": "false", "TOFUENV_AUTO_INSTALL": "false"})
	output, err := env.Run(ctx, t.Dir, path, "version", "-json")
	var printed struct {
		Version string `json:"terraform_version"`
	}
	if err != nil || json.Unmarshal([]byte(output), &printed) != nil {
		return answer{}
	}
	release, ok := dialect.ParseRelease(printed.Version)
	return answer{release, ok}
}
