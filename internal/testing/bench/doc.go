// Package bench drives the built server over standard input and output with the real AWS provider,
// and times it beside the real CLIs. It holds only tests and benchmarks. docs/performance.md says what
// each figure means, and has the current ones.
//
//	go test ./internal/testing/bench -run '^$' -bench . -benchtime 1x -timeout 0
package bench
