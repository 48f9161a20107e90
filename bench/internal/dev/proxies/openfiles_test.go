package proxies_test

import (
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
)

// A target's open_files repeats the sums of its template, so the two must be kept in step.
func TestOpenFilesFollowTheConfig(t *testing.T) {
	// Each function gives what the proxy asks of the kernel for the config, apart from a few files of its own.
	for name, asked := range map[string]func(job) int{
		"haproxy": func(j job) int {
			config := renderProcess(t, "haproxy", j).Files["haproxy.cfg"]
			maxconn, err := strconv.Atoi(regexp.MustCompile(`maxconn (\d+)`).FindStringSubmatch(config)[1])
			check(t, err)
			return 2 * maxconn
		},
		"zoxy": func(j job) int {
			limits := zoxyLimits(t, j)
			return 2*limits["conn_slots"] + limits["upstream_slots"] + limits["upstream_h2_connections"]
		},
	} {
		target := builtin(t).Targets[name]
		for _, j := range slices.Concat(jobs, protocolJobs) {
			declared, err := programs.Program(target.Process).OpenFiles(j.scope(t))
			check(t, err)
			inContainer, err := programs.Program(target.Container).StackOpenFiles(j.scope(t))
			check(t, err)
			equal(t, name+" in a container, "+j.String(), inContainer, declared)
			if need := asked(j); need == 0 {
				equal(t, name+" with its defaults, "+j.String(), declared, 0)
			} else if spare := declared - need; spare < 32 || spare > 64 {
				t.Errorf("%s, %s: it declares %d open files, and its config takes %d", name, j, declared, need)
			}
		}
	}
}
