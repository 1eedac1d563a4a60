// Package bench drives the built server over standard input and output with the real AWS provider,
// and times it beside the real CLI. It holds only tests and benchmarks:
//
//	go test ./internal/bench -run '^$' -bench . -benchtime 200x
package bench
