package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"syscall"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/container"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
)

// claimName is an abstract socket that is bound and never read. Unlike a lock
// file it is the same for every user and TMPDIR, and the kernel frees it.
const claimName = "@rampbench/turn"

func (a *agent) Claim(_ None, claimed *bool) error {
	return a.locked(func() error {
		claim, err := net.ListenPacket("unixgram", claimName)
		if errors.Is(err, syscall.EADDRINUSE) {
			return nil
		} else if err != nil {
			return fmt.Errorf("claim the host: %w", err)
		}
		*claimed, a.claimed, a.releases = true, true, append(a.releases, claim.Close)
		ctx, cancel := context.WithTimeout(a.ctx, callTimeout/2)
		defer cancel()
		_, _ = process.Sweep(), sweepWorkdirs(ctx) // what is left is no reason to refuse the host
		// What another user's agent left is not this one's to undo.
		if err := restoreSysctls(); !errors.Is(err, fs.ErrPermission) {
			return err
		}
		return nil
	})
}

func (a *agent) Purge(order PurgeOrder, _ *None) error {
	return a.locked(func() error {
		if !a.claimed {
			return errors.New("purging needs the claim")
		}
		err := errors.Join(process.Sweep(), sweepWorkdirs(a.ctx), container.Purge(a.ctx), pruneFixtures())
		if order.Installed {
			err = errors.Join(err, removeInstalledSources(a.ctx))
		}
		return err
	})
}

func (a *agent) Prune(None, *None) error {
	return a.locked(func() error {
		if !a.claimed {
			return errors.New("pruning needs the claim")
		}
		return pruneFixtures()
	})
}
