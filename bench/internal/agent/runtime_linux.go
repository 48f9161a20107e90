package agent

import (
	"context"
	"net/netip"
	"syscall"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// targetRuntime is one way to run a target.
type targetRuntime interface {
	// survey notes whether the host has what the runtime itself needs.
	survey(context.Context, *Survey)
	needs(spec.Target) Needs
	// prepare fetches and builds what the target runs from. It leaves its scratch files for r to clean up.
	prepare(ctx context.Context, r *role, order PrepareOrder) (Prepared, error)
	// hostAddress is where a target reaches this machine.
	hostAddress(context.Context) netip.Addr
	// start gives p its instance. Even if it fails, it notes in p what it has rendered.
	start(ctx context.Context, p *program, d Deployment) error
	// purge removes what prepare has kept on the host.
	purge(context.Context) error
}

// runtimes holds each runtime by its name in a spec.
type runtimes map[spec.Runtime]targetRuntime

// instance is a running process tree, or a container and its side services.
type instance interface {
	// These are for sampling. They read memory and the kernel's files, and never run a command or wait for one.
	Exit() string
	Usage() (store.Usage, error)
	Queued() time.Duration
	SideUsage() map[string]store.Usage

	Done() <-chan struct{}
	Output(context.Context) string
	Version(context.Context) string
	Exec(ctx context.Context, service string, command []string) (string, error)
	// Signal goes to the process that was started, and not to its children.
	Signal(syscall.Signal) error
	Processes() ([]int, error)
	Confinement() (store.Confinement, error)
	Sockets(process.Port) (store.Sockets, error)
	// Stop cannot be cancelled, since cleaning up would have to begin it again. It has a deadline of its own.
	Stop() error
}

// hostError is a failure to start that cannot be the target's fault.
type hostError struct{ error }
