package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/source"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const versionTimeout = 10 * time.Second

// processRuntime runs a process block, from the target's source if it has one.
type processRuntime struct {
	// installed is the agent's option of that name.
	installed bool
	sources   source.Fetcher
	// built holds how each target's source went, by its name. A source does not depend on the limits.
	built map[string]Prepared
}

func newProcessRuntime(installed bool) *processRuntime {
	return &processRuntime{installed: installed, built: map[string]Prepared{}}
}

func (*processRuntime) survey(context.Context, *Survey) {}

func (*processRuntime) hostAddress(context.Context) netip.Addr {
	return netip.AddrFrom4([4]byte{127, 0, 0, 1})
}

func (*processRuntime) needs(target spec.Target) Needs {
	needs := Needs{Programs: target.Requires, Preparation: !target.Source.IsZero(), OpenFileLimit: openFileLimit()}
	for _, name := range target.Requires {
		if _, err := process.LookPath(name); err != nil {
			needs.Missing = append(needs.Missing, name)
		}
	}
	return needs
}

func (r *processRuntime) prepare(ctx context.Context, _ *role, order PrepareOrder) (_ Prepared, err error) {
	target := order.Target
	if prepared, known := r.built[target.Name]; known {
		return prepared, nil
	}
	if len(r.needs(target).Missing) > 0 {
		// Its turn names the programs, if they are still missing then.
		return Prepared{Unsuited: "a program that it requires was not installed when the run began, so its source was not built. Run again"}, nil
	}
	if r.sources.Cache, err = r.cache(); err != nil {
		return Prepared{}, fmt.Errorf("find a folder for sources: %w", err)
	}
	outcome, err := r.sources.Obtain(ctx, target.Source, order.Snapshot)
	prepared := Prepared{Source: outcome.Source, SourceDir: outcome.Dir, Output: outcome.Output}
	if errors.Is(err, source.ErrNoRelease) {
		prepared.Unsuited = err.Error()
	} else if err != nil {
		prepared.Failure = "bench could not fetch or build its source: " + err.Error()
	}
	prepared.hideInherited(process.Entries(target.Source.Env))
	if !errors.Is(ctx.Err(), context.Canceled) {
		r.built[target.Name] = prepared
	}
	return prepared, nil
}

func (r *processRuntime) cache() (string, error) {
	if r.installed {
		self, err := os.Executable()
		return filepath.Join(filepath.Dir(self), "sources"), err
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "bench", "sources"), err
}

// purge leaves a cache among the user's own alone.
func (r *processRuntime) purge(ctx context.Context) error {
	if !r.installed {
		return nil
	}
	cache, err := r.cache()
	if err != nil {
		return err
	}
	return source.RemoveCache(ctx, cache)
}

func (*processRuntime) start(_ context.Context, p *program, d Deployment) error {
	launch, err := programs.Program(d.Target.Process).Render(p.scope)
	if err != nil {
		return err
	}
	p.Files, p.Command, p.Environment, p.env = launch.Files, launch.Command, process.PublicEnv(launch.Env), process.Entries(launch.Env)
	p.renderConfig = func(scope programs.Scope) (config, error) {
		next, err := programs.Program(d.Target.Process).Render(scope)
		return config{files: next.Files, reload: next.Reload}, err
	}
	for name, text := range launch.Files {
		if err := writeFile(p.Workdir, name, []byte(text), cmp.Or(launch.Modes[name], 0o644)); err != nil {
			return err
		}
	}
	started, err := process.Start(process.Config{Command: launch.Command, Env: launch.Env, Dir: p.Workdir, CPUs: p.assignment.CPUs, Limits: p.limits})
	if err == nil {
		p.instance, p.began = processInstance{started, launch, p.Workdir}, time.Now()
	}
	return err
}

// processInstance is a process tree, and what it takes to run commands beside it.
type processInstance struct {
	*process.Process
	launch  programs.Launch
	workdir string
}

func (p processInstance) Output(context.Context) string   { return p.Process.Output() }
func (processInstance) SideUsage() map[string]store.Usage { return nil }

func (p processInstance) Exec(ctx context.Context, service string, command []string) (string, error) {
	if service != "" {
		return "", fmt.Errorf("a process has no side service %q", service)
	}
	return process.Run(ctx, process.Config{Command: command, Env: p.launch.Env, Dir: p.workdir})
}

func (p processInstance) Version(ctx context.Context) string {
	if len(p.launch.VersionCommand) == 0 {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	// Some programs print their version and then exit with an error.
	output, _ := p.Exec(ctx, "", p.launch.VersionCommand)
	return process.FindVersion(p.launch.VersionPattern, output)
}
