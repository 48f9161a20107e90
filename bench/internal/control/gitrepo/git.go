// Package gitrepo reads git repositories from the controller's machine: it checks refs, lists commits, and takes
// snapshots for the target's host. It never writes to a repository. Of bench it imports source and store.
package gitrepo

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/source"
)

// inert keeps git from running the user's hooks, and from leaving a daemon or a shared index in the repository.
var inert = []string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=", "-c", "core.splitIndex=false"}

// unattended has git ask no questions, give up on a stalled transfer, and leave a submodule's index as it is.
var unattended = []string{"GIT_TERMINAL_PROMPT=0", "GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=60", "GIT_OPTIONAL_LOCKS=0"}

// repository is a folder to run git in, and further variables for it.
type repository struct {
	dir string
	env []string
}

// pipe runs a subcommand.
func (r repository) pipe(ctx context.Context, in string, out io.Writer, args ...string) error {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(inert, args)...)
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(source.HookVariables, name)
	})
	cmd.Env = slices.Concat(inherited, unattended, r.env)
	var complaint bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = r.dir, strings.NewReader(in), out, &complaint, time.Second
	switch err := cmd.Run(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case complaint.Len() > 0:
		return fmt.Errorf("git %s: %s", args[0], strings.Join(strings.Fields(complaint.String()), " "))
	default:
		return fmt.Errorf("git %s: %w", args[0], err)
	}
}

// git returns what a subcommand prints, without its last newline.
func (r repository) git(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := r.pipe(ctx, "", &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// entries splits what a subcommand prints with -z.
func entries(listing string) []string {
	return strings.FieldsFunc(listing, func(r rune) bool { return r == 0 })
}
