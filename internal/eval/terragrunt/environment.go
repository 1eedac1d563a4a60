package terragrunt

import (
	"cmp"
	"path/filepath"

	"planls/internal/model/source"
)

// olderNames has the variables that Terragrunt still takes, with a warning, in place of those it has now.
var olderNames = map[string]string{
	"TG_CONFIG":          "TERRAGRUNT_CONFIG",
	"TG_DOWNLOAD_DIR":    "TERRAGRUNT_DOWNLOAD",
	"TG_FEATURE":         "TERRAGRUNT_FEATURE",
	"TG_IAM_ASSUME_ROLE": "TERRAGRUNT_IAM_ROLE",
	"TG_SOURCE":          "TERRAGRUNT_SOURCE",
	"TG_SOURCE_MAP":      "TERRAGRUNT_SOURCE_MAP",
	"TG_TF_PATH":         "TERRAGRUNT_TFPATH",
}

// option returns one of Terragrunt's own variables, by either of its names.
func (w World) option(name string) string { return cmp.Or(w.Env[name], w.Env[olderNames[name]]) }

// checkConfigName stops a plan of the unit's file where Terragrunt is told to read another.
func (f *frame) checkConfigName() {
	if name := f.e.option("TG_CONFIG"); name != "" && source.Resolve(f.dir, name) != f.path {
		f.report.obstruct(source.Range{}, "TG_CONFIG names another file", "Terragrunt would read that, and planls reads only %s.",
			filepath.Base(f.path))
	}
}
