package backend

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/model/source"
)

// recordName is the file in the data folder in which `init` records the backend. It holds no state.
const recordName = "terraform.tfstate"

type record struct {
	Version int `json:"version"`
	Backend struct {
		Type   string         `json:"type"`
		Config map[string]any `json:"config"`
		Hash   uint64         `json:"hash"`
	} `json:"backend"`
}

// ReadRecorded reads the record in a data folder.
func ReadRecorded(disk source.FS, dataDir string) (Recorded, error) {
	path := filepath.Join(dataDir, recordName)
	text, err := disk.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && text == "" {
		return Recorded{}, nil
	} else if err != nil {
		return Recorded{}, err
	}
	var r record
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		return Recorded{}, fmt.Errorf("%s is damaged: %w", path, err)
	}
	names := slices.Collect(maps.Keys(r.Backend.Config))
	withoutNulls(r.Backend.Config)
	return Recorded{Settings{r.Backend.Type, r.Backend.Config}, r.Backend.Hash, names}, nil
}

// ReadConfigFile reads a file of the kind that -backend-config takes.
func ReadConfigFile(disk source.FS, path string) (map[string]any, error) {
	text, err := disk.ReadFile(path)
	if err != nil {
		return nil, err
	}
	body, problems := moduleFile{path, text}.parse()
	values, partial := constants(body)
	if problems.HasErrors() || partial {
		return nil, fmt.Errorf("%s is not a list of constant arguments", path)
	}
	return values, nil
}

// Differences lists the arguments among values that the settings lack, or have otherwise.
func (s Settings) Differences(values map[string]any) []string {
	var names []string
	for name, value := range values {
		if !agrees(value, s.Values[name]) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// agrees compares loosely, since the CLI converts what was written to the argument's type.
func agrees(written, recorded any) bool {
	recorded = untyped(recorded)
	switch written := written.(type) {
	case map[string]any:
		if list, ok := recorded.([]any); ok && len(list) == 1 {
			recorded = list[0]
		}
		object, ok := recorded.(map[string]any)
		return ok && len(Settings{Values: object}.Differences(written)) == 0
	case []any:
		list, ok := recorded.([]any)
		return ok && len(list) == len(written) && !slices.ContainsFunc(written, func(w any) bool {
			return !slices.ContainsFunc(list, func(r any) bool { return agrees(w, r) })
		})
	}
	return fmt.Sprint(written) == fmt.Sprint(recorded)
}

// untyped removes the wrapper in which a record keeps an argument that may have any type.
func untyped(value any) any {
	if object, ok := value.(map[string]any); ok && len(object) == 2 && object["type"] != nil && object["value"] != nil {
		return object["value"]
	}
	return value
}

// A Choice is the backend that a plan uses.
type Choice struct {
	Settings
	// Initialised says that `init` has opened this very backend.
	Initialised bool
	// Caveat, if set, says how the choice departs from the saved files. Refused says that the CLI makes no plan for that.
	Caveat  string
	Refused bool
}

// CanOpen reports whether the CLI can open the backend without making anything in it. Most lock and
// write an empty state, or make a table or a workspace, when they are first opened. After the user's
// own `init` there is nothing left for them to make.
func (c Choice) CanOpen() bool {
	return c.Initialised || c.Type == "http" || c.Type == "s3" && c.Values["bucket"] != nil && c.Values["key"] != nil
}

// OnServer reports whether the backend can keep variables, and run plans, on its server.
func (s Settings) OnServer() bool { return s.Type == "cloud" || s.Type == "remote" }

// Choose settles on a backend. What `init` recorded comes before the saved files, as the CLI uses
// it or nothing; extra, which stands for -backend-config, comes before both.
func Choose(declared Declared, recorded Recorded, extra map[string]any) (Choice, error) {
	switch {
	case declared.Broken != nil && (recorded.Type == "" || len(recorded.Differences(extra)) > 0):
		return Choice{}, declared.Broken
	case declared.Type == "" && recorded.Type == "" && len(extra) == 0:
		return Choice{Settings: Settings{Type: "local"}}, nil
	case recorded.Type != "" && len(recorded.Differences(extra)) == 0:
		choice := Choice{Settings: recorded.Settings, Initialised: true}
		choice.Caveat, choice.Refused = recorded.departure(declared, extra)
		return choice, nil
	case declared.Type == "":
		return Choice{}, errors.New("backend_config is set, and the configuration declares no backend")
	case declared.Partial:
		return Choice{}, fmt.Errorf("the %s backend has arguments that are not constants, "+
			"so the folder must be initialised with them first", declared.Type)
	}
	// The record is for another environment, so none of it applies: a leftover bucket or key would
	// name the wrong state.
	values := map[string]any{}
	maps.Copy(values, declared.Values)
	maps.Copy(values, extra)
	return Choice{Settings: Settings{declared.Type, values}}, nil
}

// LocalPath returns the state file of a workspace of the local backend.
func (s Settings) LocalPath(dir, workspace string) string {
	setting := func(name, standard string) string {
		path, _ := s.Values[name].(string)
		if path == "" {
			path = standard
		}
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(dir, path)
	}
	if workspace == DefaultWorkspace {
		return setting("path", "terraform.tfstate")
	}
	return filepath.Join(setting("workspace_dir", "terraform.tfstate.d"), workspace, "terraform.tfstate")
}

// labelArguments are the arguments of any backend that say where its state is, from the outside in.
var labelArguments = []string{
	"organization", "bucket", "storage_account_name", "container_name", "prefix", "key", "path", "schema_name", "secret_suffix",
}

// Label names the state for people, by those arguments that hold no credential.
func (s Settings) Label() string {
	var parts []string
	for _, name := range labelArguments {
		if part, _ := s.Values[name].(string); part != "" {
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return s.Type + " backend"
	}
	return s.Type + " " + strings.Join(parts, "/")
}
