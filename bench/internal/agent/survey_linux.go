package agent

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const reachTimeout = 5 * time.Second

func hello(context.Context, none) (Greeting, error) {
	machine, machineErr := host.Describe()
	cpus, coresErr := host.AllowedCPUs()
	cores, threads := host.PhysicalCores(os.DirFS("/sys"), cpus)
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	network, networkErr := networkNamespace()
	kernel := strings.TrimSpace(string(boot))
	return Greeting{
		Protocol: protocol, Build: thisBuild(), Machine: machine, Go: runtime.Version(),
		Kernel: kernel, Network: kernel + " " + network, Cores: cores, Threads: threads,
	}, errors.Join(machineErr, coresErr, bootErr, networkErr)
}

func networkNamespace() (string, error) {
	link, err := os.Readlink("/proc/self/ns/net")
	return strings.Trim(link, "net:[]"), err
}

func (h *hostService) survey(ctx context.Context, inquiry Inquiry) (s Survey, err error) {
	var files syscall.Rlimit
	machine, machineErr := host.Describe()
	cpus, cpusErr := host.AllowedCPUs()
	filesErr := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files)
	ports, portsErr := readSysctl(portRange)
	backlog, backlogErr := readSysctl(maxBacklog)
	if err := errors.Join(machineErr, cpusErr, filesErr, portsErr, backlogErr); err != nil {
		return s, err
	}
	s = Survey{
		Machine: machine, CPUs: len(cpus), Descriptors: int(min(files.Max, 1<<30)),
		Ports: ports[len(ports)-1] - ports[0] + 1, Backlog: backlog[0], Disk: freeDisk(workRoot()),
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

func (h *hostService) listen(_ context.Context, ip netip.Addr) (netip.AddrPort, error) {
	listener, address, err := listenOnFreePort(ip)
	if err == nil {
		h.onCleanUp(listener.Close)
	}
	return address, err
}

func reach(ctx context.Context, address netip.AddrPort) (problem string, _ error) {
	dialer := net.Dialer{Timeout: reachTimeout}
	conn, err := dialer.DialContext(ctx, "tcp", address.String())
	if err != nil {
		return err.Error(), nil
	}
	return "", conn.Close()
}
