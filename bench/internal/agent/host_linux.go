package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"syscall"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/cgroup"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/rpc"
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
	// Each event loop keeps a processor, and calls must still be answered.
	runtime.GOMAXPROCS(max(len(assignment.CPUs), assignment.Profile.Threads) + 2)
	// A GOGC or a GOMEMLIMIT that this process has inherited must not set the rig's pace.
	debug.SetGCPercent(100)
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
