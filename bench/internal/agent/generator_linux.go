package agent

import (
	"errors"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/generator"
)

func (a *agent) StartLoad(order generator.Order, _ *None) error {
	return a.locked(func() error {
		cfg, err := order.Config()
		if err != nil {
			return err
		}
		l := generator.Start(a.ctx, cfg)
		a.load, a.cleanups = l, append(a.cleanups, func() error {
			l.Stop()
			return nil
		})
		return nil
	})
}

func (a *agent) Begin(clock time.Duration, _ *None) error {
	return a.locked(func() error {
		if a.load == nil {
			return errors.New("no load is waiting to begin")
		}
		return a.load.Begin(epoch.Add(clock))
	})
}

func (a *agent) StopLoad(None, *None) error {
	return a.locked(func() error {
		if a.load != nil {
			a.load.Stop()
		}
		return nil
	})
}
