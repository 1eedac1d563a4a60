package backend

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"planls/internal/sys/environ"
)

// A fetch runs in a private folder. This file gives it what it would have had in the root.

// pathVariable matches the names of variables that hold paths, such as AWS_SHARED_CREDENTIALS_FILE.
var pathVariable = regexp.MustCompile(`(FILE|PATHS?|DIR|CONFIG|CREDENTIALS|BUNDLE|CERT|PGSSLKEY|CLIENT_KEY|JSON)$`)

// anchoredEnv makes the relative paths in the environment absolute, where the root has such a file.
func anchoredEnv(env environ.Env, dir string) environ.Env {
	anchored := map[string]string{}
	for name, value := range env.Prefixed("") {
		// PATH's relative entries are never followed, and a variable of the configuration is not known to be a path.
		if !pathVariable.MatchString(name) || strings.EqualFold(name, "PATH") || strings.HasPrefix(name, "TF_VAR_") {
			continue
		}
		paths := filepath.SplitList(value)
		for i, path := range paths {
			if path == "" || filepath.IsAbs(path) {
				continue
			}
			if _, err := os.Stat(filepath.Join(dir, path)); err == nil {
				paths[i] = filepath.Join(dir, path)
				anchored[name] = strings.Join(paths, string(filepath.ListSeparator))
			}
		}
	}
	return env.With(anchored)
}

// versionManagers lists, for each CLI, the managers that choose its release by the folder that -chdir names,
// and the variable that overrules them. Others go by the working folder, which is still the root.
var versionManagers = map[string]struct {
	programs []string
	variable string
}{
	"terraform": {[]string{"tfenv", "tenv"}, "TFENV_TERRAFORM_VERSION"},
	"tofu":      {[]string{"tofuenv", "tenv"}, "TOFUENV_TOFU_VERSION"},
}

// withRootsRelease returns the environment in which such a manager runs the release that it would in the root.
func (r Request) withRootsRelease(ctx context.Context) environ.Env {
	cli := r.Dialect.Command()
	managers := versionManagers[cli]
	installed := slices.ContainsFunc(managers.programs, func(program string) bool {
		_, err := r.Env.LookPath(program)
		return err == nil
	})
	if !installed {
		return r.Env
	}
	out, _ := CLIEnv(r.Env, DefaultWorkspace).Run(ctx, r.Dir, cli, "version", "-json") // The fetch reports a failure.
	var answer struct {
		Version string `json:"terraform_version"`
	}
	if text, _ := stateIn(out); json.Unmarshal([]byte(text), &answer) != nil || answer.Version == "" {
		return r.Env
	}
	return r.Env.With(map[string]string{managers.variable: answer.Version})
}
