package main

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestAJobPassesOnlyIfTheGuestSaysSo(t *testing.T) {
	chosen, err := jobsNamed([]string{"run-root", "run-user", "fleet-root"})
	if err != nil {
		t.Fatal(err)
	}
	const diesInTheThird = "vm: run-root passed\r\nvm: run-user failed: exit status 2\r\nvm: starting fleet-root\r\n"
	if err := summarize(io.Discard, diesInTheThird, chosen); err == nil || !strings.Contains(err.Error(), "'run-user fleet-root'") {
		t.Errorf("got %v", err)
	}
	if err := summarize(io.Discard, diesInTheThird, chosen[:1]); err != nil {
		t.Error(err)
	}
}

func TestASkippedTestFailsItsJob(t *testing.T) {
	for output, want := range map[string]bool{"--- PASS: TestA (1s)\nPASS": true, "--- SKIP: TestA (0s)\nPASS": false, "PASS": false} {
		if err := checkTests(output, []string{"TestA"}); (err == nil) != want {
			t.Errorf("%q: error %v", output, err)
		}
	}
}

func TestLimitsMustHaveBeenEnforced(t *testing.T) {
	const period, memory = 10 * time.Millisecond, 1 << 30
	for name, tc := range map[string]struct {
		target   string
		readings []store.Confinement
		passes   bool
	}{
		"enforced":        {"haproxy", []store.Confinement{{Cgroup: "v2", Quota: period / 2, Period: period, Memory: memory}}, true},
		"no haproxy":      {"reference", []store.Confinement{{Cgroup: "v2", Quota: period / 2, Period: period, Memory: memory}}, false},
		"never started":   {"haproxy", nil, false},
		"only pinned":     {"haproxy", []store.Confinement{{Unenforced: "no cgroup"}}, false},
		"cgroup v1":       {"haproxy", []store.Confinement{{Cgroup: "v1", Quota: period / 2, Period: period, Memory: memory}}, false},
		"another quota":   {"haproxy", []store.Confinement{{Cgroup: "v2", Quota: period, Period: period, Memory: memory}}, false},
		"no memory limit": {"haproxy", []store.Confinement{{Cgroup: "v2", Quota: period / 2, Period: period}}, false},
	} {
		turn := store.Turn{Target: tc.target, Limits: spec.Limits{CPUs: 0.5, Memory: memory}}
		turn.Evidence.Confinement = tc.readings
		if err := checkLimits(io.Discard, []store.Turn{turn}); (err == nil) != tc.passes {
			t.Errorf("%s: error %v", name, err)
		}
	}
}

func TestTheGuestsSpecLoads(t *testing.T) {
	if _, err := spec.Load("testdata"); err != nil {
		t.Error(err)
	}
}
