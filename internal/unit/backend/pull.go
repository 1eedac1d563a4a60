package backend

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"planls/internal/eval/config"
	"planls/internal/model/dialect"
	"planls/internal/sys/environ"
)

// DefaultWorkspace is the workspace that every backend has.
const DefaultWorkspace = "default"

const pullDeadline = 2 * time.Minute

// A Request is all that one fetch depends on. Equal requests (by reflect.DeepEqual) fetch the same.
type Request struct {
	// Dir is the root, in which a wrapper runs and from which relative paths are taken.
	Dir     string
	Dialect dialect.Dialect
	Env     environ.Env
	// Wrapper is a command to put before the CLI's, or nil.
	Wrapper   []string
	Backend   Choice
	Workspace string
	// Sealed, if set, is the text of an encrypted local state, to be read instead of Backend.
	Sealed string
	// Encryption is as in Declared. Vars are the values that it may need, in rising precedence.
	Encryption map[string]string
	Vars       []config.VarArg
}

// Pull returns the state as JSON, or "" if the backend is known to hold none.
func Pull(ctx context.Context, r Request) (string, error) {
	ctx, cancel := r.withDeadline(ctx)
	defer cancel()
	r, err := r.prepared(ctx)
	if err != nil {
		return "", err
	}
	if r.Sealed != "" {
		r.Workspace = DefaultWorkspace
	} else if err := r.findWorkspace(ctx); err != nil {
		return "", err
	}
	out, err := r.run(ctx, "state", "pull")
	if err != nil {
		return "", err
	}
	return stateIn(out)
}

func (r Request) withDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, pullDeadline, fmt.Errorf("%s gave no answer in %v", r.Dialect.Command(), pullDeadline))
}

// prepared returns the request with the root's context in its environment, if its backend may be opened.
func (r Request) prepared(ctx context.Context) (Request, error) {
	if r.Sealed == "" && !r.Backend.CanOpen() {
		return r, fmt.Errorf("the folder is not initialised for these settings of the %s backend: run `%s init`",
			r.Backend.Type, r.Dialect.Command())
	}
	r.Env = anchoredEnv(r.withRootsRelease(ctx), r.Dir)
	return r, nil
}

// furnish writes a root that has only the backend and its encryption, as `init` would leave it.
func (r Request) furnish(private string) error {
	content := map[string]string{}
	maps.Copy(content, r.Encryption)
	if r.Sealed != "" {
		content["terraform.tfstate"] = r.Sealed
	} else {
		var saved record
		saved.Version, saved.Backend.Type, saved.Backend.Config = 3, r.Backend.Type, r.anchoredValues()
		block := map[string]any{"backend": map[string]any{r.Backend.Type: r.written(saved.Backend.Config)}}
		if r.Backend.Type == "cloud" {
			block = map[string]any{"cloud": r.written(saved.Backend.Config)}
		}
		for name, value := range map[string]any{
			"backend.tf.json":                       map[string]any{"terraform": block},
			filepath.Join(".terraform", recordName): saved,
		} {
			text, err := json.Marshal(value)
			if err != nil {
				return err
			}
			content[name] = string(text)
		}
	}
	if err := os.Mkdir(filepath.Join(private, ".terraform"), 0o700); err != nil {
		return err
	}
	for name, text := range content {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("%q is not a valid name", name)
		}
		if err := os.WriteFile(filepath.Join(private, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// anchoredValues makes the paths of credential files absolute, since the CLI runs elsewhere.
func (r Request) anchoredValues() map[string]any {
	var anchor func(value any) any
	anchor = func(value any) any {
		if list, ok := value.([]any); ok {
			list = slices.Clone(list)
			for i := range list {
				list[i] = anchor(list[i])
			}
			return list
		}
		if path, _ := value.(string); path != "" && !filepath.IsAbs(path) {
			if info, err := os.Stat(filepath.Join(r.Dir, path)); err == nil && !info.IsDir() {
				return filepath.Join(r.Dir, path)
			}
		}
		return value
	}
	values := map[string]any{}
	for name, value := range r.Backend.Values {
		kind := name[strings.LastIndexByte(name, '_')+1:]
		if name != "path" && slices.Contains([]string{"credentials", "file", "files", "path", "paths", "bundle"}, kind) {
			value = anchor(value)
		}
		values[name] = value
	}
	return values
}

// written returns a recorded value as a JSON configuration file must spell it.
func (r Request) written(value any) any {
	switch value := untyped(value).(type) {
	case map[string]any:
		object := map[string]any{}
		for name, member := range value {
			object[name] = r.written(member)
		}
		return object
	case []any:
		list := []any{}
		for _, element := range value {
			list = append(list, r.written(element))
		}
		return list
	case string:
		if r.Dialect.IsTofu() { // Terraform takes these strings literally
			return strings.NewReplacer("${", "$${", "%{", "%%{").Replace(value)
		}
		return value
	default:
		return value
	}
}

// run runs the CLI in a private folder that lasts no longer.
func (r Request) run(ctx context.Context, subcommand ...string) (string, error) {
	private, err := r.Env.PrivateFolder("state-")
	if err != nil {
		return "", err
	}
	defer private.Remove()
	if err := r.furnish(private.Path); err != nil {
		return "", err
	}
	argv := slices.Concat(r.Wrapper, []string{r.Dialect.Command(), "-chdir=" + private.Path}, subcommand, []string{"-no-color"})
	for _, v := range r.Vars {
		if v.File != "" {
			argv = append(argv, "-var-file="+v.File)
		} else if r.declares("var." + v.Name) {
			argv = append(argv, "-var="+v.Name+"="+v.Value)
		}
	}
	env := CLIEnv(r.Env, r.Workspace).Without(func(name string) bool { return name == "TF_DATA_DIR" })
	out, err := env.Run(ctx, r.Dir, argv[0], argv[1:]...)
	if err != nil {
		return "", errors.New(Discreet(err.Error(), r.Backend.Settings, r.Env))
	}
	return out, nil
}

// CLIEnv returns the variables under which planls runs the user's CLI. A log could hold the state,
// and extra arguments are meant for the user's own commands.
func CLIEnv(env environ.Env, workspace string) environ.Env {
	return env.Without(func(name string) bool {
		return strings.HasPrefix(name, "TF_LOG") || strings.HasPrefix(name, "TF_CLI_ARGS")
	}).With(map[string]string{"TF_WORKSPACE": workspace, "TF_INPUT": "0", "TF_IN_AUTOMATION": "1", "CHECKPOINT_DISABLE": "1"})
}

func (r Request) declares(name string) bool {
	for file := range r.Encryption {
		if strings.HasPrefix(file, name+"+") {
			return true
		}
	}
	return false
}

// stateIn finds the state among the warnings that the CLI, or a wrapper, prints around it.
func stateIn(out string) (string, error) {
	for rest := out; rest != ""; _, rest, _ = strings.Cut(rest, "\n") {
		var state json.RawMessage
		if rest[0] == '{' && json.NewDecoder(strings.NewReader(rest)).Decode(&state) == nil {
			return string(state), nil
		}
	}
	if text := strings.TrimSpace(out); text == "" || strings.HasPrefix(text, "Warning: ") && !strings.Contains(text, "\n{") {
		return "", nil
	}
	return "", errors.New("`state pull` printed something that is not a state")
}
