package agent

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/application"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/generator"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/rpc"
)

// generatorService runs loads, one at a time, and times single requests.
type generatorService struct {
	*role
	load atomic.Pointer[generator.Load]
}

func (g *generatorService) register(s rpc.Server) {
	startLoadCall.Handle(s, in(g.role, g.startLoad))
	beginCall.Handle(s, in(g.role, g.begin))
	stopLoadCall.Handle(s, in(g.role, g.stopLoad))
	timeRequestCall.Handle(s, func(ctx context.Context, request application.TimedRequest) (timedRun, error) {
		run := request.Time(ctx)
		return timedRun{run, run.Start.Sub(epoch)}, nil
	})
	bodyDigestCall.Handle(s, application.BodyDigest)
}

func (g *generatorService) startLoad(ctx context.Context, order generator.Order) (none, error) {
	cfg, err := order.Config()
	if err != nil {
		return none{}, err
	}
	load := generator.Start(context.WithoutCancel(ctx), cfg)
	g.onCleanUp(func() error {
		load.Stop()
		return nil
	})
	publish(g.role, &g.load, load)
	return none{}, nil
}

func (g *generatorService) begin(_ context.Context, clock time.Duration) (none, error) {
	if load := g.load.Load(); load != nil {
		return none{}, load.Begin(epoch.Add(clock))
	}
	return none{}, errors.New("no load is waiting to begin")
}

func (g *generatorService) stopLoad(context.Context, none) (none, error) {
	if load := g.load.Load(); load != nil {
		load.Stop()
	}
	return none{}, nil
}

func (g *generatorService) status() generator.Status {
	if load := g.load.Load(); load != nil {
		return load.Status()
	}
	return generator.Status{}
}
