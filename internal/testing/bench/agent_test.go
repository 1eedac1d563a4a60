package bench

import (
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	"planls/internal/cli"
	"planls/internal/mcp/mcptest"
	"planls/internal/model/dialect"
	"planls/internal/sys/environ"
	"planls/internal/testing/lab"
	"planls/internal/workspace/trust"
)

// BenchmarkAgent times a warm call of the tool plan, from the write of a file to the answer.
func BenchmarkAgent(b *testing.B) {
	const calls = 50
	lab.Provider(b, "hashicorp/aws")
	for _, size := range []int{100, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			files, _ := workloads[0].files(size)
			dir, env := lab.Folder(b, dialect.Terraform, files), newEnv(b)
			lab.Check(b, lab.WriteFiles(dir, map[string]string{".gitignore": ".terraform\n*.tfstate\n"}))
			lab.Commit(b, dir)
			agent := startAgent(b, dir, env)
			edits := 0
			edit := func() time.Duration {
				edits++
				value, begin := fmt.Sprintf("one-%06d", edits), time.Now()
				lab.Check(b, lab.WriteFiles(dir, map[string]string{"main.tf": strings.Replace(files["main.tf"], oneValue, value, 1)}))
				answer, _ := agent.Call("plan", nil)
				if !strings.Contains(answer, value) || !strings.Contains(answer, `"summary":"1 to change"`) {
					b.Fatalf("the answer is not of %s:\n%.2000s", value, answer)
				}
				return time.Since(begin)
			}
			took := map[string]time.Duration{"first": edit()}
			took["one"] = median(calls, edit)
			timeCLIs(b, files, took)
			reportAll(b, took)
		})
	}
}

func startAgent(b *testing.B, dir string, env environ.Env) *mcptest.Agent {
	lab.Check(b, trust.Add(trust.Path(env), dir))
	cmd := exec.Command(lab.Planls(b), "mcp", dir)
	return mcptest.Start(b, func(in io.Reader, out io.Writer) {
		if *inProcess {
			cli.Run(b.Context(), cmd.Args[1:], cli.Process{Dir: dir, Env: env, Stdin: in, Stdout: out, Stderr: io.Discard})
			return
		}
		cmd.Env, cmd.Stdin, cmd.Stdout = env, in, out
		if err := cmd.Run(); err != nil {
			b.Error(err)
		}
	})
}
