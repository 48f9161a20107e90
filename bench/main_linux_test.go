package bench_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	// unprivilegedName is the name under which a copy of the test binary gives up root.
	unprivilegedName = "unprivileged-agent"
	nobody           = 65534
)

// TestMain makes the test binary the agent, the servers under test, and a controller to kill.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == unprivilegedName && os.Geteuid() == 0 {
		must(syscall.Setgroups(nil))
		must(syscall.Setgid(nobody))
		must(syscall.Setuid(nobody))
		// Changing the user has closed /proc/self to it, which starting as that user does not.
		must(unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0))
	}
	if filepath.Base(os.Args[0]) == unsampledName {
		must(denySampling())
	}
	bench.RunAgentIfAsked()
	if len(os.Args) > 1 && os.Args[1] == serverCommand {
		must(serve(os.Args[2:]))
	}
	if len(os.Args) > 1 && os.Args[1] == applicationCommand {
		must(serveApplication(os.Args[2:]))
	}
	if len(os.Args) > 1 && os.Args[1] == controllerCommand {
		must(control())
		return
	}
	goleak.VerifyTestMain(m)
}

func must(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// realTurns need root to enforce their limits, and take the machine one at a time.
const realTurns = "it runs real turns"

// trial is a small run, in HCL.
type trial struct {
	// profile holds further settings of the profile, and blocks further blocks.
	profile, blocks string
	// ramp replaces a constant 200 requests a second for 0.6 s.
	ramp string
	// memory replaces 1 GiB.
	memory string
}

const (
	sizedUpload   = "request {\n path = \"/upload\"\n body_size = \"32KiB\"\n}\n"
	chunkedUpload = "request {\n path = \"/upload\"\n body_size = \"32KiB\"\n chunked = true\n}\n"
)

func constant(rate int, duration string) string {
	return fmt.Sprintf("from = %[1]d\nto = %[1]d\nduration = %q", rate, duration)
}

// server declares a target that is the test binary with one of the behaviours.
func server(kind spec.Kind, behaviour string, args ...string) string {
	var extra string
	for _, arg := range args {
		extra += fmt.Sprintf("%q,", arg)
	}
	return fmt.Sprintf(`
target %[1]q {
  kind = %[2]q
  process {
    command = [agent, %[3]q, %[4]s
      "-listen", listen.address, "-origins", join(",", origins[*].address),
      "-pem", tls == null ? "" : tls.pem_file, %[1]q]
  }
}
`, behaviour, kind, serverCommand, extra)
}

func (tr trial) options(t *testing.T, targets ...string) bench.Options {
	t.Helper()
	testparts.Slow(t, realTurns)
	text := fmt.Sprintf(`
profile "test" {
  connections = 4
  timeout     = "5s"
  warmup      = "100ms"
  cooldown    = "0s"
  stop_early  = false
  ramp {
    %s
  }
  %s
}
limits "test" {
  cpus   = 1
  memory = %q
}
%s`, cmp.Or(tr.ramp, constant(200, "600ms")), tr.profile, cmp.Or(tr.memory, "1GiB"), tr.blocks)
	path := filepath.Join(t.TempDir(), "test.hcl")
	check(t, os.WriteFile(path, []byte(text), 0o644))
	s, err := spec.Load(path)
	check(t, err)
	o := bench.Options{Profile: s.Profiles["test"], Limits: []spec.Limits{s.Limits["test"]}, NoPairs: true, Dir: t.TempDir()}
	for _, name := range targets {
		target, err := s.Target(name)
		check(t, err)
		o.Targets = append(o.Targets, target)
	}
	return o
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run returns each target's result.
func run(t *testing.T, o bench.Options) map[string]analysis.Result {
	t.Helper()
	report, err := bench.Run(t.Context(), o)
	check(t, err)
	results := map[string]analysis.Result{}
	for _, r := range report.Results {
		results[r.Target] = r
	}
	if len(report.Results) != len(o.Targets) {
		t.Fatalf("got %d results for %d targets", len(report.Results), len(o.Targets))
	}
	return results
}

func storedTurns(t *testing.T, dir string) []store.Turn {
	t.Helper()
	turns, err := store.Open(dir)
	check(t, err)
	return turns
}

// need puts real programs on the agents' PATH.
func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, name := range programs {
		t.Setenv("PATH", filepath.Dir(testparts.Program(t, name))+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
}

// openTempDir is a temporary folder that other users can use, and that an agent takes as its TMPDIR.
func openTempDir(t *testing.T) string {
	t.Helper()
	return testparts.DiskDir(t)
}

// unprivilegedAgent returns an agent that runs as nobody, and so can make no cgroup.
func unprivilegedAgent(t *testing.T) string {
	t.Helper()
	testparts.Root(t)
	binary, err := os.ReadFile("/proc/self/exe")
	check(t, err)
	dir := openTempDir(t)
	t.Setenv("TMPDIR", dir)
	path := filepath.Join(dir, unprivilegedName)
	check(t, os.WriteFile(path, binary, 0o755))
	return path
}

func codes(r analysis.Result) (all []string) {
	for _, reason := range r.Reasons {
		all = append(all, reason.Code)
	}
	return all
}

func checkOf(r analysis.Result, name spec.Check) analysis.CheckResult {
	for _, c := range r.Checks {
		if c.Check == name {
			return c
		}
	}
	return analysis.CheckResult{}
}

// wantFigure accepts degraded, since a test cannot choose its machine.
func wantFigure(t *testing.T, r analysis.Result) {
	t.Helper()
	if r.Status != analysis.OK && r.Status != analysis.Degraded {
		t.Fatalf("%s is %s: %v\n%s", r.Target, r.Status, r.Reasons, r.Output)
	}
	// A pause of the machine can leave a constant rate without the cost that ranks it.
	lacksCost := r.Kind != spec.Direct && !r.Settings.External && r.CPUPerRequest == nil && r.NoReference != ""
	if r.SustainedRPS == nil || (r.Rank == nil) != (r.Kind == spec.Direct) && !lacksCost {
		t.Errorf("%s has the rate %v and the rank %v", r.Target, r.SustainedRPS, r.Rank)
	}
}

// wantNoFigure expects exactly these reason codes, and text in one of their messages.
func wantNoFigure(t *testing.T, r analysis.Result, status analysis.Status, text string, want ...string) {
	t.Helper()
	if r.Status != status || !slices.Equal(codes(r), want) || !strings.Contains(fmt.Sprint(r.Reasons), text) {
		t.Errorf("%s is %s: %v\nwant %s: %v with %q\n%s", r.Target, r.Status, r.Reasons, status, want, text, r.Output)
	}
	if r.Rank != nil || r.SustainedRPS != nil || r.SustainedMBps != nil || r.BestWindowRPS != nil || r.SLORPS != nil || r.Latency != nil || r.Curve != nil {
		t.Errorf("%s has a rank or a figure: %v, %+v", r.Target, r.Rank, r.Figures)
	}
}
