package installed

import (
	"path/filepath"
	"strings"
)

// Caches lists where the user's plugin cache may be, given an environment as os.Environ has it: where
// TF_PLUGIN_CACHE_DIR says, and at its customary place in the home folder.
func Caches(env []string) (dirs []string) {
	for _, pair := range env {
		switch name, value, _ := strings.Cut(pair, "="); {
		case !filepath.IsAbs(value):
		case name == "TF_PLUGIN_CACHE_DIR":
			dirs = append([]string{value}, dirs...)
		case name == "HOME" || name == "USERPROFILE":
			dirs = append(dirs, filepath.Join(value, ".terraform.d", "plugin-cache"))
		}
	}
	return dirs
}
