//go:build linux

package process

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// stubborn leaves three processes that ignore TERM: itself, a child and a daemon.
const stubborn = `trap "" TERM; sleep 600 & setsid sh -c 'sleep 600 <&- >&- 2>&- &'; echo ready; exec sleep 600`

func TestStopEndsTheWholeTree(t *testing.T) {
	bothWays(t, func(t *testing.T, limits *spec.Limits) {
		p := ready(t, Config{Command: sh(stubborn), Limits: limits})
		neighbour := ready(t, Config{Command: sh(stubborn), Limits: limits})
		pids, err := p.Processes()
		must(t, err)
		if len(pids) != 3 {
			t.Errorf("the tree is %v", pids)
		}
		must(t, p.Stop())
		if !nothingLeft(append(pids, p.supervisor.Process.Pid), groupDirs(p)) || p.Exit() != "signal: killed" {
			t.Errorf("after %q, some of %v and %v are left", p.Exit(), pids, groupDirs(p))
		}
		if kept, err := neighbour.Processes(); err != nil || len(kept) != 3 {
			t.Errorf("another tree is down to %v (%v)", kept, err)
		}
		if _, err := p.Usage(); err == nil {
			t.Error("read the usage of a stopped process")
		}
	})
}

func TestStopSendsTermFirst(t *testing.T) {
	p := ready(t, Config{Command: sh(`trap "echo bye; exit 0" TERM; echo ready; while :; do sleep 1 & wait; done`)})
	must(t, p.Stop())
	if p.Exit() != "exit status 0" || !strings.HasSuffix(p.Output(), "bye\n") {
		t.Errorf("ended with %q after %q", p.Exit(), p.Output())
	}
}

func TestStopReleasesDescriptors(t *testing.T) {
	bothWays(t, func(t *testing.T, limits *spec.Limits) {
		var counts []int
		for range 2 {
			must(t, started(t, Config{Command: []string{"sleep", "600"}, Limits: limits}).Stop())
			open, err := os.ReadDir("/proc/self/fd")
			must(t, err)
			counts = append(counts, len(open))
		}
		if counts[1] > counts[0] {
			t.Errorf("open descriptors: %v", counts)
		}
	})
}

func TestTreeDiesWithItsAgent(t *testing.T) {
	for name, uid := range map[string]int{"self": os.Geteuid(), "unprivileged": nobody} {
		t.Run(name, func(t *testing.T) {
			if uid != os.Geteuid() && os.Geteuid() != 0 {
				t.Skip("the other case is unprivileged already")
			}
			agent, report := startAgent(t, uid, stubborn)
			must(t, agent.Process.Kill())
			eventually(t, "nothing is left", func() bool { return nothingLeft(append(report.PIDs, report.Supervisor), report.Dirs) })
		})
	}
}

func TestStartSweepsAfterAgentAndSupervisorDie(t *testing.T) {
	live := ready(t, Config{Command: sh("echo ready; sleep 600"), Limits: roomy})
	agent, report := startAgent(t, os.Geteuid(), stubborn)
	if filepath.Dir(report.Dirs[0]) != filepath.Dir(groupDirs(live)[0]) {
		t.Skip("here each agent has a scope of its own")
	}
	// Paused, the agent cannot react to its supervisor's death.
	must(t, agent.Process.Signal(syscall.SIGSTOP))
	must(t, syscall.Kill(report.Supervisor, syscall.SIGKILL))
	must(t, agent.Process.Kill())
	eventually(t, "nothing is left", func() bool {
		must(t, finished(t, Config{Command: []string{"true"}}).Stop())
		return nothingLeft(report.PIDs, report.Dirs)
	})
	if _, err := live.Confinement(); err != nil || live.Exit() != "" {
		t.Errorf("a live agent's process ended with %q (%v)", live.Exit(), err)
	}
}

func TestLosingTheSupervisorEndsTheProcess(t *testing.T) {
	needCgroups(t)
	p, err := Start(Config{Command: sh(stubborn), Limits: roomy})
	must(t, err)
	eventually(t, "the program is ready", func() bool { return p.Output() == "ready\n" })
	pids, err := p.Processes()
	must(t, err)
	must(t, p.supervisor.Process.Kill())
	<-p.Done()
	if p.Stop() == nil || !nothingLeft(pids, groupDirs(p)) {
		t.Errorf("Stop gave %v; some of %v may be left", p.Stop(), pids)
	}
}

func TestScanFindsTheSameTree(t *testing.T) {
	p := ready(t, Config{Command: sh(stubborn)})
	listed, scanned := descendants(p.supervisor.Process.Pid), walk(p.supervisor.Process.Pid, scannedChildren())
	slices.Sort(listed)
	slices.Sort(scanned)
	if !slices.Equal(listed, scanned) {
		t.Errorf("listed %v, scanned %v", listed, scanned)
	}
}
