package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/source"
)

// ErrUnreachable marks a repository that this machine cannot read, and that the target's host still may.
var ErrUnreachable = errors.New("the repository cannot be read from this machine")

// RefError is the refusal of a ref before anything has started.
type RefError struct {
	Target, Ref string
	Err         error
}

func (e RefError) Error() string {
	if e.Target == "" {
		return fmt.Sprintf("ref %q: %v", e.Ref, e.Err)
	}
	return fmt.Sprintf("target %q at ref %q: %v", e.Target, e.Ref, e.Err)
}

func (e RefError) Unwrap() error { return e.Err }

// IsLocal reports whether an address is that of a folder on this machine.
func IsLocal(address string) bool {
	info, err := os.Stat(address)
	return err == nil && info.IsDir() && (filepath.IsAbs(address) || strings.HasPrefix(address, "."))
}

// Check returns an error unless the repository at an address has a commit or a working tree for a ref.
func Check(ctx context.Context, address, ref string) error {
	if IsLocal(address) {
		r, err := open(ctx, address)
		if err == nil {
			_, err = r.resolve(ctx, ref)
		}
		return err
	}
	if ref == source.WorkingTree {
		return fmt.Errorf("there is no working tree in %s", address)
	}
	commit, err := source.Resolve(ctx, gitIn, address, ref)
	if err == nil && strings.EqualFold(commit, ref) {
		_, err = source.Resolve(ctx, gitIn, address, commit+"^0") // a step makes it look for the commit
	}
	return markUnreachable(ctx, err, address)
}

func gitIn(ctx context.Context, dir string, args ...string) (string, error) {
	return repository{dir: dir}.git(ctx, args...)
}

// markUnreachable takes the error of asking a server for a ref.
func markUnreachable(ctx context.Context, err error, address string) error {
	if err == nil || errors.Is(err, source.ErrUnknownRef) || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("%w: %s", ErrUnreachable, source.WithoutCredentials(err.Error(), address))
}

// open refuses a folder inside a repository, since the whole repository is what would be built.
func open(ctx context.Context, dir string) (repository, error) {
	r := repository{dir: dir}
	up, err := r.git(ctx, "rev-parse", "--show-cdup")
	if err != nil {
		return r, fmt.Errorf("%w: %s: %w", ErrUnreachable, dir, err)
	}
	if up != "" {
		return r, fmt.Errorf("%s is a folder inside a repository: set source.git to the top one, which from there is %q", dir, strings.TrimSuffix(up, "/"))
	}
	return r, nil
}

// resolve returns the commit of a ref, or the one that the working tree is based on.
func (r repository) resolve(ctx context.Context, ref string) (string, error) {
	if ref == source.WorkingTree {
		if !r.is(ctx, "--is-inside-work-tree") {
			return "", fmt.Errorf("there is no working tree in %s", r.dir)
		}
		commit, found := r.find(ctx, "HEAD")
		if !found {
			return "", errors.New("the repository has no commit yet: make one first")
		}
		return commit, nil
	}
	if commit, found := r.find(ctx, ref); found {
		return commit, nil
	}
	switch _, onOrigin := r.find(ctx, "origin/"+ref); {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case onOrigin:
		return "", fmt.Errorf("%w. Did you mean %q?", source.ErrUnknownRef, "origin/"+ref)
	case r.is(ctx, "--is-shallow-repository"):
		return "", fmt.Errorf("%w. It is a shallow clone: fetch that ref, or clone with the whole history (fetch-depth: 0 on GitHub)", source.ErrUnknownRef)
	}
	return "", source.ErrUnknownRef
}

// find takes two steps, since a suffix would become part of a search such as :/text.
func (r repository) find(ctx context.Context, ref string) (commit string, found bool) {
	object, err := r.git(ctx, "rev-parse", "--verify", "--quiet", ref)
	if err == nil {
		commit, err = r.git(ctx, "rev-parse", "--verify", "--quiet", object+"^{commit}")
	}
	return commit, err == nil
}

func (r repository) is(ctx context.Context, question string) bool {
	answer, _ := r.git(ctx, "rev-parse", question)
	return answer == "true"
}

// Names lists the branches and tags of the repository in a folder, or nothing if it cannot be read.
func Names(ctx context.Context, dir string) []string {
	listing, _ := repository{dir: dir}.git(ctx, "for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/remotes", "refs/tags")
	return strings.Fields(listing)
}
