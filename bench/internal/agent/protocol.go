// Package agent is the process that does a turn's work on a host, and the
// controller's client for it. They speak over the agent's stdin and stdout, and
// calls.go lists every call. The agent opens no control port, and stops all that
// it started when its input ends or its lease lapses. It serves on Linux alone.
// It may import the packages below it, wire, store, stage, specfile, result and spec, and nothing of the controller.
package agent

import (
	"net/netip"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/generator"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/source"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// The agent's command line is Command, and then any of the options.
const (
	// Command is the first argument that makes a binary the agent.
	Command = "bench-agent"
	// Delegated has a target's agent first move into a cgroup of its own, where systemd must grant one.
	Delegated = "delegated"
	// Installed says that the agent has a folder of its own, which destroy removes.
	// Built sources are then kept in it, and otherwise with the user's other caches.
	Installed = "installed"
)

// protocolVersion tells agents apart that are too old or too new to compare their build.
const protocolVersion = 7

const (
	// lease is how long an agent goes on without hearing from its controller.
	lease     = 10 * time.Second
	heartbeat = 2 * time.Second
	// prepareTimeout is how long one target's fetching and building may take.
	prepareTimeout = time.Hour
)

// Greeting is what an agent says of itself and its machine.
type Greeting struct {
	Protocol int
	Build    build
	Machine  result.Machine
	Go       string
	// Kernel is the same for hosts on one running kernel, and Network for those that also share its network namespace.
	Kernel, Network string
	// Cores lists the CPUs that it may use, grouped by the physical core that they share.
	Cores [][]int
	// Threads lists, for each of those cores, all of its CPUs: also those that the agent may not use.
	Threads [][]int
}

// Assignment is an agent's place in a turn.
type Assignment struct {
	Role spec.Role
	// CPUs are the role's cores, and OwnCPUs those of the agent process, which keeps off a target's.
	CPUs, OwnCPUs []int
	// Siblings is the other hardware threads of a target's cores.
	Siblings []int
	// Address is where the role listens.
	Address netip.Addr
	Profile spec.Profile
	Limits  spec.Limits
	// Mode is empty outside a paired round.
	Mode store.Mode
	// Staggered is set for one of the two sides of a paired round.
	Staggered bool
}

// enforced returns the limits that a target is held to. Its blocks see the whole limits, so that it is set up as in any other turn.
func (a Assignment) enforced() spec.Limits {
	limits := a.Limits
	if a.Mode == store.Together {
		limits.CPUs /= 2
		// The kernel takes no quota under a millisecond.
		if limits.CPUs*limits.CPUPeriod.Seconds() < time.Millisecond.Seconds() {
			limits.CPUPeriod *= 2
		}
		// With equal periods, one side's quota would come just before the other's all through
		// a round, which is worth several percent. Periods that differ meet in every phase.
		switch step := limits.CPUPeriod / 25; {
		case !a.Staggered:
		case limits.CPUPeriod+step > time.Second: // the longest that the kernel takes
			limits.CPUPeriod -= step
		default:
			limits.CPUPeriod += step
		}
	}
	return limits
}

// OriginOrder is a share of the profile's origin pool to start.
type OriginOrder struct {
	Count int
	// Key is what the embedded origins prove their replies with.
	Key []byte
	// Protocol is what they speak. TLS is set only where the load goes straight to them.
	Protocol string
	TLS      *Certificate
}

// Deployment is a target, the runtime that starts it, and what Prepare has made for it.
type Deployment struct {
	Target spec.Target
	// Runtime is empty for a direct target, which has nothing to start, and store.ByURL for one that is running already.
	Runtime spec.Runtime
	Prepared
}

// Needs is what a deployment takes on its host.
type Needs struct {
	// Programs must be installed, and Missing lists those that are not.
	Programs, Missing []string
	// Preparation says that there is something to fetch or build, which would disturb another run.
	Preparation bool
	// OpenFileLimit is the most open files that the host can give the target.
	OpenFileLimit int
}

// PrepareOrder is a target to fetch and build, and the turns that it is for.
type PrepareOrder struct {
	Deployment
	Address netip.Addr
	Profile spec.Profile
	Limits  spec.Limits
	// Skipped says that the limits do not fit the host, so that nothing which depends on them is needed.
	Skipped bool
	NoPull  bool
	// Snapshot is the target's code, if its git repository is on the controller's machine.
	Snapshot *source.Snapshot
}

// Prepared is how fetching and building went.
type Prepared struct {
	Images    []result.Image
	Source    result.Source
	SourceDir string
	// Failure says why the target cannot run, and Output is the end of what was
	// printed on the way. Unlike a call's error, the failure is the target's own.
	Failure, Output string
	// Unsuited says why the target is not for this host.
	Unsuited string
}

// Inquiry says what a survey should try out beyond the usual.
type Inquiry struct {
	Cgroups  bool
	Runtimes []spec.Runtime
}

// Survey is what a host has.
type Survey struct {
	Machine result.Machine
	// CPUs counts those that the agent may use.
	CPUs, Descriptors, Ports, Backlog int
	// UDPBuffer is the largest buffer that a socket may ask for, in bytes, or 0 if that is not known.
	UDPBuffer int64
	// Disk is the free space for temporary files.
	Disk int64
	// Cgroup is "v1" or "v2", or empty with the reason in NoCgroup. Both are empty unless the inquiry asks.
	Cgroup, NoCgroup string
	// Engine is the versions of Docker and Compose, or empty with the reason in NoEngine. Both are empty unless a runtime needs them.
	Engine, NoEngine string
}

// Route is a way that load will take.
type Route struct {
	To  netip.AddrPort
	UDP bool
}

// TargetOrder is a target to start.
type TargetOrder struct {
	Deployment
	Origins []netip.AddrPort
	// TLS is nil for plain text.
	TLS *Certificate
}

// TargetStart is how a start went.
type TargetStart struct {
	Listen  netip.AddrPort
	Version string
	Files   map[string]string
	// Command is that of a process.
	Command []string
	Workdir string
	// WorkdirInMemory is set if that lies on a tmpfs or a ramfs.
	WorkdirInMemory bool
	// Environment is that of a process, fit to publish.
	Environment map[string]string
	// PrivateEnv lists the variables from the spec, as NAME=value, which stored text must not quote.
	PrivateEnv []string
	// Startup is how long the target took to answer, or to be ready.
	Startup time.Duration
	// Failure says why the target never answered. Disk is then set if its disk is full.
	Failure string
	Disk    *FullDisk
}

// eventOrder is the firings that a host is to carry out, and the agent's clock at the start of their schedule.
type eventOrder struct {
	Clock   time.Duration
	Firings []stage.Firing
}

// TargetEnd is what a target left.
type TargetEnd struct {
	Output string
	// LogLines is what the load added to the access log; nil if there is none.
	LogLines *int64
}

// CPUProfile is what was sampled of a target.
type CPUProfile struct {
	Pprof []byte
	Gaps  []store.Gap
}

// Inspection is a running target as the kernel sees it.
type Inspection struct {
	// Sockets is nil where their owners cannot be seen.
	Sockets     *store.Sockets
	Confinement store.Confinement
}

// Status is what has happened since the last poll.
type Status struct {
	Sample store.Sample
	// Clock is the agent's when it took the sample.
	Clock time.Duration
	// Status is that of the generator's load. Its Fault also tells of a failure of the origins.
	generator.Status
	// Fired holds the events that have ended since the last poll.
	Fired []store.Event
	// Exit says how the target ended, if it has.
	Exit string
	// Disk is set if the disk of a program's workdir is full.
	Disk *FullDisk
}

// LeastFreeDisk is the space under which a disk counts as full.
const LeastFreeDisk = 256 << 10

// FullDisk is what is known of why a workdir's disk is full.
type FullDisk struct {
	// Free is the space that it had when a target started.
	Free int64
	// Written is what the workdir holds beside bench's own access log and fixtures.
	Written int64
}

// ApplicationOrder is what to put in place for an application, before it starts.
type ApplicationOrder struct {
	Deployment
	// Fixtures defines all that the scenarios need, and Place names those that lie in the data folder.
	Fixtures map[string]spec.Fixture
	Place    []string
	// Spare is the disk space that the tasks need beyond that.
	Spare int64
}

// PreparedApplication is the application block as it was rendered, or why it could not be.
type PreparedApplication struct {
	programs.Application
	Failure string
}

// StepResult is how a set-up step went.
type StepResult struct {
	Request spec.Request
	Session programs.Session
	Failure string
}

// RouteOrder is a request, and the name by which the target's routes know it.
type RouteOrder struct {
	Name    string
	Request spec.Request
	Reply   spec.Reply
}

// Routed is a request as the target takes it, or why that could not be rendered.
type Routed struct {
	programs.Route
	// Public is the request without what was captured, its body or the values of its headers.
	Public  spec.Request
	Failure string
}

// timedRun is a timed request. Clock is the agent's at its start.
type timedRun struct {
	Run   store.TaskRun
	Clock time.Duration
}

// CheckOrder is what a run of a task must have left.
type CheckOrder struct {
	Check      spec.DiskCheck
	BodyDigest string
}
