package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/source"
)

func (a *agent) PrepareSource(order SourceOrder, reply *Prepared) error {
	return a.locked(func() (err error) {
		if a.sources.Cache, err = sourceCache(order.Installed); err != nil {
			return fmt.Errorf("find a folder for sources: %w", err)
		}
		ctx, cancel := a.preparing()
		defer cancel()
		outcome, err := a.sources.Obtain(ctx, order.Source)
		*reply = Prepared{Source: outcome.Source, SourceDir: outcome.Dir, Output: outcome.Output}
		if errors.Is(err, source.ErrNoRelease) {
			reply.Unsuited = err.Error()
		} else if err != nil {
			reply.Failure = "its source could not be had: " + err.Error()
		}
		reply.hideInherited(process.Entries(order.Source.Env))
		return a.ctx.Err()
	})
}

func removeInstalledSources(ctx context.Context) error {
	cache, err := sourceCache(true)
	if err != nil {
		return err
	}
	return source.RemoveCache(ctx, cache)
}

func sourceCache(installed bool) (string, error) {
	if installed {
		self, err := os.Executable()
		return filepath.Join(filepath.Dir(self), "sources"), err
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "bench", "sources"), err
}
