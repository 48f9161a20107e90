package conduct

import (
	"context"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/generator"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/engine"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// InProcess returns a generator in this process, which needs no agent and so runs on any
// system. It sends cfg's request to cfg's URL, at the pace of each stage.
func InProcess(cfg engine.Config) Generator {
	g := &inProcess{cfg: cfg}
	return Generator{Host: Host{Poller: g, Role: spec.GeneratorRole}, Loader: g, CPUs: 1}
}

type inProcess struct {
	cfg  engine.Config
	load *generator.Load
}

func (g *inProcess) StartLoad(ctx context.Context, order generator.Order) error {
	// As on an agent, the load outlives the call, and the conductor stops it.
	g.load = generator.Start(context.WithoutCancel(ctx), order.Pace(g.cfg))
	return nil
}

func (g *inProcess) Begin(_ context.Context, start time.Time) error { return g.load.Begin(start) }

func (g *inProcess) StopLoad(context.Context) error {
	g.load.Stop()
	return nil
}

func (g *inProcess) Poll(context.Context) (agent.Status, error) {
	status := agent.Status{Status: g.load.Status()}
	// Where this process's use can be read, the verdict can tell a generator at its limit from a server at its own.
	if usage, err := host.SelfUsage(); err == nil {
		status.Sample = store.Sample{Role: spec.GeneratorRole, Time: time.Now().UTC(), Usage: usage}
	}
	return status, nil
}
