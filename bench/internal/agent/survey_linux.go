package agent

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/container"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/preflight"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const reachTimeout = 5 * time.Second

func (a *agent) Hello(_ None, reply *Greeting) error {
	machine, machineErr := host.Describe()
	cpus, coresErr := host.AllowedCPUs()
	cores, threads := host.PhysicalCores(os.DirFS("/sys"), cpus)
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	network, networkErr := networkNamespace()
	kernel := strings.TrimSpace(string(boot))
	*reply = Greeting{
		Protocol: Protocol, Build: thisBuild(), Machine: machine, Go: runtime.Version(),
		Kernel: kernel, Network: kernel + " " + network, Cores: cores, Threads: threads,
	}
	return errors.Join(machineErr, coresErr, bootErr, networkErr)
}

func networkNamespace() (string, error) {
	link, err := os.Readlink("/proc/self/ns/net")
	return strings.Trim(link, "net:[]"), err
}

func (a *agent) Survey(inquiry Inquiry, s *preflight.Survey) error {
	return a.locked(func() error {
		var files syscall.Rlimit
		machine, machineErr := host.Describe()
		cpus, cpusErr := host.AllowedCPUs()
		filesErr := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files)
		ports, portsErr := readSysctl(portRange)
		backlog, backlogErr := readSysctl(maxBacklog)
		if err := errors.Join(machineErr, cpusErr, filesErr, portsErr, backlogErr); err != nil {
			return err
		}
		*s = preflight.Survey{
			Machine: machine, CPUs: len(cpus), Descriptors: int(min(files.Max, 1<<30)),
			Ports: ports[len(ports)-1] - ports[0] + 1, Backlog: backlog[0], Disk: freeDisk(workRoot()),
		}
		if inquiry.Containers {
			var err error
			if s.Engine, err = container.Engine(a.ctx); err != nil {
				s.Engine, s.NoEngine = "", err.Error()
			}
		}
		if inquiry.Cgroups {
			return tryCgroup(s)
		}
		return nil
	})
}

// tryCgroup confines a program that does nothing, since only trying shows whether that is allowed.
func tryCgroup(s *preflight.Survey) error {
	p, err := process.Start(process.Config{Command: []string{"true"}, Limits: &spec.Limits{CPUs: 1, CPUPeriod: 100 * time.Millisecond, Memory: 1 << 30}})
	if err != nil {
		s.NoCgroup = err.Error()
		return nil
	}
	confinement, err := p.Confinement()
	s.Cgroup, s.NoCgroup = confinement.Cgroup, confinement.Unenforced
	return errors.Join(err, p.Stop())
}

func (a *agent) Missing(programs []string, missing *[]string) error {
	for _, name := range programs {
		if _, err := process.LookPath(name); err != nil {
			*missing = append(*missing, name)
		}
	}
	return nil
}

func (a *agent) Listen(address netip.Addr, bound *netip.AddrPort) error {
	return a.locked(func() (err error) {
		if *bound, err = freePort(address); err != nil {
			return err
		}
		listener, err := net.Listen("tcp", bound.String())
		if err == nil {
			a.cleanups = append(a.cleanups, listener.Close)
		}
		return err
	})
}

func (a *agent) Reach(address netip.AddrPort, problem *string) error {
	dialer := net.Dialer{Timeout: reachTimeout}
	conn, err := dialer.DialContext(a.ctx, "tcp", address.String())
	if err != nil {
		*problem = err.Error()
		return nil
	}
	return conn.Close()
}
