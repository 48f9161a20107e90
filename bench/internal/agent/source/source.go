//go:build linux

package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// ErrNoRelease means that a source has releases, but none for this machine.
var ErrNoRelease = errors.New("it has no release for " + runtime.GOARCH + ". Add a release block with that label to its source")

// Outcome is how obtaining a source went. It holds no credentials.
type Outcome struct {
	// Source is as much as is known, even after a failure.
	Source result.Source
	// Dir holds the source, built.
	Dir string
	// Output is the end of what a failed command printed.
	Output string
}

// Fetcher obtains the sources of one run, and resolves each ref once for all of them.
type Fetcher struct {
	// Cache is the folder that keeps builds.
	Cache   string
	commits map[[2]string]string
}

// Obtain fetches and builds a source, unless the cache has it. A snapshot, if there is one, takes the place of its git repository.
func (f *Fetcher) Obtain(ctx context.Context, s spec.Source, snapshot *Snapshot) (Outcome, error) {
	release := cmp.Or(s.Releases[runtime.GOARCH], s.Releases[programs.AnyArch])
	if len(s.Releases) > 0 && release.URL == "" {
		return Outcome{}, ErrNoRelease
	}
	address := cmp.Or(s.Git, release.URL)
	o := Outcome{Source: result.Source{URL: publicURL(address), Ref: s.Ref, SHA256: strings.ToLower(release.SHA256)}}
	err := f.obtain(ctx, s, snapshot, address, &o)
	if err == nil {
		return o, nil
	}
	if failed, found := errors.AsType[commandError](err); found {
		o.Output = WithoutCredentials(failed.output, address)
	}
	return o, errors.New(WithoutCredentials(err.Error(), address))
}

func (f *Fetcher) obtain(ctx context.Context, s spec.Source, snapshot *Snapshot, address string, o *Outcome) (err error) {
	key := recipe{Arch: runtime.GOARCH, Files: s.Files, Build: s.Build, Env: s.Env}
	switch {
	case snapshot != nil:
		o.Source.Commit, o.Source.Dirty, key.Content = snapshot.Commit, snapshot.dirty(), snapshot.content()
	case s.Git != "":
		if o.Source.Commit, err = f.commit(ctx, s.Git, s.Ref); err != nil {
			return fmt.Errorf("resolve %q: %w", s.Ref, err)
		}
		key.Content = o.Source.Commit
	case address != "":
		key.Content = o.Source.SHA256 + "/" + fileName(address)
	}
	o.Dir, err = cache(f.Cache).provide(ctx, key, func(root *os.Root) (err error) {
		switch {
		case snapshot != nil:
			err = snapshot.checkOut(ctx, s.Git, root.Name())
		case s.Git != "":
			err = checkOut(ctx, s.Git, o.Source.Commit, root.Name())
		case address != "":
			err = download(ctx, address, o.Source.SHA256, root)
		}
		if err != nil {
			return fmt.Errorf("fetch %s: %w", o.Source.URL, err)
		}
		for _, name := range slices.Sorted(maps.Keys(s.Files)) {
			if err := writeFile(root, name, strings.NewReader(s.Files[name]), 0o644); err != nil {
				return fmt.Errorf("add its files: %w", err)
			}
		}
		if len(s.Build) == 0 {
			return nil
		}
		if _, err := run(ctx, process.Config{Command: s.Build, Env: s.Env, Dir: root.Name()}); err != nil {
			return fmt.Errorf("the build failed: %w", err)
		}
		return nil
	})
	return err
}

func (f *Fetcher) commit(ctx context.Context, repository, ref string) (string, error) {
	key := [2]string{publicURL(repository), ref}
	if commit, known := f.commits[key]; known {
		return commit, nil
	}
	commit, err := Resolve(ctx, git, repository, ref)
	if err != nil {
		return "", err
	}
	if f.commits == nil {
		f.commits = map[[2]string]string{}
	}
	f.commits[key] = commit
	return commit, nil
}

// commandError is the end of a command that did not succeed.
type commandError struct {
	error
	output string
}

// run keeps the output of a failure in its error. Git and compilers need the user's variables for proxies, credentials and caches.
func run(ctx context.Context, cfg process.Config) (string, error) {
	cfg.Inherit, cfg.Except = true, HookVariables
	output, err := process.Run(ctx, cfg)
	if err != nil {
		return "", commandError{err, output}
	}
	return output, nil
}
