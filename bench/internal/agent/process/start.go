//go:build linux

package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/cgroup"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
)

// Start runs a program in a process group of its own, pinned and in its cgroup
// from its first instruction. Where no cgroup can be made it runs all the same,
// and Confinement says why. Start first clears the cgroups of dead callers.
func Start(cfg Config) (*Process, error) {
	program, err := newLaunch(cfg)
	if err != nil {
		return nil, err
	}
	_ = cgroup.Sweep() // what is left is no reason not to start
	p, err := start(program, cfg)
	if refused, ok := errors.AsType[cgroupError](err); ok {
		cfg.Limits = nil
		if p, err = start(program, cfg); err == nil {
			p.unenforced = refused.Error()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", cfg.Command[0], err)
	}
	return p, nil
}

// cgroupError is a failure that running without limits would avoid.
type cgroupError struct{ error }

func start(program launch, cfg Config) (*Process, error) {
	p := &Process{earlier: Listening(), done: make(chan struct{}), cleared: make(chan struct{})}
	err := p.makeGroup(cfg)
	if err == nil {
		err = p.run(program)
	}
	if err != nil {
		return nil, errors.Join(err, p.Stop())
	}
	return p, nil
}

// makeGroup keeps this process on its cores, which making a cgroup can reset.
func (p *Process) makeGroup(cfg Config) error {
	if cfg.Limits == nil {
		return nil
	}
	before, err := host.AllowedCPUs()
	if err != nil {
		return err
	}
	if p.group, err = cgroup.New(*cfg.Limits, cfg.CPUs); err != nil {
		return cgroupError{err}
	}
	after, err := host.AllowedCPUs()
	if err != nil || slices.Equal(before, after) {
		return err
	}
	return host.PinSelf(before)
}

func (p *Process) run(program launch) error {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socketpair", err)
	}
	launcher := os.NewFile(uintptr(ends[0]), "launcher")
	defer launcher.Close()
	reports, err := p.startSupervisor(os.NewFile(uintptr(ends[1]), "launcher"))
	if err != nil {
		return fmt.Errorf("start the supervisor: %w", err)
	}
	_, err = fmt.Fscanln(reports, &p.pid)
	go p.watch(reports)
	if err != nil {
		return fmt.Errorf("hear from the supervisor: %w", err)
	}
	if p.group != nil {
		if err := p.group.Add(p.pid); err != nil {
			return cgroupError{err}
		}
	}
	if err := program.send(launcher); err != nil {
		return err
	}
	p.cpus = Affinity([]int{p.pid})
	return nil
}

// startSupervisor hands over the launcher's socket, and returns the pipe on which the supervisor reports.
func (p *Process) startSupervisor(launcher *os.File) (*os.File, error) {
	defer launcher.Close()
	output, farOutput, err := newOutput()
	if err != nil {
		return nil, err
	}
	p.output = output
	defer farOutput.Close()
	reports, farReports, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer farReports.Close()

	supervisor := &exec.Cmd{
		Path:       executable,
		Args:       []string{supervisorName},
		Env:        []string{}, // the program could read its parent's
		Stdout:     farOutput,
		Stderr:     farOutput,
		ExtraFiles: []*os.File{launcher, farReports},
		// A signal to this process's group must not take the supervisor too.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if p.group != nil {
		supervisor.Args = append(supervisor.Args, p.group.Dirs()...)
	}
	if p.supervisorInput, err = supervisor.StdinPipe(); err == nil {
		err = supervisor.Start()
	}
	if err != nil {
		reports.Close()
		return nil, err
	}
	p.supervisor = supervisor
	return reports, nil
}

// Run runs a program until it exits or ctx ends, and returns the end of what it
// printed. Any exit status but 0 is an error. Nothing that it started outlives it.
func Run(ctx context.Context, cfg Config) (output string, err error) {
	p, err := Start(cfg)
	if err != nil {
		return "", err
	}
	select {
	case <-p.Done():
		if p.Exit() != describe(0) && p.Exit() != Detached {
			err = errors.New(p.Exit())
		}
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	output = p.Output()
	return output, errors.Join(err, p.Stop())
}
