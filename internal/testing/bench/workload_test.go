package bench

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"planls/internal/testing/lab"
)

// The workloads hold log groups of the real AWS provider, whose state is simple enough to write
// without a cloud. Each has three strings that the benchmarks type over.
const (
	groupType = "aws_cloudwatch_log_group"
	// oneValue is in one resource, probe. entryValue is in one entry of a big map, and allValue in
	// the tags of every instance.
	oneValue, entryValue, allValue = "one-000000", "entry-000000", "all-000000"
	// probeHeader and mainHeader are where the benchmarks hover.
	probeHeader, mainHeader = `"probe"`, `"main"`
)

// A workload builds a root module with a number of instances, and the state that matches it.
type workload struct {
	name  string
	build func(r *root, instances int)
}

var workloads = []workload{{"map", bigMap}, {"modules", manyModules}, {"functions", functionsPerInstance}, {"file", longFile}}

// A root is a configuration and its state while they are being written.
type root struct {
	main      strings.Builder
	others    map[string]string
	resources []*storedResource
	// common is the tags that every instance has, beside the one that is edited.
	common tags
}

type storedResource struct {
	Module    string           `json:"module,omitempty"`
	Mode      string           `json:"mode"`
	Type      string           `json:"type"`
	Name      string           `json:"name"`
	Provider  string           `json:"provider"`
	Instances []map[string]any `json:"instances"`
}

type tags = map[string]string

func (w workload) files(instances int) (map[string]string, tags) {
	r := &root{others: map[string]string{}}
	r.write("provider \"aws\" {\n  region = \"eu-west-1\"\n}\n\nlocals {\n  release = %q\n}\n", allValue)
	r.write("resource %q \"probe\" {\n  name = \"probe\"\n  tags = { Note = %q, Release = local.release }\n}\n", groupType, oneValue)
	r.block("", "probe").add(nil, "probe", tags{"Note": oneValue})
	w.build(r, instances)
	files := map[string]string{"main.tf": r.main.String(), "terraform.tfstate": stateOf(r.resources), "offline_override.tf": lab.OfflineAWS}
	maps.Copy(files, r.others)
	return files, r.common
}

func (r *root) write(format string, args ...any) { fmt.Fprintf(&r.main, format+"\n", args...) }

func (r *root) block(module, name string) *storedResource {
	b := &storedResource{Module: module, Mode: "managed", Type: groupType, Name: name, Provider: `provider["registry.terraform.io/hashicorp/aws"]`}
	r.resources = append(r.resources, b)
	return b
}

func (b *storedResource) add(key any, name string, own tags) {
	b.Instances = append(b.Instances, map[string]any{
		"index_key": key, "schema_version": 0, "attributes": attributes(name, own), "sensitive_attributes": []any{}, "private": "bnVsbA==",
		"identity_schema_version": 0, "identity": tags{"account_id": "123456789012", "name": name, "region": "eu-west-1"},
	})
}

// attributes returns a log group as applying it leaves it.
func attributes(name string, own tags) map[string]any {
	all := tags{"Release": allValue}
	maps.Copy(all, own)
	return map[string]any{
		"arn": "arn:aws:logs:eu-west-1:123456789012:log-group:" + name, "id": name, "name": name, "name_prefix": "", "region": "eu-west-1",
		"deletion_protection_enabled": false, "kms_key_id": "", "log_group_class": "STANDARD", "retention_in_days": 0, "skip_destroy": false,
		"tags": all, "tags_all": all,
	}
}

