//go:build linux

package process

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func usageOf(t *testing.T, p *Process) store.Usage {
	t.Helper()
	usage, err := p.Usage()
	must(t, err)
	return usage
}

func confinementOf(t *testing.T, p *Process) store.Confinement {
	t.Helper()
	confinement, err := p.Confinement()
	must(t, err)
	return confinement
}

func TestUsageIncludesExitedChildren(t *testing.T) {
	// The child spins until /proc has charged it ten ticks.
	const spin = `sh -c 'until read -r s </proc/$$/stat; set -- $s; [ $((${14} + ${15})) -ge 10 ]; do :; done'`
	bothWays(t, func(t *testing.T, limits *spec.Limits) {
		for _, script := range []string{spin + "; echo ready; sleep 600", "(" + spin + " &) | cat; echo ready"} {
			p := ready(t, Config{Command: sh(script), Limits: limits})
			eventually(t, "the child's time is counted", func() bool { return usageOf(t, p).CPU >= 9*tick })
		}
	})
}

func TestUsageIncludesADaemonsMemory(t *testing.T) {
	bothWays(t, func(t *testing.T, limits *spec.Limits) {
		p := ready(t, Config{Command: append(sh(`setsid "$0" fill 64 &`), self), Limits: limits})
		<-p.Done()
		if got := usageOf(t, p).Memory; got < 60<<20 || got > 128<<20 {
			t.Errorf("memory is %d MiB, want about 64", got>>20)
		}
	})
}

func TestThrottlingIsCounted(t *testing.T) {
	p := started(t, Config{Command: sh("while :; do :; done"), Limits: &spec.Limits{CPUs: 0.1, CPUPeriod: 20 * time.Millisecond}})
	eventually(t, "it is throttled", func() bool {
		usage := usageOf(t, p)
		return usage.ThrottledPeriods >= 5 && usage.Periods >= usage.ThrottledPeriods
	})
}

func TestOOMKillIsNamed(t *testing.T) {
	cpus := []int{lastCPU(t)}
	limits := &spec.Limits{CPUs: 0.5, Memory: 32 << 20, CPUPeriod: 10 * time.Millisecond}
	p := finished(t, Config{Command: []string{self, "fill", "256"}, CPUs: cpus, Limits: limits})
	got := confinementOf(t, p)
	want := store.Confinement{
		Cgroup: got.Cgroup, Quota: 5 * time.Millisecond, Period: 10 * time.Millisecond, Memory: 32 << 20,
		CPUs: cpus, OOMKills: max(got.OOMKills, 1),
	}
	if diff := cmp.Diff(want, got); diff != "" || got.Cgroup == "" || p.Exit() != "signal: killed" {
		t.Errorf("ended with %q in cgroup %q\n%s", p.Exit(), got.Cgroup, diff)
	}
}

func TestConfinementSeesAWiderAffinity(t *testing.T) {
	all, err := host.AllowedCPUs()
	must(t, err)
	script := fmt.Sprintf("taskset -c %d sh -c 'echo ready; sleep 600' & wait", all[0])
	p := ready(t, Config{Command: sh(script), CPUs: []int{lastCPU(t)}})
	want := store.Confinement{CPUs: slices.Compact([]int{all[0], lastCPU(t)})}
	if diff := cmp.Diff(want, confinementOf(t, p)); diff != "" {
		t.Error(diff)
	}
}

func TestConfinementIsReadBack(t *testing.T) {
	p := ready(t, Config{Command: sh("sleep 600 & echo ready; wait"), Limits: roomy})
	before := confinementOf(t, p)
	dir := groupDirs(p)[0]
	quota, outside := filepath.Join(dir, "cpu.cfs_quota_us"), filepath.Dir(dir)
	if before.Cgroup == "v2" {
		quota = filepath.Join(dir, "cpu.max")
		if leaf := filepath.Join(outside, "bench-agent"); !nothingLeft(nil, []string{leaf}) {
			outside = leaf
		}
	}
	must(t, os.WriteFile(quota, []byte("7000"), 0))
	must(t, os.WriteFile(filepath.Join(outside, "cgroup.procs"), []byte(strconv.Itoa(p.pid)), 0))
	if after := confinementOf(t, p); before.Escaped != 0 || after.Escaped != 1 || after.Quota != 7*time.Millisecond {
		t.Errorf("went from %+v to %+v", before, after)
	}
	must(t, p.Stop())
	if running(p.pid) {
		t.Error("the escaped process outlived Stop")
	}
}

func TestSockets(t *testing.T) {
	proc, err := procfs.Self()
	must(t, err)
	status, err := proc.NewStatus()
	must(t, err)
	if os.Geteuid() == 0 && status.CapEff&(1<<unix.CAP_SYS_PTRACE) == 0 {
		t.Skip("without CAP_SYS_PTRACE, root cannot see the sockets of a process that dropped its privileges")
	}
	bothWays(t, func(t *testing.T, limits *spec.Limits) {
		stale, err := listenShared("127.0.0.1:0")
		must(t, err)
		defer stale.Close()
		address, port := stale.Addr().String(), stale.Addr().(*net.TCPAddr).Port
		addresses := []string{address, "127.0.0.1:0"}
		if probe, err := net.Listen("tcp", "[::1]:0"); err == nil {
			probe.Close()
			addresses = append(addresses, fmt.Sprintf("[::1]:%d", port))
		}
		p := ready(t, Config{Command: slices.Concat(sh(`setsid "$0" listen "$@" &`), []string{self}, addresses), Limits: limits})
		check := func(foreign int) {
			t.Helper()
			want := store.Sockets{Own: len(addresses) - 1, Foreign: foreign}
			if got, err := p.Sockets(Port{Number: port}); err != nil || got != want {
				t.Errorf("got %+v (%v), want %+v", got, err, want)
			}
		}
		client, err := net.Dial("tcp", address)
		must(t, err)
		defer client.Close()
		check(1)
		late, err := listenShared(address)
		must(t, err)
		check(2)
		late.Close()
		stale.Close()
		check(0)
	})
}

func TestUDPSocketsAndTheirDrops(t *testing.T) {
	listen := func() *net.UDPConn {
		socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
		must(t, err)
		t.Cleanup(func() { socket.Close() })
		return socket
	}
	stale := listen()
	earlier, own := Listening(), listen()
	must(t, own.SetReadBuffer(1))
	for range 100 {
		_, err := stale.WriteTo(make([]byte, 1000), own.LocalAddr())
		must(t, err)
	}
	count := func(socket *net.UDPConn) store.Sockets {
		got, err := earlier.Sockets(Port{socket.LocalAddr().(*net.UDPAddr).Port, true}, func() ([]int, error) { return []int{os.Getpid()}, nil })
		must(t, err)
		return got
	}
	if got := count(own); got.Own != 1 || got.Foreign != 0 || got.Dropped < 50 || count(stale) != (store.Sockets{Foreign: 1}) {
		t.Errorf("its own port has %+v, and the stale one %+v", got, count(stale))
	}
}
