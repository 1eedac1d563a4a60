package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// These read Linux's /proc. Elsewhere they give zero.

func procFile(pid int, name string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(text)
}

// megabytes returns a field of a process's status: VmRSS for all that is resident, RssAnon for the
// part that is not its executable.
func megabytes(pid int, field string) float64 { return megabytesIn(procFile(pid, "status"), field) }

// proportionalMegabytes returns the memory of a process and its children, with what they share counted once.
func proportionalMegabytes(pid int) (total float64) {
	for _, each := range append(children(pid), pid) {
		total += megabytesIn(procFile(each, "smaps_rollup"), "Pss")
	}
	return total
}

func megabytesIn(table, field string) float64 {
	_, rest, _ := strings.Cut(table, field+":")
	number, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	kilobytes, _ := strconv.ParseFloat(number, 64)
	return kilobytes / 1024
}

// ticks returns the CPU time that a process has used, in hundredths of a second.
func ticks(pid int) int { return statSum(pid, 11) }

// reapedTicks returns the same for all the commands that the benchmark has run to their end, with their own children.
func reapedTicks() int { return statSum(os.Getpid(), 13) }

// statSum adds a time in user mode to the time in the kernel, which follows it.
func statSum(pid, field int) int {
	_, rest, _ := strings.Cut(procFile(pid, "stat"), ") ")
	fields := strings.Fields(rest)
	if len(fields) < field+2 {
		return 0
	}
	user, _ := strconv.Atoi(fields[field])
	system, _ := strconv.Atoi(fields[field+1])
	return user + system
}

func children(pid int) []int {
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	var found []int
	for _, path := range statuses {
		child, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		if strings.Contains(procFile(child, "status"), fmt.Sprintf("PPid:\t%d\n", pid)) {
			found = append(found, child)
		}
	}
	return found
}

// providersOf leaves out the children that are git.
func providersOf(pid int) []int {
	return slices.DeleteFunc(children(pid), func(child int) bool {
		return !strings.Contains(procFile(child, "cmdline"), "terraform-provider-")
	})
}
