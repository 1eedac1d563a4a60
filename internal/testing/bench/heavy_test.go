package bench

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

var vpcModule = flag.String("vpc", "", "a checkout of terraform-aws-modules/terraform-aws-vpc, for BenchmarkVPCModule")

const plainProvider = "provider \"aws\" {\n  region = \"eu-west-1\"\n}\n\n"

// BenchmarkBigSets compares the processor time of the server and of the provider, over edits of one element of a set.
func BenchmarkBigSets(b *testing.B) {
	edits := *reruns
	lab.Provider(b, "hashicorp/aws")
	env := newEnv(b)
	for _, w := range []struct{ name, text string }{{"waf", webACL(10)}, {"security-group", securityGroup(200)}} {
		b.Run(w.name, func(b *testing.B) {
			dir := lab.Folder(b, dialect.Terraform, map[string]string{"main.tf": w.text})
			lab.Check(b, lab.WriteFiles(dir, map[string]string{"terraform.tfstate": asIfApplied(b, dir, env)}))
			s := start(b, dir, env, "main.tf", w.text)
			defer s.Quit()
			s.keystroke(oneValue, probeHeader) // It may start the provider.
			server, provider := -ticks(s.Process), -childTicks(s.Process)
			took := median(edits, func() time.Duration {
				begin := time.Now()
				value := s.retype(oneValue)
				s.settle() // Each hover that came too early would draw the last plan again.
				if hover := s.Hover(s.path, probeHeader); !strings.Contains(hover, value) {
					b.Fatalf("the hover lacks %s:\n%.2000s", value, hover)
				}
				return time.Since(begin)
			})
			server, provider = server+ticks(s.Process), provider+childTicks(s.Process)
			b.ReportMetric(float64(server)*10/float64(edits), "server-cpu-ms")
			b.ReportMetric(float64(provider)*10/float64(edits), "provider-cpu-ms")
			b.ReportMetric(100*float64(server)/float64(max(provider, 1)), "server-%")
			reportAll(b, map[string]time.Duration{"one": took})
		})
	}
}

func childTicks(pid int) (total int) {
	for _, child := range children(pid) {
		total += ticks(child)
	}
	return total
}

// labelOf gives the middle one of some elements the value that is typed over.
func labelOf(i, elements int) string {
	if i == elements/2 {
		return oneValue
	}
	return fmt.Sprint("rule-", i)
}

func securityGroup(rules int) string {
	r := &root{}
	r.write(plainProvider + "resource \"aws_security_group\" \"probe\" {\n  name   = \"probe\"\n  vpc_id = \"vpc-1\"\n  egress = []")
	for i := range rules {
		r.write(`  ingress {
    description = %q
    protocol    = "tcp"
    from_port   = %d
    to_port     = %[2]d
    cidr_blocks = ["10.0.%d.0/24"]
  }`, labelOf(i, rules), 1000+i, i)
	}
	r.write("}")
	return r.main.String()
}

func webACL(rules int) string {
	const visibility = `visibility_config {
      cloudwatch_metrics_enabled = false
      metric_name                = "probe"
      sampled_requests_enabled   = false
    }`
	r := &root{}
	r.write(plainProvider+`resource "aws_wafv2_web_acl" "probe" {
  name  = "probe"
  scope = "REGIONAL"
  default_action {
    allow {}
  }
  %s`, visibility)
	for i := range rules {
		r.write(`  rule {
    name     = "rule-%d"
    priority = %[1]d
    action {
      block {}
    }
    statement {
      byte_match_statement {
        positional_constraint = "STARTS_WITH"
        search_string         = %q
        field_to_match {
          uri_path {}
        }
        text_transformation {
          priority = 0
          type     = "NONE"
        }
      }
    }
    %s
  }`, i, labelOf(i, rules), visibility)
	}
	r.write("}")
	return r.main.String()
}

