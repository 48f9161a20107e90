package agent

import (
	"context"
	"errors"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/sampler"
)

func (t *targetService) startSampling(context.Context, none) (denied string, _ error) {
	p := t.running.Load()
	if p == nil {
		return "", errors.New("no target was started")
	}
	pids, err := p.Processes()
	if err != nil {
		return "", err
	}
	started, err := sampler.Start(pids, process.Affinity(pids))
	if err != nil {
		return err.Error(), nil
	}
	t.onCleanUp(started.Close)
	publish(t.role, &t.sampling, started)
	return "", nil
}

func (t *targetService) stopSampling(context.Context, none) (CPUProfile, error) {
	running := t.sampling.Swap(nil)
	if running == nil {
		return CPUProfile{}, errors.New("no target is being sampled")
	}
	capture, err := running.Stop()
	return CPUProfile{Pprof: capture.Profile, Gaps: capture.Gaps}, err
}
