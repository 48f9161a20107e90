package source

import (
	"context"
	"errors"
	"os"
	"regexp"
	"strings"
)

// WorkingTree is the ref of a repository's files as they are.
const WorkingTree = "."

// HookVariables are set by git for a hook. If that has started bench, they would point every command at the user's own repository.
var HookVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"}

// ErrUnknownRef means that a repository was read, and has no commit for a ref.
var ErrUnknownRef = errors.New("the repository has no such branch, tag or commit")

var (
	commitID = regexp.MustCompile(`^[\da-fA-F]{40}$`)
	// shortID also matches what git describe prints.
	shortID = regexp.MustCompile(`(^|-g)[\da-fA-F]{4,39}$`)
	// ancestry splits a ref into a name and the steps from there, as in main~2^.
	ancestry = regexp.MustCompile(`^([^~^]*)(.*)$`)
)

// Git runs a subcommand of git in a folder, and returns what it prints.
type Git func(ctx context.Context, dir string, args ...string) (string, error)

// Resolve returns the commit that a ref names now, in a repository that git can fetch from. A whole ID is taken on trust.
func Resolve(ctx context.Context, git Git, repository, ref string) (string, error) {
	if ref == WorkingTree {
		return "", errors.New("a working tree must be on the machine where bench was started. For a repository elsewhere, set ref to a branch, tag or commit")
	}
	parts := ancestry.FindStringSubmatch(ref)
	name, steps := parts[1], parts[2]
	commit, err := lookUp(ctx, git, repository, name)
	switch {
	case err == nil && steps != "":
		return resolveInHistory(ctx, git, repository, commit, steps)
	case errors.Is(err, ErrUnknownRef) && shortID.MatchString(name):
		return resolveInHistory(ctx, git, repository, name, steps)
	}
	return commit, err
}

// lookUp finds a name among those that the repository lists.
func lookUp(ctx context.Context, git Git, repository, name string) (string, error) {
	if commitID.MatchString(name) {
		return strings.ToLower(name), nil
	}
	// In git's own order, and last what a clone would call origin/name. An annotated tag's commit is listed with ^{} after its name.
	var names []string
	for _, prefix := range []string{"", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"} {
		names = append(names, prefix+name+"^{}", prefix+name)
	}
	if branch, found := strings.CutPrefix(name, "origin/"); found {
		names = append(names, "refs/heads/"+branch)
	}
	listing, err := git(ctx, "/", append([]string{"ls-remote", "--", repository}, names...)...)
	if err != nil {
		return "", err
	}
	commits := map[string]string{}
	for line := range strings.Lines(listing) {
		if commit, name, _ := strings.Cut(strings.TrimSpace(line), "\t"); commitID.MatchString(commit) {
			commits[name] = commit
		}
	}
	for _, name := range names {
		if commit, found := commits[name]; found {
			return commit, nil
		}
	}
	return "", ErrUnknownRef
}

func resolveInHistory(ctx context.Context, git Git, repository, id, steps string) (string, error) {
	dir, err := os.MkdirTemp("", "bench-history-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	return FetchHistory(ctx, git, repository, dir, id, steps)
}

// FetchHistory takes steps from a whole or short ID. For that it fetches commits into a folder, without their files if the server allows.
func FetchHistory(ctx context.Context, git Git, repository, dir, id, steps string) (_ string, err error) {
	for _, args := range [][]string{{"init", "--quiet", "--bare"}, {"config", "--", "remote.origin.url", repository}} {
		if _, err := git(ctx, dir, args...); err != nil {
			return "", err
		}
	}
	fetch := func(args ...string) error {
		_, err := git(ctx, dir, append([]string{"fetch", "--quiet", "--no-tags", "--update-shallow", "--filter=tree:0", "origin"}, args...)...)
		return err
	}
	if commitID.MatchString(id) && steps == "^0" {
		err = fetch("--depth=1", id)
	} else if commitID.MatchString(id) {
		err = fetch(id)
	}
	// Some servers give out only what a ref names, and none knows a short ID.
	if err != nil || !commitID.MatchString(id) {
		if err := fetch("+refs/*:refs/remotes/origin/*"); err != nil {
			return "", err
		}
	}
	output, err := git(ctx, dir, "rev-parse", "--verify", "--quiet", id+steps+"^{commit}")
	if commit := strings.TrimSpace(output); err == nil && commitID.MatchString(commit) {
		return commit, nil
	} else if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	return "", ErrUnknownRef
}
