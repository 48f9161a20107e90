package control

import (
	"context"
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/fromspec"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/preflight"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// openFiles returns how many open files the target says that it needs for this workload, or 0 if it does not say.
func (w Workload) openFiles(session *fleet.Session, s Subject) (need int, err error) {
	// Ports and folders are not known yet, so any stand in for them.
	scope := fromspec.Scope(w.Visible, s.Limits)
	if s.Target.Kind == spec.Proxy {
		// Each origin host runs at least one origin.
		scope.Origins = slices.Repeat([]programs.Endpoint{{}}, max(w.Visible.Origins.Count, len(session.Of(spec.OriginRole))))
	}
	if !s.Target.Source.IsZero() {
		scope.SourceDir = "source"
	}
	if w.Visible.AccessLog {
		scope.AccessLog = "access.log"
	}
	if w.Visible.TLS != "" {
		scope.TLS = &programs.TLSFiles{}
	}
	switch s.Runtime {
	case spec.ProcessRuntime:
		need, err = programs.Program(s.Target.Process).OpenFiles(scope)
	case spec.ContainerRuntime:
		need, err = programs.Program(s.Target.Container).StackOpenFiles(scope)
	}
	if err != nil {
		return 0, fmt.Errorf("target %q: %w", s.Target.Name, err)
	}
	return need, nil
}

// examineOpenFiles returns a finding for each target that says how many open files it needs.
func (w Workload) examineOpenFiles(ctx context.Context, session *fleet.Session, subjects []Subject) (findings []preflight.Finding, _ error) {
	host := session.Target()
	for _, s := range subjects {
		need, err := w.openFiles(session, s)
		if err != nil {
			return nil, err
		} else if need == 0 {
			continue
		}
		// The host is asked again, since tuning may have raised its limit.
		needs, err := host.Needs(ctx, s.Deployment)
		if err != nil {
			return nil, fmt.Errorf("host %q: %w", host.Name, err)
		}
		// Most targets need the same under all limits.
		if f := preflight.OpenFiles(host.Name, s.Target.Name, s.Runtime, need, needs.OpenFileLimit); !slices.Contains(findings, f) {
			findings = append(findings, f)
		}
	}
	return findings, nil
}
