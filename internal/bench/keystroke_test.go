package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"planls/internal/dialect"
	"planls/internal/testing/lab"
)

// offline lets the CLI configure the provider without a network. That also spares it the calls that
// check credentials, so a real plan takes longer than the one timed here.
const offline = `provider "aws" {
  access_key                  = "placeholder"
  secret_key                  = "placeholder"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_metadata_api_check     = true
}
`

// cliRuns is how many plans of the CLI's are timed, after one that warms the file cache.
const cliRuns = 3

// BenchmarkKeystrokeToHover times an edit until a hover shows its result, and `terraform plan
// -refresh=false` on the same folder with the same kind of edit. Every value is new, so no cache of
// the provider's answers helps. It reports the median of each, and their ratio.
func BenchmarkKeystrokeToHover(b *testing.B) {
	for _, edit := range []struct{ name, block, old, format, verdict string }{
		{"update", `"main"`, `cidr_block = "10.20.0.0/16"`, "cidr_block = \"10.20.0.0/16\"\n  tags = { Name = %q }", "update"},
		{"replace", `"db"`, `"Database"`, "%q", "forces replacement"},
	} {
		b.Run(edit.name, func(b *testing.B) {
			dir, text := applied(b)
			typed := 0
			next := func() string {
				typed++
				return fmt.Sprintf("value-%06d", typed)
			}
			shows := func(output, value string) bool {
				return strings.Contains(output, value) && strings.Contains(output, edit.verdict)
			}

			var value string
			var cli []time.Duration
			for range 1 + cliRuns {
				value = next()
				edited := strings.Replace(text, edit.old, fmt.Sprintf(edit.format, value), 1)
				lab.Check(b, lab.WriteFiles(dir, map[string]string{"main.tf": edited, "offline_override.tf": offline}))
				start := time.Now()
				output := lab.Run(b, dialect.Terraform, dir, "plan", "-refresh=false", "-no-color")
				if cli = append(cli, time.Since(start)); !shows(output, value) {
					b.Fatalf("the CLI's plan lacks the edit:\n%s", output)
				}
			}

			editor, path := open(b, dir, strings.Replace(text, edit.old, fmt.Sprintf(edit.format, value), 1))
			var live []time.Duration
			for b.Loop() {
				old := value
				value = next()
				start := time.Now()
				editor.Replace(path, old, value)
				hover := editor.Hover(path, edit.block)
				if live = append(live, time.Since(start)); !shows(hover, value) {
					b.Fatalf("the hover lacks the edit:\n%s", hover)
				}
			}
			ours, theirs := median(live), median(cli[1:])
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours.Seconds()*1000, "hover-ms")
			b.ReportMetric(theirs.Seconds()*1000, "terraform-ms")
			b.ReportMetric(float64(theirs)/float64(ours), "times-faster")
		})
	}
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
