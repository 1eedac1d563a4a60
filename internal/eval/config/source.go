package config

import (
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	tfaddr "github.com/hashicorp/terraform-registry-address"
)

// checkSource returns the error in the address of a module that is not local, or nil if init could try it.
func checkSource(from string, call *Call) *hcl.Diagnostic {
	if _, err := tfaddr.ParseModuleSource(from); err == nil {
		return nil
	}
	first, _, _ := strings.Cut(from, "/")
	isPath := strings.HasPrefix(from, "/") || filepath.IsAbs(from)
	switch {
	case !isPath && !strings.ContainsAny(first, ".:"):
		return errorAt(call.Source.Range(), "Invalid module source address",
			"%q is neither a registry's address nor a URL. A local path starts with ./ or ../.", from)
	case call.Version != nil:
		return errorAt(call.Source.Range(), "Invalid registry module source address", "Only a module from a registry can have a version.")
	default:
		return nil
	}
}
