package engine

import (
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/source"
)

// dryProvisioners checks provisioners as the CLI's validation does. No plan has values for their arguments.
func (r *run) dryProvisioners(decl *config.Resource) {
	if len(decl.Provisioning) == 0 && len(decl.Provisioners) == 0 {
		return
	}
	r.dry(addr.Key{}, r.node.home, func(v *eval) {
		values := map[*config.Expr]cty.Value{}
		for _, expr := range decl.Provisioning {
			if value, ok := v.value(expr, v.scope(expr.Refs)); ok {
				values[expr] = value
			}
		}
		for _, p := range decl.Provisioners {
			v.checkProvisioner(p, values)
		}
	})
}

// checkProvisioner is given the values of those arguments that have one.
func (v *eval) checkProvisioner(p config.Provisioner, values map[*config.Expr]cty.Value) {
	if p.IsPlugin && !v.mayHavePlugin(p.Type) {
		v.fail(p.Header, "Unknown provisioner", "%q is not built in, and no plugin for it is installed.", p.Type)
	}
	given, undecided := 0, false
	for _, argument := range p.Arguments {
		value, ok := values[argument.Expr]
		if !ok {
			undecided = true
			continue
		}
		plain, _ := value.UnmarkDeep()
		if _, err := convert.Convert(plain, argument.Type); err != nil {
			v.fail(argument.Range(), "Incorrect attribute value type", "%s must be a %s.", argument.Name, argument.Type.FriendlyName())
		}
		if slices.Contains(p.OneOf, argument.Name) && !plain.IsNull() { // for the CLI, what is not known yet counts as set
			d, _ := digestOf(value)
			given, undecided = given+1, undecided || len(d.gaps) > 0
		}
	}
	if p.OneOf != nil && given != 1 && !undecided {
		v.fail(p.Header, "Invalid provisioner block", "A %s provisioner needs exactly one of: %s.", p.Type, strings.Join(p.OneOf, ", "))
	}
}

// mayHavePlugin looks for a provisioner wherever some CLI would. Those look beside their own executable, so all of PATH counts.
func (v *eval) mayHavePlugin(name string) bool {
	env := func(name string) string { return v.recordRead(readRequest{kind: readEnv, path: name}).text }
	files, o := recordingFS{v}, v.Config.Options
	settings := []string{env("TF_CLI_CONFIG_FILE"), filepath.Join(v.Home, ".terraformrc"), filepath.Join(v.Home, ".tofurc")}
	plugins := []string{
		filepath.Join(o.Dir, "terraform.d"), filepath.Join(v.Home, ".terraform.d"),
		filepath.Join(env("APPDATA"), "terraform.d"), filepath.Join(env("XDG_DATA_HOME"), "opentofu"),
	}
	folders := append(filepath.SplitList(env("PATH")), o.Dir)
	for _, dir := range plugins {
		folders = append(folders, filepath.Join(dir, "plugins"), filepath.Join(dir, "plugins", runtime.GOOS+"_"+runtime.GOARCH))
	}
	isPlugin := func(entry source.Entry) bool { return strings.HasPrefix(entry.Name, "terraform-provisioner-"+name) }
	for _, dir := range folders {
		entries, err := files.ReadDir(source.Resolve(o.Dir, dir))
		if _, refused := errors.AsType[source.Refusal](err); refused || slices.ContainsFunc(entries, isPlugin) {
			return true
		}
	}
	for _, path := range settings {
		if text, _ := files.ReadFile(source.Resolve(o.Dir, path)); strings.Contains(text, "provisioners") {
			return true
		}
	}
	_, err := files.Stat(filepath.Join(o.DataDir, "plugin_path")) // which `init -plugin-dir` leaves
	return err == nil
}
