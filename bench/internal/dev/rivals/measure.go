//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// A rig is the two cores that every run uses.
type rig struct{ serverCPU, generatorCPU int }

func newRig(tools []tool) (rig, error) {
	generators := seq.Map(tools, func(t tool) string { return t.path })
	for _, program := range append([]string{"taskset", "nginx"}, generators...) {
		if _, err := exec.LookPath(program); err != nil {
			return rig{}, fmt.Errorf("%w; `make benchmark` sets the programs up", err)
		}
	}
	cpus, err := host.AllowedCPUs()
	if err != nil {
		return rig{}, err
	}
	if len(cpus) < 2 {
		return rig{}, errors.New("needs two cores: one for the server and one for the generator")
	}
	// Neighbours, since a core's second thread is usually numbered half the machine away.
	return rig{serverCPU: cpus[len(cpus)-2], generatorCPU: cpus[len(cpus)-1]}, raiseFileLimit()
}

func (r rig) String() string {
	about := fmt.Sprintf("Servers on CPU %d, generators on CPU %d", r.serverCPU, r.generatorCPU)
	if fs, err := procfs.NewDefaultFS(); err == nil {
		if cpus, err := fs.CPUInfo(); err == nil && len(cpus) > 0 {
			about += fmt.Sprintf(" of %d (%s)", len(cpus), cpus[0].ModelName)
		}
	}
	return about
}

func (r rig) cpus() []int { return []int{r.serverCPU, r.generatorCPU} }

// raiseFileLimit is for the children: Go hands them the original soft limit unless it is set explicitly.
func raiseFileLimit() error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return fmt.Errorf("read the open-file limit: %w", err)
	}
	limit.Cur = limit.Max
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return fmt.Errorf("raise the open-file limit: %w", err)
	}
	return nil
}

func pinned(ctx context.Context, cpu int, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "taskset", append([]string{"-c", strconv.Itoa(cpu), program}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	cmd.WaitDelay = time.Second
	return cmd
}

// peakRSS returns a running process's highest resident size in bytes, or 0 once it has ended.
func peakRSS(pid int) uint64 {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	st, err := proc.NewStatus()
	if err != nil {
		return 0
	}
	return st.VmHWM
}

// A measurement is one run of one tool.
type measurement struct {
	summary
	steady   span          // under full load, without connection set-up and the closing report
	totalCPU time.Duration // the whole process, from rusage
	peakRSS  uint64        // bytes
	used     int           // connections that carried a request
	steal    float64       // share of the two cores' time, 0 to 1
	fault    error         // why the run does not count; nil for a valid one
}

// A sample pairs the server's counters with the generator's CPU time.
type sample struct {
	status
	at  time.Time
	cpu time.Duration
}

// A span is the difference between two samples.
type span struct {
	requests  int64
	wall, cpu time.Duration
}

const sampleInterval = 100 * time.Millisecond

func (r rig) measure(ctx context.Context, t tool, w workload, duration time.Duration) (measurement, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*duration+time.Minute)
	defer cancel()
	dir, err := os.MkdirTemp("", "rivals")
	if err != nil {
		return measurement{}, err
	}
	defer os.RemoveAll(dir)
	srv, err := startServer(ctx, r.serverCPU, dir, w)
	if err != nil {
		return measurement{}, err
	}
	defer srv.stop()

	m, samples, err := r.generate(ctx, srv, t.driver, job{workload: w, program: t.path, url: srv.baseURL() + w.path, dir: dir, duration: duration})
	if err != nil {
		return m, err
	}
	served, err := srv.status(ctx)
	if err != nil {
		return m, err
	}
	firsts, err := srv.firstRequests(ctx)
	if err != nil {
		return m, err
	}
	m.used, m.steady = len(firsts), steadySpan(samples, w.mustUse())
	return m, m.audit(w, served.requests, firsts)
}

// generate runs the generator to its end, sampling as it goes.
func (r rig) generate(ctx context.Context, srv server, driver driver, j job) (measurement, []sample, error) {
	var m measurement
	args, err := driver.args(j)
	if err != nil {
		return m, nil, err
	}
	before, err := host.CoreTimes(r.cpus())
	if err != nil {
		return m, nil, err
	}
	var stdout, stderr bytes.Buffer
	cmd := pinned(ctx, r.generatorCPU, j.program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		return m, nil, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()

	var samples []sample
	for running := true; running; {
		select {
		case err = <-ended:
			running = false
		case <-time.After(sampleInterval):
			st, statusErr := srv.status(ctx)
			at := time.Now()
			usage, usageErr := host.ProcessUsage(cmd.Process.Pid)
			if statusErr == nil && usageErr == nil {
				samples = append(samples, sample{st, at, usage.CPU})
			}
			m.peakRSS = max(m.peakRSS, peakRSS(cmd.Process.Pid))
		}
	}
	if err != nil {
		return m, nil, fmt.Errorf("%w: %s", err, &stderr)
	}
	after, err := host.CoreTimes(r.cpus())
	if err != nil {
		return m, nil, err
	}
	m.steal = float64(after.Steal-before.Steal) / float64(after.Busy+after.Idle+after.Steal-before.Busy-before.Idle-before.Steal)
	m.totalCPU = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	// A child's rusage starts from its parent's peak, so it only tells something above that.
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok && uint64(usage.Maxrss)<<10 > peakRSS(os.Getpid()) {
		m.peakRSS = max(m.peakRSS, uint64(usage.Maxrss)<<10)
	}
	if m.summary, err = driver.read(ctx, j, stdout.Bytes()); err != nil {
		return m, nil, fmt.Errorf("read the output: %w", err)
	}
	return m, samples, nil
}

// steadySpan returns the part of a run in which all connections were open and
// requests flowed. It is zero if there was none.
func steadySpan(samples []sample, connections int) span {
	if len(samples) == 0 {
		return span{}
	}
	// A sample that has the final count may lie after the load ended.
	final := samples[len(samples)-1].requests
	loaded := seq.Filter(samples, func(s sample) bool {
		return s.open >= connections && s.requests >= int64(connections) && s.requests != final
	})
	if len(loaded) == 0 {
		return span{}
	}
	first, last := loaded[0], loaded[len(loaded)-1]
	return span{requests: last.requests - first.requests, wall: last.at.Sub(first.at), cpu: last.cpu - first.cpu}
}

// audit checks a generator's summary against what the server saw.
func (m measurement) audit(w workload, served int64, firstRequests []int) error {
	switch {
	case m.failed > 0:
		return fmt.Errorf("%d requests failed", m.failed)
	case m.used < w.mustUse() || m.used > w.connections:
		return fmt.Errorf("used %d connections, not %d", m.used, w.connections)
	case m.ok > served || m.ok < served-int64(w.connections*w.perConnection()): // each stream may end with one in flight
		return fmt.Errorf("claims %d requests, but the server saw %d", m.ok, served)
	case slices.Min(firstRequests) < w.upload+w.message:
		return fmt.Errorf("the server read only %d bytes of a request", slices.Min(firstRequests))
	case m.steady.requests == 0 || m.steady.cpu == 0:
		return errors.New("never settled with all connections open; try a longer -duration")
	}
	return nil
}
