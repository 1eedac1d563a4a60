package repositories

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"planls/internal/model/dialect"
)

// A Repository is a generated one, as it is applied, with the edits that follow.
type Repository struct {
	Dialect dialect.Dialect
	// Units has each after those that it reads.
	Units []Unit
	// Files are named by slash-separated paths.
	Files map[string]string
	Edits []Edit
}

// An Edit replaces the first occurrence of a text in a file.
type Edit struct{ File, Old, New string }

// Edited returns the files after the edits.
func (r *Repository) Edited() map[string]string {
	files := maps.Clone(r.Files)
	for _, e := range r.Edits {
		files[e.File] = strings.Replace(files[e.File], e.Old, e.New, 1)
	}
	return files
}

// A kind is a type of resource, with an argument that forces a replacement and one that does not.
type kind struct{ name, forcing, soft string }

var kinds = []kind{
	{"terraform_data", "triggers_replace", "input"},
	{"framework_thing", "name", "text"},
	{"legacy_thing", "name", "text"},
}

const (
	serviceFile = "modules/service/main.tf"
	partFile    = "modules/part/main.tf"
)

// A root is a folder with a unit for each of its environments, or with one.
type root struct {
	dir          string
	environments []string
	upstream     *root
}

func (r *root) main() string { return r.dir + "/main.tf" }

// varFiles has one for each unit.
func (r *root) varFiles() (names []string) {
	for _, environment := range r.environments {
		names = append(names, r.dir+"/"+environment+".tfvars")
	}
	if names == nil {
		return []string{r.dir + "/terraform.tfvars"}
	}
	return names
}

type generator struct {
	*rand.Rand
	*Repository
	roots []*root
	// kinds are those that this repository uses.
	kinds []kind
	// now is the files after the edits so far.
	now map[string]string
}

// Generate returns the repository of a seed. It has a chain of three roots, each of which reads the
// outputs of the one before, and perhaps a fourth. They call one module, which calls another.
func Generate(seed uint64) *Repository {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), Repository: &Repository{Files: map[string]string{}}}
	if seed%4 == 3 {
		g.Dialect = dialect.OpenTofu
	}
	g.kinds = []kind{kinds[0], pick(g, kinds...)}
	var upstream *root
	for _, dir := range []string{"live/net", "live/data", "live/app"} {
		upstream = g.addRoot(dir, upstream)
	}
	if g.oneIn(2) {
		g.addRoot("edge/app", pick(g, nil, g.roots[0], g.roots[2]))
	}
	g.Files[serviceFile], g.Files[partFile] = g.service(), g.part()
	g.now = maps.Clone(g.Files)
	for wanted := 1 + g.IntN(3); wanted > 0; {
		if pick(g, edits...)(g) {
			wanted--
		}
	}
	return g.Repository
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) addRoot(dir string, upstream *root) *root {
	r := &root{dir: dir, upstream: upstream}
	g.roots = append(g.roots, r)
	if g.oneIn(3) {
		r.environments = []string{"dev", "prod"}
	}
	if g.Dialect.IsTofu() {
		g.Files[dir+"/dialect.tofu"] = "# The name of this file says which CLI plans the folder.\n"
	}
	members := g.members()
	for i, file := range r.varFiles() {
		u := Unit{Dir: dir}
		if r.environments != nil {
			u.Environment = r.environments[i]
			const block = "environment %[1]q {\n  var_files = [\"%[1]s.tfvars\"]\n  workspace = %[1]q\n}\n"
			g.Files[dir+"/.planls.hcl"] += fmt.Sprintf(block, u.Environment)
		}
		if upstream != nil {
			read := Unit{Dir: upstream.dir}
			if upstream.environments != nil {
				read.Environment = cmp.Or(u.Environment, "prod")
			}
			u.Reads = []string{read.ID()}
		}
		if g.oneIn(3) {
			members = g.members()
		}
		label := strings.NewReplacer("/", "-", "@", "-").Replace(u.ID())
		g.Files[file] = fmt.Sprintf("label    = %q\nmembers  = %s\npassword = \"%s%d\"\n", label, members, Password, len(g.Units))
		g.Units = append(g.Units, u)
	}
	g.Files[r.main()] = g.rootModule(r)
	return r
}

// Password starts the value of every sensitive variable.
const Password = "hush-hush-"

func (g *generator) members() string {
	names := []string{`"ada"`, `"bo"`, `"cy"`, `"di"`, `"ed"`}
	first := g.IntN(2)
	return "[" + strings.Join(names[first:first+3+g.IntN(2)], ", ") + "]"
}

// resource returns a block of any kind, and its address. Its repetition may be empty.
func (g *generator) resource(name, repetition, forcing, soft string) (block, address string) {
	k := pick(g, g.kinds...)
	if repetition != "" {
		repetition = "  " + repetition + "\n\n"
	}
	const form = "\nresource %q %q {\n%s  %s = %s\n  %s = %s\n}\n"
	return fmt.Sprintf(form, k.name, name, repetition, k.forcing, forcing, k.soft, soft), k.name + "." + name
}

