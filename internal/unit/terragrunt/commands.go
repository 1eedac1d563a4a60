package terragrunt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	tg "planls/internal/eval/terragrunt"
	"planls/internal/model/plan"
	"planls/internal/sys/environ"
	"planls/internal/unit/backend"
	"planls/internal/unit/states"
)

// deadline is how long a command may take.
const deadline = time.Minute

// commands holds the answers to the calls that the saved files make. They are kept in memory alone.
type commands struct {
	fetcher *states.Fetcher
	// all is by tg.Call.Key.
	all map[string]*command
}

type command struct {
	// answer is the last, which stands while the next is under way.
	answer  tg.Answer
	pending *states.Fetch[tg.Answer]
	// wanted says that the saved files have made the call since the last sweep, and due that it is to be run again.
	wanted, due bool
}

// A shell is how the unit's programs are started.
type shell struct {
	dir     string
	env     environ.Env
	wrapper []string
}

var stillRunning = tg.Answer{Missing: plan.Gap{Reason: "is still running"}}

// ask returns the answer so far, and starts the call if it is new or due.
func (c *commands) ask(call tg.Call, in shell) tg.Answer {
	known := c.all[call.Key()]
	if known == nil {
		known = &command{answer: stillRunning, due: true}
		c.all[call.Key()] = known
	}
	known.wanted = true
	if known.due && known.pending == nil {
		known.due = false
		known.pending = states.Start(c.fetcher, func(ctx context.Context) (tg.Answer, error) { return in.answer(ctx, call), nil })
	}
	return known.answer
}

// expire has every call run again when it is next asked for.
func (c *commands) expire() {
	for _, known := range c.all {
		known.due = true
	}
}

// receive takes the answers that have come, and reports whether there was one.
func (c *commands) receive() (received bool) {
	for _, known := range c.all {
		if known.pending == nil || !known.pending.Done() {
			continue
		}
		answer, err := known.pending.Result()
		if err != nil {
			answer = tg.Answer{Missing: plan.Gap{Reason: "could not be run"}}
		}
		known.answer, known.pending, received = answer, nil, true
	}
	return received
}

// sweep forgets the calls that have not been asked for since the last sweep, and returns the answers to the others.
func (c *commands) sweep() map[string]tg.Answer {
	answers := map[string]tg.Answer{}
	maps.DeleteFunc(c.all, func(key string, known *command) bool {
		if known.wanted {
			answers[key], known.wanted = known.answer, false
			return false
		}
		if known.pending != nil {
			known.pending.Cancel()
		}
		return true
	})
	return answers
}

func (c *commands) running() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(c.all)), func(known *command) bool { return known.pending != nil })
}

// awsQueries are the arguments with which the AWS CLI answers each function.
var awsQueries = map[string]string{
	"get_aws_account_id":              "sts get-caller-identity --query Account",
	"get_aws_caller_identity_arn":     "sts get-caller-identity --query Arn",
	"get_aws_caller_identity_user_id": "sts get-caller-identity --query UserId",
	"get_aws_account_alias":           "iam list-account-aliases --query AccountAliases[:1]",
}

// answer runs a call. Terragrunt has sops and the AWS SDK built in, and planls asks the user's own
// programs, so a failure of those does not show that Terragrunt would fail.
func (s shell) answer(ctx context.Context, call tg.Call) tg.Answer {
	ctx, cancel := context.WithTimeoutCause(ctx, deadline, fmt.Errorf("it gave no answer in %v", deadline))
	defer cancel()
	argv, dir := call.Args, call.Dir
	query, asksAWS := awsQueries[call.Function]
	switch {
	case asksAWS:
		argv, dir = slices.Concat([]string{"aws"}, strings.Fields(query), []string{"--output", "text"}), s.dir
	case call.Function == "sops_decrypt_file":
		argv, dir = append([]string{"sops", "--decrypt"}, call.Args...), s.dir
	}
	argv = slices.Concat(s.wrapper, argv)
	text, err := s.env.Run(ctx, dir, argv[0], argv[1:]...)
	if err == nil && asksAWS {
		text = strings.TrimSpace(text)
	}
	if err == nil {
		return tg.Answer{Text: text}
	}
	lines := strings.Split(strings.TrimSpace(backend.Discreet(err.Error(), backend.Settings{}, s.env)), "\n")
	why := strings.TrimSuffix(lines[len(lines)-1], ".")
	if _, err := os.Stat(filepath.Join(dir, tg.UnitFile)); err != nil && strings.Contains(dir, tg.StackDir) {
		return tg.Answer{Missing: plan.Gap{
			Reason: "may need the unit's files", Remedy: "Run `terragrunt stack generate`, and reload the state.",
		}}
	}
	if call.Function == "run_cmd" && hasFailed(err) {
		return tg.Answer{Err: errors.New(why)}
	}
	return tg.Answer{Missing: plan.Gap{Reason: "failed (" + why + ")", Remedy: "Put that right, and reload the state."}}
}

// hasFailed tells a program that ran and said no from one that could not be run here, or took too long.
func hasFailed(err error) bool {
	failure, ok := errors.AsType[*environ.Failure](err)
	if !ok {
		return false
	}
	exit, ok := errors.AsType[*exec.ExitError](failure.Err)
	return ok && exit.Exited()
}
