package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/rpc"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/sampler"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// targetService prepares, starts, inspects and stops a target, with whichever runtime the order names.
type targetService struct {
	*role
	runtimes   runtimes
	assignment func() *Assignment
	// reserved is the folder and port of an application, from before its start.
	reserved, running atomic.Pointer[program]
	sampling          atomic.Pointer[sampler.Sampler]
}

func (t *targetService) register(s rpc.Server) {
	needsCall.Handle(s, t.needs)
	prepareCall.Handle(s, in(t.role, t.prepare))
	startTargetCall.Handle(s, in(t.role, t.start))
	inspectCall.Handle(s, in(t.role, t.inspect))
	outputCall.Handle(s, in(t.role, t.output))
	startSamplingCall.Handle(s, in(t.role, t.startSampling))
	stopSamplingCall.Handle(s, in(t.role, t.stopSampling))
	stopTargetCall.Handle(s, in(t.role, t.stop))
}

func (t *targetService) needs(_ context.Context, d Deployment) (Needs, error) {
	if runtime, found := t.runtimes[d.Runtime]; found {
		return runtime.needs(d.Target), nil
	}
	return Needs{}, nil // a direct target
}

func (t *targetService) runtime(d Deployment) (targetRuntime, error) {
	if runtime, found := t.runtimes[d.Runtime]; found {
		return runtime, nil
	}
	return nil, fmt.Errorf("there is no runtime %q", d.Runtime)
}

func (t *targetService) prepare(ctx context.Context, order PrepareOrder) (Prepared, error) {
	runtime, err := t.runtime(order.Deployment)
	if err != nil {
		return Prepared{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, prepareTimeout, fmt.Errorf("it took longer than %v, which is the limit for one fetch and build", prepareTimeout))
	defer cancel()
	return runtime.prepare(ctx, t.role, order)
}

func (t *targetService) start(ctx context.Context, order TargetOrder) (TargetStart, error) {
	runtime, err := t.runtime(order.Deployment)
	if err != nil {
		return TargetStart{}, err
	}
	p, err := t.nextProgram()
	if err == nil {
		err = p.provide(order)
	}
	if err != nil {
		return TargetStart{}, err
	}
	p.limits, p.free = new(p.assignment.enforced()), freeDisk(p.Workdir) // the fixtures are in place by now
	err = runtime.start(ctx, p, order.Deployment)
	if errors.As(err, new(hostError)) {
		return TargetStart{}, err
	}
	if err == nil {
		t.onCleanUp(p.Stop)
		publish(t.role, &t.running, p)
		err = p.awaitReady(p, ctx)
		p.Startup = time.Since(p.began)
	}
	if err != nil {
		p.Failure, p.Disk = err.Error(), p.fullDisk()
	}
	reply := p.TargetStart
	reply.WorkdirInMemory, reply.PrivateEnv = inMemory(p.Workdir), p.privateEnv()
	// An application is asked once it has settled, and the side of a pair in its trial.
	known := p.assignment.Mode == store.Together || p.assignment.Mode == store.Alternated
	if p.instance != nil && (p.application == nil || err != nil) && !known && ctx.Err() == nil {
		reply.Version = p.instance.Version(ctx)
	}
	return reply, nil
}

// nextProgram copies one that is reserved, so that a start that is cancelled leaves it as it was.
func (t *targetService) nextProgram() (*program, error) {
	if reserved := t.reserved.Load(); reserved != nil {
		return new(*reserved), nil
	}
	return newProgram(t.role, t.assignment())
}

// exit says how the target ended, if it has.
func (t *targetService) exit() string {
	if p := t.running.Load(); p != nil {
		return p.Exit()
	}
	return ""
}

func (t *targetService) output(ctx context.Context, _ none) (string, error) {
	if p := t.running.Load(); p != nil {
		return p.Output(ctx) + p.mockOutput(), nil
	}
	return "", nil
}

func (t *targetService) inspect(context.Context, none) (reply Inspection, err error) {
	p := t.running.Load()
	if p == nil {
		return reply, errors.New("no target was started")
	}
	if sockets, err := p.Sockets(p.port()); err == nil {
		reply.Sockets = &sockets
	}
	reply.Confinement, err = p.Confinement()
	return reply, err
}

func (t *targetService) stop(ctx context.Context, _ none) (end TargetEnd, err error) {
	// What it prints on being stopped would push out what it printed under load.
	end.Output, _ = t.output(ctx, none{})
	p := t.running.Load()
	if p == nil || ctx.Err() != nil {
		return end, nil
	}
	t.running.Store(nil)
	_ = p.Stop() // it fails in the same way when the agent cleans up
	if p.scope.AccessLog == "" {
		return end, nil
	}
	var lines lineCounter
	if log, openErr := os.Open(p.scope.AccessLog); openErr == nil { // one that the target removed has no lines
		_, err = io.Copy(&lines, log)
		err = errors.Join(err, log.Close())
	}
	end.LogLines = new(max(int64(lines)-p.probes, 0))
	return end, err
}

type lineCounter int64

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte{'\n'}))
	return len(p), nil
}
