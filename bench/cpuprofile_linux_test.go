package bench_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testengine"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// sampledRun returns the report of a run whose targets all have figures.
func sampledRun(t *testing.T, o bench.Options) analysis.Report {
	t.Helper()
	o.CPUProfile = true
	report, err := bench.Run(t.Context(), o)
	check(t, err)
	for _, r := range report.Results {
		wantFigure(t, r)
	}
	return report
}

func hasReason(p analysis.CPUProfile, code, text string) bool {
	return slices.ContainsFunc(p.Reasons, func(r analysis.Reason) bool { return r.Code == code && strings.Contains(r.Message, text) })
}

func TestCPUProfilesOfRealProxies(t *testing.T) {
	need(t, "nginx", "go")
	testparts.Root(t)
	o := trial{profile: `tls = "1.3"`, ramp: constant(1500, "600ms")}.options(t, "nginx", "reference")
	o.Profile.Connections = 16
	report := sampledRun(t, o)
	if len(report.CPUProfiles) != 2 || report.Incomplete != "" {
		t.Fatalf("there are %d profiles, and %q", len(report.CPUProfiles), report.Incomplete)
	}
	for _, p := range report.CPUProfiles {
		if p.Total == nil || *p.Program == 0 || *p.Kernel == 0 || len(p.Flame) == 0 {
			t.Fatalf("%s has %+v: %v", p.Target, p.CPUUse, p.Reasons)
		}
		// nginx does its work in a child, with OpenSSL.
		isTLS := func(l analysis.LibraryCost) bool { return strings.HasPrefix(l.Name, "libssl.so") }
		isNamed := func(f analysis.Frame) bool { return f.Name == "net/http.(*conn).serve" }
		if slices.ContainsFunc(p.ByLibrary, isTLS) != (p.Target == "nginx") || slices.ContainsFunc(p.Flame, isNamed) != (p.Target == "reference") {
			t.Errorf("%s has %v and %v", p.Target, p.ByLibrary, p.Functions)
		}
		raw, err := exec.Command("go", "tool", "pprof", "-raw", filepath.Join(o.Dir, p.Files[0])).CombinedOutput()
		if err != nil || !strings.Contains(string(raw), p.Functions[0].Name) || strings.Contains(string(raw), " /") {
			t.Errorf("pprof ends with %v, or shows a path:\n%s", err, raw)
		}
	}
	for _, turn := range storedTurns(t, o.Dir) {
		for _, s := range turn.Stages {
			if s.Plan.Capture.CPUProfile != (turn.Sampling != nil) || turn.Sampling != nil && s.Offered.To >= 1500 {
				t.Errorf("%s has a %s stage at %v req/s, in a turn with %+v", turn.Target, s.Plan.Kind, s.Offered.To, turn.Sampling)
			}
		}
	}
	self, err := os.Executable()
	check(t, err)
	wantNowhere(t, store.HTMLPath(o.Dir), filepath.Dir(self), "/usr/lib")
}

func TestCPUProfileOfAContainer(t *testing.T) {
	testengine.Run(t, func(t *testing.T) {
		testengine.Import(t, testengine.Image{Reference: "haproxy:lts", Programs: []string{"haproxy"}})
		o := trial{ramp: constant(1500, "600ms")}.options(t, "haproxy")
		o.Fleet.Runtime, o.Fleet.NoPull, o.Profile.Connections = spec.ContainerRuntime, true, 16
		report := sampledRun(t, o)
		p := report.CPUProfiles[0]
		if report.Results[0].Runtime != spec.ContainerRuntime || p.Total == nil || *p.Program == 0 || *p.Kernel == 0 {
			t.Errorf("it has %+v: %v", p.CPUUse, p.Reasons)
		}
		// A stripped HAProxy names only the functions that it exports.
		for _, name := range []string{"run_poll_loop", "[haproxy]"} {
			if !slices.ContainsFunc(p.Flame, func(f analysis.Frame) bool { return f.Name == name }) {
				t.Errorf("its graph lacks %s: %v", name, p.Functions)
			}
		}
	})
}

// unsampledName is the name under which the test binary may not sample, as in a container with Docker's seccomp profile.
const unsampledName = "unsampled-agent"

func denySampling() error {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_PERF_EVENT_OPEN, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(program))); errno != 0 {
		return errno
	}
	return nil
}

func TestARunStandsWhereSamplingIsDenied(t *testing.T) {
	testparts.Root(t)
	o := trial{}.options(t, "reference", "direct")
	o.Agent = filepath.Join(t.TempDir(), unsampledName)
	self, err := os.Executable()
	check(t, errors.Join(err, os.Symlink(self, o.Agent)))
	profiles := sampledRun(t, o).CPUProfiles
	if p := profiles[0]; len(profiles) != 1 || p.Total != nil || len(p.Files) > 0 || len(p.Reasons) != 1 || !hasReason(p, store.Denied, "seccomp") {
		t.Errorf("it has %+v: %v", p.CPUUse, p.Reasons)
	}
}