// bigMap is one map in a local, a for_each over it, and a second that indexes the first by key.
func bigMap(r *root, instances int) {
	main, audit := r.block("", "main"), r.block("", "audit")
	r.write("locals {\n  services = {")
	for i := range instances / 2 {
		key, team := fmt.Sprintf("service-%05d", i), fmt.Sprintf("team-%d", i%50)
		if i == instances/4 {
			team = entryValue
		}
		r.write("    %q = { path = \"/services/%d\", team = %q }", key, i, team)
		main.add(key, fmt.Sprintf("/services/%d", i), tags{"Team": team})
		audit.add(key, fmt.Sprintf("/services/%d/audit", i), nil)
	}
	r.write(`  }
}

resource %[1]q "main" {
  for_each = local.services
  name     = each.value.path
  tags     = { Team = each.value.team, Release = local.release }
}

resource %[1]q "audit" {
  for_each = local.services
  name     = "${%[1]s.main[each.key].name}/audit"
  tags     = { Release = local.release }
}`, groupType)
}

// manyModules is instances of a module with twenty resources, variables and outputs.
func manyModules(r *root, instances int) {
	const width = 20
	module := &root{}
	module.write("variable \"release\" { type = string }\n")
	r.write("module \"main\" {\n  source  = \"./service\"\n  count   = %d\n  release = local.release", instances/width)
	for j := range width {
		r.write("  path_%02d = \"/services/${count.index}/%d\"", j, j)
		module.write(`variable "path_%02[2]d" { type = string }

resource %[1]q "part_%02[2]d" {
  name = var.path_%02[2]d
  tags = { Release = var.release }
}

output "arn_%02[2]d" { value = %[1]s.part_%02[2]d.arn }
`, groupType, j)
		for i := range instances / width {
			r.block(fmt.Sprintf("module.main[%d]", i), fmt.Sprintf("part_%02d", j)).add(nil, fmt.Sprintf("/services/%d/%d", i, j), nil)
		}
	}
	r.write("}\n\nlocals {\n  arns = module.main[*].arn_00\n}")
	r.others["service/main.tf"] = module.main.String()
}

// functionsPerInstance has each instance call functions on all the instances of other blocks.
func functionsPerInstance(r *root, instances int) {
	third := instances / 3
	counted, named, main := r.block("", "counted"), r.block("", "named"), r.block("", "main")
	for i := range third {
		n := strconv.Itoa(i)
		counted.add(i, "/counted/"+n, nil)
		named.add(n, "/named/"+n, nil)
		main.add(i, "/counted/"+n+"/main", tags{"Peer": "/named/" + n, "Of": strconv.Itoa(third), "First": "/counted/0"})
	}
	r.write(`resource %[1]q "counted" {
  count = %[2]d
  name  = "/counted/${count.index}"
  tags  = { Release = local.release }
}

resource %[1]q "named" {
  for_each = { for i, _ in %[1]s.counted : i => i }
  name     = "/named/${each.key}"
  tags     = { Release = local.release }
}

resource %[1]q "main" {
  count = %[2]d
  name  = "${element(%[1]s.counted[*].name, count.index)}/main"
  tags = {
    Peer    = lookup(%[1]s.named, count.index, null).name
    Of      = length(%[1]s.counted)
    First   = (%[1]s.counted[*].name)[0]
    Release = local.release
  }
}`, groupType, third)
}

// longFile is 10,000 lines of resource blocks. Tags make up the lines where there are few blocks.
func longFile(r *root, instances int) {
	const lines = 10_000
	blocks := min(instances, 1000)
	for i := range blocks {
		name, own := fmt.Sprintf("block_%d", i), tags{}
		if i == 0 {
			name = "main"
		}
		r.write("resource %q %q {\n  count = %d\n  name  = \"/%s/${count.index}\"\n  tags = {\n    Release = local.release", groupType, name, instances/blocks, name)
		for j := range lines/blocks - 8 {
			if j >= 40 { // AWS allows 50 tags
				r.write("    # note %d", j)
				continue
			}
			own[fmt.Sprint("Tag", j)] = fmt.Sprint("value-", j)
			r.write("    Tag%d = \"value-%[1]d\"", j)
		}
		r.write("  }\n}\n")
		stored := r.block("", name)
		r.common = own
		for j := range instances / blocks {
			stored.add(j, fmt.Sprintf("/%s/%d", name, j), own)
		}
	}
}
