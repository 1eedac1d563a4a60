package backend

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"planls/internal/vfs"
)

// placeArguments lists, for each backend that keeps workspaces apart by their name alone, the arguments that say where.
var placeArguments = map[string][]string{
	"consul":     {"address", "path"},
	"cos":        {"bucket", "prefix", "key"},
	"http":       {"address"},
	"kubernetes": {"host", "config_context", "namespace", "secret_suffix"},
	"oci":        {"namespace", "bucket", "key"},
	"oss":        {"bucket", "prefix", "key"},
	"pg":         {"conn_str", "schema_name"},
}

// Identity returns text that is equal for two settings only if they name the same state, however each
// logs in. It is empty if they do not say enough. Relative paths start at dir.
func (s Settings) Identity(dir, workspace string) string {
	text := func(name string) string {
		value, _ := untyped(s.Values[name]).(string)
		return value
	}
	workspace = cmp.Or(workspace, DefaultWorkspace)
	var parts []string
	switch s.Type {
	case "local":
		parts = []string{vfs.Real(s.LocalPath(dir, workspace))}
	case "s3":
		parts = []string{text("bucket"), text("key")}
		if workspace != DefaultWorkspace && parts[1] != "" {
			parts[1] = path.Join(cmp.Or(text("workspace_key_prefix"), "env:"), workspace, parts[1])
		}
	case "gcs":
		parts = []string{text("bucket"), path.Join(strings.TrimLeft(text("prefix"), "/"), workspace)}
	case "azurerm":
		parts = []string{text("storage_account_name"), text("container_name"), text("key")}
		if workspace != DefaultWorkspace && parts[2] != "" {
			parts[2] += "env:" + workspace
		}
	case "cloud", "remote":
		return ServerIdentity(text("organization"), s.serverWorkspace(workspace))
	default:
		for _, name := range placeArguments[s.Type] {
			if value := text(name); value != "" {
				parts = append(parts, name, value)
			}
		}
		if parts == nil {
			return ""
		}
		parts = append(parts, workspace)
	}
	for _, part := range parts {
		if part == "" {
			return ""
		}
	}
	return fmt.Sprintf("%s %q", s.Type, parts)
}

// ServerIdentity is Identity for a workspace of HCP Terraform or Terraform Enterprise. It leaves out the
// host, which a reader names in its provider block or not at all.
func ServerIdentity(organization, workspace string) string {
	if organization == "" || workspace == "" {
		return ""
	}
	return fmt.Sprintf("server %q %q", organization, workspace)
}

// serverWorkspace returns the server's name for a workspace, or "".
func (s Settings) serverWorkspace(workspace string) string {
	chosen := s.serverWorkspaces()
	if name, _ := chosen["name"].(string); name != "" {
		return name
	}
	if workspace == DefaultWorkspace {
		return ""
	}
	prefix, _ := chosen["prefix"].(string)
	return prefix + workspace
}

func (s Settings) serverWorkspaces() map[string]any {
	value := untyped(s.Values["workspaces"])
	if list, ok := value.([]any); ok && len(list) == 1 {
		value = list[0]
	}
	chosen, _ := value.(map[string]any)
	return chosen
}

// HasWorkspaces reports whether the settings can lead to more than one state.
func (s Settings) HasWorkspaces() bool {
	name, _ := s.serverWorkspaces()["name"].(string)
	return s.Type != "http" && name == ""
}
