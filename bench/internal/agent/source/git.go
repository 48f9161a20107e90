//go:build linux

package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
)

var commitID = regexp.MustCompile(`^[\da-fA-F]{40}$`)

// git runs a subcommand. It asks no questions, and gives up on a stalled transfer.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	program, err := process.LookPath("git")
	if err != nil {
		return "", err
	}
	// Under a git hook, these would point every command at the user's own repository.
	clean := []string{"env", "-u", "GIT_DIR", "-u", "GIT_WORK_TREE", "-u", "GIT_INDEX_FILE", "-u", "GIT_COMMON_DIR", program}
	output, err := run(ctx, process.Config{Command: slices.Concat(clean, args), Dir: dir, Env: map[string]string{
		"GIT_TERMINAL_PROMPT": "0", "GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": fmt.Sprint(stallTimeout.Seconds()),
	}})
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return output, nil
}

// resolve returns the commit that a ref names now.
func resolve(ctx context.Context, repository, ref string) (string, error) {
	if commitID.MatchString(ref) {
		return strings.ToLower(ref), nil
	}
	// In git's own order. An annotated tag's commit is listed with ^{} after its name.
	var names []string
	for _, prefix := range []string{"", "refs/tags/", "refs/heads/"} {
		names = append(names, prefix+ref+"^{}", prefix+ref)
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
	return "", errors.New("the repository has no such branch or tag, and a commit needs all its 40 digits")
}

// checkOut fetches the commit itself, since its ref may have moved on.
func checkOut(ctx context.Context, repository, commit, dir string) (err error) {
	step := func(args ...string) {
		if err == nil {
			_, err = git(ctx, dir, args...)
		}
	}
	step("init", "--quiet")
	step("remote", "add", "--", "origin", repository)
	if err != nil {
		return err
	}
	step("fetch", "--quiet", "--depth=1", "origin", commit)
	if err != nil && ctx.Err() == nil {
		// Some servers give out only what a ref names, or only whole histories.
		_, err = git(ctx, dir, "fetch", "--quiet", "origin", "+refs/*:refs/remotes/origin/*")
	}
	step("checkout", "--quiet", "--detach", commit)
	if _, absent := os.Stat(filepath.Join(dir, ".gitmodules")); absent == nil {
		step("submodule", "update", "--quiet", "--init", "--recursive")
	}
	// A build may put the remote's URL into the version that it prints.
	step("remote", "set-url", "--", "origin", publicURL(repository))
	return err
}
