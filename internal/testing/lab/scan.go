package lab

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclparse"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/dialect"
)

// needs is what a folder wants from `init`. The scan that finds it shares no code with planls's
// own loader, which is under test, and takes what it can from files that do not parse.
type needs struct {
	sources      map[string]bool // "hashicorp/aws"
	modules      []moduleRecord
	remoteModule bool
}

type moduleRecord struct{ Key, Source, Dir string }

// A folder is what the files of one module mention.
type folder struct {
	declared map[string]string // a provider's local name to its source
	used     []string          // local names
	calls    map[string]string // a module's name to its source, where that is a constant
}

var stateProvider = regexp.MustCompile(`provider\[\\"([^\\"]+)\\"\]`)

func scan(d dialect.Dialect, root string) (*needs, error) {
	folders := map[string]*folder{}
	if err := readFolders(d, root, ".", folders); err != nil {
		return nil, err
	}
	n := &needs{sources: map[string]bool{}}
	n.addModule(func(dir string) *folder {
		if folders[dir] == nil && !filepath.IsLocal(dir) {
			_ = readFolders(d, root, dir, folders) // a case may call a module that is not there
		}
		return folders[dir]
	}, moduleRecord{Dir: "."}, nil)
	for _, f := range folders {
		for _, name := range f.used {
			if source, ok := f.declared[name]; ok {
				n.addProvider(source)
			} else {
				n.addProvider(name)
			}
		}
	}
	if state, err := os.ReadFile(filepath.Join(root, "terraform.tfstate")); err == nil {
		for _, match := range stateProvider.FindAllSubmatch(state, -1) {
			n.addProvider(string(match[1]))
		}
	}
	return n, nil
}

// readFolders reads those at and below top that are not known yet. They are named from the root.
func readFolders(d dialect.Dialect, root, top string, folders map[string]*folder) error {
	known := maps.Clone(folders)
	// WalkDir's order has main.tofu after main.tf, and an override after most of what it overrides.
	return fs.WalkDir(os.DirFS(filepath.Join(root, top)), ".", func(name string, entry fs.DirEntry, err error) error {
		dir := path.Join(top, path.Dir(name))
		switch ext := path.Ext(strings.TrimSuffix(name, ".json")); {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !entry.IsDir() && known[dir] == nil && (ext == ".tf" || ext == ".tofu" && d.IsTofu()):
			if folders[dir] == nil {
				folders[dir] = &folder{declared: map[string]string{}, calls: map[string]string{}}
			}
			folders[dir].read(filepath.Join(root, top, name))
		}
		return nil
	})
}

func (n *needs) addProvider(source string) {
	parts := strings.Split("hashicorp/"+strings.ToLower(source), "/")
	n.sources[strings.Join(parts[len(parts)-2:], "/")] = true
}

func (n *needs) providers() []string { return slices.Sorted(maps.Keys(n.sources)) }

func (n *needs) addModule(find func(dir string) *folder, module moduleRecord, callers []string) {
	n.modules = append(n.modules, module)
	f := find(module.Dir)
	if f == nil || slices.Contains(callers, module.Dir) {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(f.calls)) {
		source := f.calls[name]
		if !strings.HasPrefix(source, "./") && !strings.HasPrefix(source, "../") {
			n.remoteModule = true
			continue
		}
		if source = path.Clean(source); !strings.HasPrefix(source, "../") {
			source = "./" + source
		}
		key := strings.TrimPrefix(module.Key+"."+name, ".")
		n.addModule(find, moduleRecord{key, source, path.Join(module.Dir, source)}, append(callers, module.Dir))
	}
}

func (f *folder) read(filename string) {
	parse := hclparse.NewParser().ParseHCLFile
	if strings.HasSuffix(filename, ".json") {
		parse = hclparse.NewParser().ParseJSONFile
	}
	file, _ := parse(filename)
	if file == nil {
		return
	}
	for _, terraform := range blocks(file.Body, "terraform") {
		for _, required := range blocks(terraform.Body, "required_providers") {
			entries, _ := required.Body.JustAttributes()
			for name, entry := range entries {
				f.declare(name, entry.Expr)
			}
		}
	}
	users := slices.Concat(blocks(file.Body, "provider", "name"), blocks(file.Body, "resource", "type", "name"),
		blocks(file.Body, "data", "type", "name"), blocks(file.Body, "ephemeral", "type", "name"))
	for _, check := range blocks(file.Body, "check", "name") {
		users = append(users, blocks(check.Body, "data", "type", "name")...)
	}
	for _, block := range users {
		name, _, _ := strings.Cut(block.Labels[0], "_")
		f.used = append(f.used, name)
	}
	for _, call := range blocks(file.Body, "module", "name") {
		content, _, _ := call.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "source"}}})
		if attr := content.Attributes["source"]; attr != nil && constant(attr.Expr) != "" {
			f.calls[call.Labels[0]] = constant(attr.Expr)
		}
	}
}

func (f *folder) declare(name string, requirement hcl.Expression) {
	f.used = append(f.used, name)
	pairs, _ := hcl.ExprMap(requirement)
	for _, pair := range pairs {
		if constant(pair.Key) == "source" {
			f.declared[name] = constant(pair.Value)
		}
	}
}

func blocks(body hcl.Body, kind string, labels ...string) hcl.Blocks {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: kind, LabelNames: labels}}})
	return content.Blocks
}

func constant(expr hcl.Expression) string {
	value, problems := expr.Value(nil)
	if problems.HasErrors() || value.Type() != cty.String || !value.IsKnown() || value.IsNull() {
		return ""
	}
	return value.AsString()
}
