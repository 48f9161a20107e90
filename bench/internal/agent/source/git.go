//go:build linux

package source

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
)

// sha256Digits is the length of an ID in a repository that uses SHA-256.
const sha256Digits = 64

// git runs a subcommand. It asks no questions, and gives up on a stalled transfer.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	output, err := run(ctx, process.Config{Command: append([]string{"git"}, args...), Dir: dir, Env: map[string]string{
		"GIT_TERMINAL_PROMPT": "0", "GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": fmt.Sprint(stallTimeout.Seconds()),
	}})
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return output, nil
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

// checkOut makes dir a repository that holds the snapshot's commit without its history, and any changes to it as staged ones.
func (s Snapshot) checkOut(ctx context.Context, repository, dir string) error {
	err := os.MkdirAll(dir, 0o755)
	step := func(args ...string) {
		if err == nil {
			_, err = git(ctx, dir, args...)
		}
	}
	write := func(name string, content []byte) {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), content, 0o644)
		}
	}
	if len(s.Commit) == sha256Digits {
		step("init", "--quiet", "--object-format=sha256")
	} else {
		step("init", "--quiet")
	}
	step("remote", "add", "--", "origin", repository)
	const pack = ".git/objects/pack/pack-snapshot.pack"
	write(".git/shallow", []byte(s.Commit+"\n"))
	write(pack, s.Pack)
	step("index-pack", pack)
	step("checkout", "--quiet", "--detach", s.Commit)
	if s.Tree != "" {
		step("read-tree", "-u", "--reset", s.Tree)
	}
	_, undeclared := os.Stat(filepath.Join(dir, ".gitmodules"))
	for _, path := range slices.Sorted(maps.Keys(s.Submodules)) {
		switch submodule := s.Submodules[path]; {
		case submodule == nil && undeclared == nil:
			step("submodule", "update", "--quiet", "--init", "--recursive", "--", ":(literal)"+path)
		case submodule != nil && err == nil:
			err = submodule.checkOut(ctx, filepath.Join(repository, path), filepath.Join(dir, path))
		}
	}
	return err
}
