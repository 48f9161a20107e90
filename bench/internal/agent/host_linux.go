package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/cgroup"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/rpc"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/engine"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// claimName is an abstract socket that is bound and never read. Unlike a lock
// file it is the same for every user and TMPDIR, and the kernel frees it.
const claimName = "@rampbench/turn"

// hostService looks after the machine itself: it claims, tunes, surveys and clears it.
type hostService struct {
	*role
	runtimes runtimes
	// claimed is nil unless the agent has the host to itself.
	claimed    atomic.Pointer[net.UnixConn]
	assignment atomic.Pointer[Assignment]
}

func (h *hostService) register(s rpc.Server) {
	claimCall.Handle(s, in(h.role, h.claim))
	tuneCall.Handle(s, in(h.role, h.tune))
	assignCall.Handle(s, in(h.role, h.assign))
	surveyCall.Handle(s, in(h.role, h.survey))
	listenCall.Handle(s, in(h.role, h.listen))
	reachCall.Handle(s, reach)
	pruneCall.Handle(s, in(h.role, h.prune))
	purgeCall.Handle(s, in(h.role, h.purge))
}

func (h *hostService) claim(ctx context.Context, _ none) (bool, error) {
	claim, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: claimName})
	if errors.Is(err, syscall.EADDRINUSE) {
		return h.claimed.Load() != nil, nil
	} else if err != nil {
		return false, fmt.Errorf("claim the host: %w", err)
	}
	h.onCleanUp(claim.Close)
	publish(h.role, &h.claimed, claim)
	ctx, cancel := context.WithTimeout(ctx, quick/2)
	defer cancel()
	_, _ = cgroup.Sweep(), sweepWorkdirs(ctx) // what is left is no reason to refuse the host
	// What another user's agent left is not this one's to undo.
	if err := restoreSysctls(); !errors.Is(err, fs.ErrPermission) {
		return true, err
	}
	return true, nil
}

func (h *hostService) assign(_ context.Context, assignment Assignment) (none, error) {
	h.assignment.Store(&assignment)
	// Calls must be answered beside the load.
	profile, threads := assignment.Profile, max(len(assignment.CPUs), assignment.Profile.Threads, 1)
	load := engine.Config{Protocol: profile.Protocol, Connections: threads, Threads: threads, RequestsPerConnection: profile.RequestsPerConnection}
	runtime.GOMAXPROCS(load.Processors() + 1)
	// A GOGC or a GOMEMLIMIT that this process has inherited must not set the rig's pace.
	debug.SetGCPercent(load.GCPercent())
	debug.SetMemoryLimit(math.MaxInt64)
	return none{}, host.PinSelf(assignment.OwnCPUs)
}

func (h *hostService) prune(ctx context.Context, _ none) (none, error) {
	if h.claimed.Load() == nil {
		return none{}, errors.New("pruning needs the claim")
	}
	return none{}, pruneFixtures(ctx)
}

func (h *hostService) purge(ctx context.Context, _ none) (none, error) {
	if h.claimed.Load() == nil {
		return none{}, errors.New("purging needs the claim")
	}
	err := errors.Join(cgroup.Sweep(), sweepWorkdirs(ctx), pruneFixtures(ctx))
	for _, r := range h.runtimes {
		err = errors.Join(err, r.purge(ctx))
	}
	return none{}, err
}

func hello(context.Context, none) (Greeting, error) {
	machine, machineErr := host.Describe()
	cpus, coresErr := host.AllowedCPUs()
	cores, threads := host.PhysicalCores(os.DirFS("/sys"), cpus)
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	network, networkErr := networkNamespace()
	kernel := strings.TrimSpace(string(boot))
	return Greeting{
		Protocol: protocolVersion, Build: thisBuild(), Machine: machine, Go: runtime.Version(),
		Kernel: kernel, Network: kernel + " " + network, Cores: cores, Threads: threads,
	}, errors.Join(machineErr, coresErr, bootErr, networkErr)
}

func networkNamespace() (string, error) {
	link, err := os.Readlink("/proc/self/ns/net")
	return strings.Trim(link, "net:[]"), err
}

func (h *hostService) survey(ctx context.Context, inquiry Inquiry) (s Survey, err error) {
	machine, machineErr := host.Describe()
	cpus, cpusErr := host.AllowedCPUs()
	ports, portsErr := readSysctl(portRange)
	backlog, backlogErr := readSysctl(maxBacklog)
	if err := errors.Join(machineErr, cpusErr, portsErr, backlogErr); err != nil {
		return s, err
	}
	s = Survey{
		Machine: machine, CPUs: len(cpus), Descriptors: openFileLimit(),
		Ports: ports[len(ports)-1] - ports[0] + 1, Backlog: backlog[0], Disk: freeDisk(workRoot()),
	}
	// Older kernels do not show these inside a network namespace.
	receive, receiveErr := readSysctl("core/rmem_max")
	if send, err := readSysctl("core/wmem_max"); err == nil && receiveErr == nil {
		s.UDPBuffer = int64(min(receive[0], send[0]))
	}
	for name, r := range h.runtimes {
		if slices.Contains(inquiry.Runtimes, name) {
			r.survey(ctx, &s)
		}
	}
	if inquiry.Cgroups {
		err = tryCgroup(&s)
	}
	return s, err
}

// tryCgroup confines a program that does nothing, since only trying shows whether that is allowed.
func tryCgroup(s *Survey) error {
	p, err := process.Start(process.Config{Command: []string{"true"}, Limits: &spec.Limits{CPUs: 1, CPUPeriod: 100 * time.Millisecond, Memory: 1 << 30}})
	if err != nil {
		s.NoCgroup = err.Error()
		return nil
	}
	confinement, err := p.Confinement()
	s.Cgroup, s.NoCgroup = confinement.Cgroup, confinement.Unenforced
	return errors.Join(err, p.Stop())
}
