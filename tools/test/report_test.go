package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestReportShowsFailuresSkipsAndClosingLines(t *testing.T) {
	const events = `{"Action":"build-output","Output":"x.go:1:1: does not compile\n"}
{"Action":"output","Package":"a","Test":"TestFine","Output":"    a_test.go:3: chatter\n"}
{"Action":"pass","Package":"a","Test":"TestFine"}
{"Action":"output","Package":"a","Test":"TestEditor","Output":"    a_test.go:8: chatter\n"}
{"Action":"output","Package":"a","Test":"TestEditor","Output":"    a_test.go:9: nvim is missing\n"}
{"Action":"skip","Package":"a","Test":"TestEditor"}
{"Action":"output","Package":"a","Output":"PASS\n"}
{"Action":"output","Package":"a","Output":"ok  \ta\t0.1s\n"}
{"Action":"output","Package":"b","Test":"TestWrong","Output":"=== RUN   TestWrong\n"}
{"Action":"output","Package":"b","Test":"TestWrong","Output":"    b_test.go:4: got 1, want 2\n"}
{"Action":"fail","Package":"b","Test":"TestWrong"}
{"Action":"output","Package":"b","Test":"TestHangs","Output":"panic: test timed out\n"}
{"Action":"output","Package":"b","Output":"FAIL\tb\t9s\n"}
{"Action":"fail","Package":"b"}
{"Action":"output","Package":"c","Output":"?   \tc\t[no test files]\n"}
{"Action":"skip","Package":"c"}
`
	const want = "x.go:1:1: does not compile\nok  \ta\t0.1s\n    b_test.go:4: got 1, want 2\nFAIL\tb\t9s\n" + `--- UNFINISHED: TestHangs
panic: test timed out

!!! SKIPPED 1: nvim is missing
!!!   a TestEditor

1 passed, 1 failed, 1 skipped
`
	var results report
	var got strings.Builder
	if err := results.follow(strings.NewReader(events), &got); err != nil {
		t.Fatal(err)
	}
	results.summarise(&got)
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyTheOptInTestMayBeSkipped(t *testing.T) {
	var r report
	if r.skip("planls/internal/lsp TestRealPulumi", "not asked for"); r.skippedTooMuch() {
		t.Error("the opt-in test fails the run")
	}
	if r.skip("planls/internal/lsp TestRealPulumiToo", "not asked for"); !r.skippedTooMuch() {
		t.Error("another test may be skipped")
	}
}