// header declares the repository's provider, if it has one, and some variables.
func (g *generator) header(variables ...string) string {
	var text strings.Builder
	if provider, _, _ := strings.Cut(g.kinds[1].name, "_"); provider != "terraform" {
		fmt.Fprintf(&text, "terraform {\n  required_providers {\n    %[1]s = { source = \"planls/%[1]s\" }\n  }\n}\n\n", provider)
	}
	for _, name := range variables {
		fmt.Fprintf(&text, "variable %q {}\n", name)
	}
	return text.String()
}

func output(name, value string) string {
	return fmt.Sprintf("\noutput %q {\n  value = %s\n}\n", name, value)
}

func (g *generator) part() string {
	disk, address := g.resource("disk", "", `"disk-${var.owner}"`, `"plain"`)
	return g.header("owner") + disk + output("id", address+".id")
}

func (g *generator) service() string {
	const element = "var.members[count.index]"
	forcing, soft := `"${var.label}-${`+element+`}"`, "local.tier"
	if g.oneIn(4) { // a shift then only updates
		forcing, soft = `"member"`, element
	}
	member, members := g.resource("member", "count = length(var.members)", forcing, soft)
	zone, _ := g.resource("zone", "for_each = toset(local.zones)", `"${var.label}-${each.key}"`, `"plain"`)
	core, address := g.resource("core", "", pick(g, `"${var.label}-v1"`, `"core-v1"`, `"${local.tier}-v1"`), "var.link")
	return g.header("label", "members", "link") +
		"\nlocals {\n  tier  = \"small\"\n  zones = [\"east\", \"west\"]\n}\n" + member + zone + core +
		fmt.Sprintf("\nmodule \"part\" {\n  source = \"../part\"\n  owner  = %s\n}\n", pick(g, address+".id", "var.label")) +
		output("id", pick(g, address+".id", "module.part.id")) +
		output("ids", "[for m in "+members+" : m.id]")
}

// remoteState reads the upstream's state, in either way that a workspace can be named.
func (g *generator) remoteState(r *root) string {
	dir := "../../" + r.upstream.dir
	workspace, inPath := "terraform.workspace", "${terraform.workspace}"
	if r.environments == nil {
		workspace, inPath = `"prod"`, "prod"
	}
	body := fmt.Sprintf("config  = { path = \"%s/terraform.tfstate\" }", dir)
	if r.upstream.environments != nil {
		body = pick(g,
			fmt.Sprintf("config  = { path = \"%s/terraform.tfstate.d/%s/terraform.tfstate\" }", dir, inPath),
			fmt.Sprintf("config  = { workspace_dir = \"%s/terraform.tfstate.d\" }\n\n  workspace = %s", dir, workspace))
	}
	return "\ndata \"terraform_remote_state\" \"up\" {\n  backend = \"local\"\n  " + body + "\n}\n"
}

func (g *generator) rootModule(r *root) string {
	text := g.header("label", "members") + "variable \"password\" { sensitive = true }\n"
	plain, hidden, members := []string{"var.label"}, []string{"var.password"}, "var.members"
	if r.upstream != nil {
		outputs := "data.terraform_remote_state.up.outputs"
		if text += g.remoteState(r); g.oneIn(3) {
			text += "\nlocals {\n  up = " + outputs + "\n}\n"
			outputs = "local.up"
		}
		plain, hidden = nil, append(hidden, outputs+".password")
		for _, name := range []string{"label", "id", "relay", "bundle.label", "bundle.ids[0]"} {
			plain = append(plain, outputs+"."+name)
		}
		members = pick(g, members, members, outputs+".members")
	}
	calls := []string{"service"}
	if g.oneIn(5) {
		calls = append(calls, "standby")
	}
	for _, name := range calls {
		const form = "\nmodule %q {\n  source  = \"../../modules/service\"\n  label   = var.label\n  members = %s\n  link    = %s\n}\n"
		text += fmt.Sprintf(form, name, members, pick(g, plain...))
	}
	either := slices.Concat(plain, hidden)
	gate, address := g.resource("gate", "", `"gate-${`+pick(g, either...)+`}"`, pick(g, either...))
	name := strings.ReplaceAll(r.dir, "/", "_")
	return text + gate +
		fmt.Sprintf("\nresource \"terraform_data\" \"spare_%s\" {\n  input = \"spare\"\n}\n", name) +
		output("label", `"${var.label}-out"`) +
		output("id", pick(g, "module.service.id", address+".id")) +
		output("relay", pick(g, plain...)) +
		output("members", members) +
		output("bundle", "{ label = var.label, ids = module.service.ids }") +
		output("password", pick(g, hidden...)+"\n\n  sensitive = true")
}
