package conduct

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/generator"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// PollInterval is how often a host is sampled.
const PollInterval = 250 * time.Millisecond

// Poller samples a host, and says what has happened there since it was last asked.
type Poller interface {
	Poll(context.Context) (agent.Status, error)
}

// Host is a host that has a part in the turn.
type Host struct {
	Poller
	Role spec.Role
	// Index counts from 0 among the hosts of the role.
	Index int
	// BesideTarget is set if a target runs on the same machine, whose agent then says who has filled its disk.
	BesideTarget bool
	// Elsewhere marks the host that only looks after a target which runs on another, so that its readings are not the target's.
	Elsewhere bool
	// Actor is needed only for a stage with events. Origins is how many of the pool run on the host.
	Actor     Actor
	Origins   int
	RoundTrip time.Duration
}

// Loader generates loads, one at a time.
type Loader interface {
	// StartLoad connects and warms up. A poll then tells when the generator is ready for Begin.
	StartLoad(context.Context, generator.Order) error
	Begin(ctx context.Context, start time.Time) error
	StopLoad(context.Context) error
}

// Generator is a host that generates a share of each load.
type Generator struct {
	Host
	Loader
	CPUs int
}

// RigFault is a failure of a generator or an origin. One on the target's own host may be the target's doing.
type RigFault struct {
	error
	// Cause is the failure without the host and the phase.
	Cause error
}

func (f RigFault) Unwrap() error { return f.Cause }

// Poll returns what has happened on the host.
func (h Host) Poll(ctx context.Context) (agent.Status, error) {
	status, err := h.Poller.Poll(ctx)
	if h.Elsewhere {
		status.Sample, status.Disk = store.Sample{}, nil
	}
	return status, err
}

// Sample polls the host. The error is an Ending if the target has failed, or else a fault of the host.
func (h Host) Sample(ctx context.Context, phase result.Phase) (store.Sample, error) {
	status, err := h.Poll(ctx)
	return status.Sample, h.trouble(status, err, phase)
}

func (h Host) trouble(status agent.Status, err error, phase result.Phase) error {
	isTarget := h.Role == spec.TargetRole
	switch {
	case status.Disk != nil && isTarget:
		return FullDisk(*status.Disk, fmt.Sprintf("during the %s", phase))
	case status.Disk != nil && h.BesideTarget:
		return nil
	case status.Disk != nil:
		status.Fault = "its disk is full. Free some space there"
	}
	switch {
	case err != nil || status.Fault != "":
		cause := cmp.Or(err, errors.New(status.Fault))
		fault := fmt.Errorf("the %s's host failed during the %s: %w", h.Role, phase, cause)
		if isTarget {
			return fault
		}
		return RigFault{fault, cause}
	case status.Exit != "":
		return Ending{store.Crashed, fmt.Sprintf("it ended with %s during the %s", status.Exit, phase)}
	}
	return nil
}

// FullDisk blames the target only if its own files take at least half of the space that it found.
func FullDisk(disk agent.FullDisk, when string) error {
	written, free := humanize.IBytes(uint64(disk.Written)), humanize.IBytes(uint64(disk.Free))
	if disk.Free >= agent.LeastFreeDisk && 2*disk.Written >= disk.Free {
		return Ending{store.DiskFilled, fmt.Sprintf("it filled its disk %s: it wrote %s to its workdir, and %s were free at its start. Make it write less, or set TMPDIR to a larger disk", when, written, free)}
	}
	return fmt.Errorf("the target's disk is full %s. Of the %s that were free at its start, its own files in its workdir take %s. Free some space there, or set TMPDIR to a larger disk", when, free, written)
}

// Hosts are those of the origins, and last the target's.
type Hosts []Host

// Target returns the target's host.
func (hosts Hosts) Target() Host { return hosts[len(hosts)-1] }

// Check waits for one interval, and returns what has gone wrong on any of the hosts.
func (hosts Hosts) Check(ctx context.Context, phase result.Phase) error {
	if len(hosts) == 0 {
		return nil
	}
	err := Pause(ctx, PollInterval)
	for _, h := range hosts {
		if err == nil {
			_, err = h.Sample(ctx, phase)
		}
	}
	return err
}
