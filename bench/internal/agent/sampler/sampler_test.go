//go:build linux

package sampler

import (
	"bytes"
	"compress/gzip"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

func TestSharesAgreeWithPerfAndTheTruth(t *testing.T) {
	data := filepath.Join(t.TempDir(), "perf.data")
	running := launch(t, exec.Command(testparts.Program(t, "perf"), "record", "--quiet", "--no-buildid", "--no-buildid-cache",
		"--event=cpu-clock", "--count=251000", "--output", data, "--", compile(t, "spin"), "split"))
	got := running.sample(t)
	running.end()
	report := run(t, "perf", "report", "--stdio", "--sort=symbol", "--input", data)

	// Interrupts take a share that depends on what else the machine does, so the three are set against their sum.
	truth := map[string]float64{"sixty": 0.6, "thirty": 0.3, "ten": 0.1}
	ours, perfs := map[string]float64{}, map[string]float64{}
	var ourSum, perfSum float64
	for name := range truth {
		line := regexp.MustCompile(`([\d.]+)%\s+\[\.\] ` + name + `\b`).FindStringSubmatch(report)
		if line == nil {
			t.Fatalf("perf did not find %s:\n%s", name, report)
		}
		perfs[name], _ = strconv.ParseFloat(line[1], 64)
		ours[name] = got.share("spin:" + name + " ")
		ourSum, perfSum = ourSum+ours[name], perfSum+perfs[name]
	}
	got.want(t, "spin:sixty ", 0.5)
	for name, want := range truth {
		our, perf := ours[name]/ourSum, perfs[name]/perfSum
		t.Logf("%s: bench %.3f, perf %.3f, truth %.3f", name, our, perf, want)
		if math.Abs(our-perf) > 0.03 || math.Abs(our-want) > 0.03 {
			t.Errorf("%s is more than 3 points off", name)
		}
	}
}

func TestFollowsThreadsAndChildrenThatComeAndGo(t *testing.T) {
	running := launch(t, exec.Command(compile(t, "spin"), "family", compile(t, "other")))
	s := running.start(t)
	running.work(t)
	running.end()
	got := stop(t, s)
	for _, function := range []string{"spin:in_late_thread", "spin:in_child", "other:work"} {
		got.want(t, function, 0.2)
	}
}

// undrained is a sampler with several events on one thread, whose rings nothing reads before Stop.
func undrained(t *testing.T, pid, copies int) *Sampler {
	t.Helper()
	events, err := newEvents(nil)
	check(t, err)
	events.ringSize, events.stackSize = usualRing, 0
	s := &Sampler{events: events, tracker: newTracker(nil), quit: make(chan struct{})}
	check(t, s.attach([]int{pid}))
	for range copies - 1 {
		check(t, events.attach(pid))
	}
	return s
}

func TestCountsAThreadWithTwoEventsOnce(t *testing.T) {
	running := launch(t, exec.Command(compile(t, "spin"), "work"))
	s := undrained(t, running.pid, 2)
	running.work(t)
	if got := time.Duration(stop(t, s).total) * period; got < 100*time.Millisecond || got > 320*time.Millisecond {
		t.Errorf("sampled %v of a thread that ran for 200ms", got)
	}
}

func TestReportsLostSamples(t *testing.T) {
	running := launch(t, exec.Command(compile(t, "spin"), "split"))
	s := undrained(t, running.pid, 20) // to fill the rings sooner
	_, err := running.input.Write([]byte("\n"))
	check(t, err)
	for deadline := time.Now().Add(time.Minute); s.tracker.stacks.lost <= s.tracker.stacks.total/10 && time.Now().Before(deadline); {
		time.Sleep(500 * time.Millisecond)
		s.events.read()
		s.tracker.apply(s.events.take(math.MaxUint64)...)
	}
	check(t, running.cmd.Process.Kill())
	stop(t, s).wantGap(t, store.LostSamples, "dropped")
}

func TestIdleTimeIsNotSampled(t *testing.T) {
	s := launch(t, exec.Command(compile(t, "spin"), "work")).start(t)
	time.Sleep(100 * time.Millisecond)
	if got := stop(t, s); got.total > 5 {
		t.Errorf("got %v", got.stacks)
	}
}

func TestLeavesNothingOpen(t *testing.T) {
	running := launch(t, exec.Command(compile(t, "spin"), "threads"))
	held := func() int {
		open, err := os.ReadDir("/proc/self/fd")
		check(t, err)
		return len(open) + bytes.Count(read(t, "/proc/self/maps"), []byte("perf_event"))
	}
	before := held()

	closed := running.start(t)
	check(t, closed.Close())
	if _, err := closed.Stop(); err == nil {
		t.Error("Stop gave a profile after Close")
	}
	stopped := running.start(t)
	running.work(t)
	if first := stop(t, stopped); !bytes.Equal(first.Profile, stop(t, stopped).Profile) {
		t.Error("a second Stop gave another profile")
	}
	if _, err := Start([]int{running.pid}, []int{0, 1 << 20}); err == nil {
		t.Error("started on a core that does not exist")
	}
	running.end()
	if _, err := Start([]int{running.pid}, nil); err == nil {
		t.Error("started on a process that has exited")
	}
	if after := held(); after > before {
		t.Errorf("%d descriptors and rings, up from %d", after, before)
	}
}

func TestFileOpensAloneAndTellsNothingOfTheHost(t *testing.T) {
	program := compile(t, "spin", "-g")
	got := sampleProgram(t, program, "kernel")
	check(t, os.Remove(program))
	got.want(t, "[kernel]:", 0.1)
	if got.gap(store.NoSymbols) == "" && got.share("[kernel]:[kernel]") > 0.1 {
		t.Errorf("the kernel has no names, and no gap says so: %v", got.stacks)
	}

	path := filepath.Join(t.TempDir(), "cpu.pprof")
	check(t, os.WriteFile(path, got.Profile, 0o644))
	if top := run(t, "go", "tool", "pprof", "-top", path); !strings.HasPrefix(top, "File: spin\nType: cpu\n") {
		t.Errorf("pprof printed:\n%s", top)
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(got.Profile))
	check(t, err)
	content, err := io.ReadAll(unzipped)
	check(t, err)
	if path := regexp.MustCompile(`/(var|tmp|usr|lib)|spin\.c`).Find(content); path != nil {
		t.Errorf("the profile holds %s", path)
	}
	for _, location := range got.profile.Location {
		if location.Address != 0 || location.Mapping.Start != 0 || len(location.Line) == 0 {
			t.Errorf("location %+v", location)
		}
	}
}
