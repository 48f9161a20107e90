//go:build linux

package process

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	nobody = 65534
	// scopedVariable is set once the tests have moved to a delegated scope.
	scopedVariable = "BENCH_TEST_SCOPED"
)

var (
	self, _ = os.Executable()
	roomy   = &spec.Limits{CPUs: 0.5, Memory: 256 << 20, CPUPeriod: 10 * time.Millisecond}
)

// parts are the programs that the test binary can play.
var parts = map[string]func(args []string) error{"agent": playAgent, "listen": playListener, "fill": playFiller}

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && parts[os.Args[1]] != nil {
		if err := parts[os.Args[1]](os.Args[2:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	// Under cgroup v2 the tests need a scope, as an agent does.
	if os.Getenv(scopedVariable) == "" {
		if command := host.Delegate(context.Background(), os.Args); !slices.Equal(command, os.Args) {
			panic(syscall.Exec(command[0], command, append(os.Environ(), scopedVariable+"=1")))
		}
	}
	goleak.VerifyTestMain(m)
}

// agentReport is what playAgent prints once its script is ready.
type agentReport struct {
	Supervisor  int
	OwnCPUs     []int
	PIDs        []int
	Dirs        []string
	Confinement store.Confinement
}

// playAgent takes a user ID, a core and a script. It runs the script under limits until its input ends.
func playAgent(args []string) error {
	uid, _ := strconv.Atoi(args[0])
	cpu, _ := strconv.Atoi(args[1])
	if uid != os.Geteuid() {
		if err := syscall.Setuid(uid); err != nil {
			return err
		}
	}
	if err := host.PinSelf([]int{cpu}); err != nil {
		return err
	}
	p, err := Start(Config{Command: sh(args[2]), CPUs: []int{cpu}, Limits: roomy})
	if err != nil {
		return err
	}
	for !strings.Contains(p.Output(), "ready\n") && p.Exit() == "" {
		time.Sleep(10 * time.Millisecond)
	}
	report := agentReport{Supervisor: p.supervisor.Process.Pid, PIDs: descendants(p.supervisor.Process.Pid), Dirs: groupDirs(p)}
	if report.Confinement, err = p.Confinement(); err != nil {
		return err
	}
	if report.OwnCPUs, err = host.AllowedCPUs(); err != nil {
		return err
	}
	if err := json.NewEncoder(os.Stdout).Encode(report); err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	return p.Stop()
}

// playListener shares each address, and as root then drops its privileges.
func playListener(addresses []string) error {
	for _, address := range addresses {
		listener, err := listenShared(address)
		if err != nil {
			return err
		}
		defer listener.Close()
	}
	if os.Geteuid() == 0 {
		if err := syscall.Setuid(nobody); err != nil {
			return err
		}
	}
	return idle()
}

// playFiller touches a number of MiB.
func playFiller(args []string) error {
	size, _ := strconv.Atoi(args[0])
	if _, err := unix.Mmap(-1, 0, size<<20, unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_POPULATE); err != nil {
		return err
	}
	return idle()
}

func idle() error {
	_, err := fmt.Println("ready")
	time.Sleep(10 * time.Minute)
	return err
}

func listenShared(address string) (net.Listener, error) {
	config := net.ListenConfig{Control: func(_, _ string, conn syscall.RawConn) error {
		return conn.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT, 1) })
	}}
	return config.Listen(context.Background(), "tcp", address)
}

func sh(script string) []string { return []string{"sh", "-c", script} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func needCgroups(t *testing.T) {
	t.Helper()
	if os.Getenv(scopedVariable) == "" {
		testparts.Root(t)
	}
}

// bothWays runs a test without a cgroup and with one.
func bothWays(t *testing.T, test func(t *testing.T, limits *spec.Limits)) {
	t.Run("pinned", func(t *testing.T) { test(t, nil) })
	t.Run("limited", func(t *testing.T) { test(t, roomy) })
}

func started(t *testing.T, cfg Config) *Process {
	t.Helper()
	if cfg.Limits != nil {
		needCgroups(t)
	}
	p, err := Start(cfg)
	must(t, err)
	t.Cleanup(func() { must(t, p.Stop()) })
	if p.unenforced != "" {
		t.Fatal(p.unenforced)
	}
	return p
}

func ready(t *testing.T, cfg Config) *Process {
	t.Helper()
	p := started(t, cfg)
	eventually(t, "the program is ready", func() bool { return strings.Contains(p.Output(), "ready\n") })
	return p
}

func finished(t *testing.T, cfg Config) *Process {
	t.Helper()
	p := started(t, cfg)
	<-p.Done()
	return p
}

func lastCPU(t *testing.T) int {
	t.Helper()
	cpus, err := host.AllowedCPUs()
	must(t, err)
	return cpus[len(cpus)-1]
}

func groupDirs(p *Process) []string {
	if p.group == nil {
		return nil
	}
	return p.group.Dirs()
}

func nothingLeft(pids []int, dirs []string) bool {
	return !slices.ContainsFunc(pids, running) && !slices.ContainsFunc(dirs, func(dir string) bool {
		_, err := os.Stat(dir)
		return err == nil
	})
}

// startAgent starts playAgent as a controller would.
func startAgent(t *testing.T, uid int, script string) (*exec.Cmd, agentReport) {
	t.Helper()
	command := host.Delegate(t.Context(), []string{self, "agent", strconv.Itoa(uid), strconv.Itoa(lastCPU(t)), script})
	agent := exec.Command(command[0], command[1:]...)
	agent.Stderr = os.Stderr
	input, err := agent.StdinPipe()
	must(t, err)
	output, err := agent.StdoutPipe()
	must(t, err)
	must(t, agent.Start())
	t.Cleanup(func() {
		input.Close()
		_ = agent.Wait() // some tests kill it
	})
	var report agentReport
	must(t, json.NewDecoder(output).Decode(&report))
	return agent, report
}
