// Package bench drives the built server over standard input and output with the real AWS provider,
// and times it beside the real CLIs. It holds only tests and benchmarks. docs/performance.md says what
// each figure means, and has the current ones.
//
//	go test ./internal/testing/bench -run '^$' -bench . -benchtime 1x -timeout 0
//
// BenchmarkWorkloads runs each workload of workload_test.go at 100, 1,000 and 10,000 instances. A CLI is stopped
// after ten minutes (-cli-limit). To profile the server, add -in-process -cpuprofile FILE, and narrow the run with
// -bench Workloads/map/10000 -only entry -cli-limit 0. On a busy machine, trust the figures that end in cpu-ms.
//
// Two costs of an edit grow with what it does not touch. A module's declarations are walked to assemble the module
// and the plan. Where many units are reached, each one's last result is gathered for the hover and for the diagnostics.
// That time goes to reading memory that is in no cache, so only a group that is kept between edits would save it.
package bench
