package backend

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Workspaces returns the names of those that the backend has.
func Workspaces(ctx context.Context, r Request) ([]string, error) {
	ctx, cancel := r.withDeadline(ctx)
	defer cancel()
	r, err := r.prepared(ctx)
	if err != nil {
		return nil, err
	}
	names, err := r.listWorkspaces(ctx)
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), err
}

// findWorkspace makes sure that the workspace exists, since asking for its state would create it.
func (r Request) findWorkspace(ctx context.Context) error {
	name, listed := r.Workspace, r.Workspace
	if only := r.onlyWorkspace(); only != "" {
		// A backend with one named workspace lists none, but one with a prefix lists the rest of each name.
		letters := []rune(only)
		prefix := string(letters[:max(1, len(letters)-1)])
		name, listed = only, strings.TrimPrefix(only, prefix)
		r.Backend.Values = maps.Clone(r.Backend.Values)
		r.Backend.Values["workspaces"] = map[string]any{"prefix": prefix}
	} else if r.Workspace == DefaultWorkspace {
		return nil
	}
	names, err := r.listWorkspaces(ctx)
	if err == nil && !slices.Contains(names, listed) {
		err = fmt.Errorf("the %s backend has no workspace %q", r.Backend.Type, name)
	}
	return err
}

// listWorkspaces skips the lines of prose that a wrapper or a warning may add, since a name has no space.
// A workspace that is named just as a remote backend's prefix is listed as "".
func (r Request) listWorkspaces(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "workspace", "list")
	names := []string{}
	for line := range strings.Lines(out) {
		isListed := strings.HasPrefix(line, "* ") || strings.HasPrefix(line, "  ")
		if words := strings.Fields(strings.TrimPrefix(line, "*")); isListed && len(words) <= 1 {
			names = append(names, strings.Join(words, ""))
		}
	}
	return names, err
}

// onlyWorkspace returns the name on the server of a remote backend's default workspace, or "".
func (r Request) onlyWorkspace() string {
	if r.Backend.Type != "remote" || r.Workspace != DefaultWorkspace {
		return ""
	}
	settings := r.Backend.Values["workspaces"]
	if list, ok := settings.([]any); ok && len(list) == 1 {
		settings = list[0]
	}
	workspaces, _ := settings.(map[string]any)
	name, _ := workspaces["name"].(string)
	return name
}
