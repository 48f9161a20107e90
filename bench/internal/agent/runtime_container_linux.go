package agent

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/container"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// containerRuntime runs a container block with Docker and Compose.
type containerRuntime struct{}

func (containerRuntime) needs(spec.Target) Needs {
	return Needs{Preparation: true, OpenFileLimit: int(container.OpenFileLimit())}
}

func (containerRuntime) hostAddress(ctx context.Context) netip.Addr {
	return container.HostAddress(ctx)
}
func (containerRuntime) purge(ctx context.Context) error { return container.Purge(ctx) }

func (containerRuntime) survey(ctx context.Context, s *Survey) {
	var err error
	if s.Engine, err = container.Engine(ctx); err != nil {
		s.NoEngine = err.Error()
	}
}

// prepare pulls or builds the images, which may depend on the limits.
func (containerRuntime) prepare(ctx context.Context, r *role, order PrepareOrder) (prepared Prepared, _ error) {
	if order.Skipped {
		return prepared, nil
	}
	p, err := newProgram(r, &Assignment{Address: order.Address, Profile: order.Profile, Limits: order.Limits})
	if err != nil {
		return prepared, err
	}
	// Images cannot depend on the certificate, or on where the origins and the mock will be, but the block must still render.
	p.scope.Mock = p.scope.Listen
	placeholders := TargetOrder{Origins: slices.Repeat([]netip.AddrPort{p.Listen}, order.Profile.Origins.Count)}
	if order.Profile.TLS != "" {
		placeholders.TLS = &Certificate{}
	}
	if err := p.provide(placeholders); err != nil {
		return prepared, err
	}
	if prepared.Images, err = container.Prepare(ctx, order.Target.Container, p.scope, order.NoPull); err != nil {
		prepared.Failure = "bench could not pull or build its images: " + err.Error()
		prepared.hideInherited(container.BuildArgs(order.Target.Container, p.scope))
	}
	return prepared, nil
}

func (containerRuntime) start(ctx context.Context, p *program, d Deployment) error {
	var image string
	if len(d.Images) > 0 {
		image = d.Images[0].Reference // the target's own comes first
	}
	if err := writeFile(p.Workdir, containersFile, []byte(image), 0o644); err != nil {
		return hostError{err}
	}
	stack, err := container.Start(ctx, d.Target.Container, p.scope, p.assignment.enforced(), p.assignment.CPUs, p.assignment.OwnCPUs)
	if errors.Is(err, container.ErrLabel) {
		return hostError{err}
	}
	if failed, found := errors.AsType[container.StartError](err); found {
		p.env = failed.Env
	}
	if err == nil {
		p.instance, p.env, p.Files, p.began = stack, stack.Env(), stack.Files(), stack.Began
		p.renderConfig = func(scope programs.Scope) (config, error) {
			next, err := programs.Program(d.Target.Container).RenderStack(scope)
			return config{files: next.Files, reload: next.Reload, mounted: stack.Mounted()}, err
		}
	}
	return err
}