// asIfApplied returns a state with the one object that a folder plans to create. What is unknown becomes empty.
func asIfApplied(t testing.TB, dir string, env []string) string {
	cmd := exec.Command(lab.Planls(t), "plan", "-json", dir)
	cmd.Env = env
	output, err := cmd.Output()
	lab.Check(t, err)
	var plan struct {
		Changes []struct {
			Type, Name string
			Change     struct {
				After   map[string]any
				Unknown map[string]any `json:"after_unknown"`
			}
		} `json:"resource_changes"`
	}
	lab.Check(t, json.Unmarshal(output, &plan))
	created := plan.Changes[0]
	for name, unknown := range created.Change.Unknown {
		if unknown == true {
			created.Change.After[name] = map[string]any{"id": "probe", "capacity": 0, "tags_all": tags{}, "name_prefix": ""}[name]
		}
	}
	stored := &root{}
	block := stored.block("", created.Name)
	block.Type, block.Instances = created.Type, []map[string]any{{"schema_version": 0, "attributes": created.Change.After}}
	if created.Type == "aws_security_group" {
		block.Instances[0]["schema_version"] = 1
	}
	return stateOf(stored.resources)
}

const vpcCall = plainProvider + `module "probe" {
  source = "./vpc"
  name   = "bench"
  cidr   = "10.0.0.0/16"
  azs    = ["eu-west-1a", "eu-west-1b", "eu-west-1c"]

  private_subnets  = ["10.0.1.0/24", "10.0.2.0/24", "10.0.3.0/24"]
  public_subnets   = ["10.0.101.0/24", "10.0.102.0/24", "10.0.103.0/24"]
  database_subnets = ["10.0.21.0/24", "10.0.22.0/24", "10.0.23.0/24"]

  enable_nat_gateway = true

  igw_tags = { Note = "` + oneValue + `" }
  tags     = { Release = "` + allValue + `" }
}
`

// BenchmarkVPCModule edits a call of a public module that has been applied to a mock of AWS: a tag of one
// resource, and a tag of all.
func BenchmarkVPCModule(b *testing.B) {
	if *vpcModule == "" {
		b.Skip("name a checkout of the module with -vpc")
	}
	files := map[string]string{"main.tf": vpcCall}
	paths, err := filepath.Glob(filepath.Join(*vpcModule, "*.tf"))
	lab.Check(b, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		lab.Check(b, err)
		files["vpc/"+filepath.Base(path)] = string(text)
	}
	files["terraform.tfstate"] = appliedToMock(b, files)
	files["offline_override.tf"] = lab.OfflineAWS

	dir, env := lab.Folder(b, dialect.Terraform, files), newEnv(b)
	took := timePlans(b, env, dir)
	s := start(b, dir, env, "main.tf", vpcCall)
	if started := providersOf(s.Process); len(started) > 0 && wanted("again") && !*inProcess {
		b.Errorf("an unchanged root has started the processes %v", started)
	}
	took["one"], took["tag"] = s.typeOver(b, "one", oneValue, keystrokes), s.typeOver(b, "tag", allValue, keystrokes/4)
	s.Quit()
	b.ReportMetric(float64(strings.Count(files["terraform.tfstate"], `"schema_version"`)), "instances")
	timeCLIs(b, files, took)
	reportAll(b, took)
}

// appliedToMock keeps the state in the module's checkout, since making it takes minutes.
func appliedToMock(b *testing.B, files map[string]string) string {
	kept := filepath.Join(*vpcModule, "bench.tfstate")
	if _, err := os.Stat(kept); err != nil {
		shell := lab.Shell{Dialect: dialect.Terraform, Dir: lab.Folder(b, dialect.Terraform, files), Env: lab.Moto(b)}
		// The second run stores what the first left null and a refresh makes empty.
		for _, mode := range []string{"-refresh=true", "-refresh-only"} {
			_, err := shell.Run(b.Context(), "apply", "-auto-approve", "-state="+kept, "-backup=-", mode)
			lab.Check(b, err)
		}
	}
	state, err := os.ReadFile(kept)
	lab.Check(b, err)
	return string(state)
}
