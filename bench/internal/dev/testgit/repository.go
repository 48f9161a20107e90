// Package testgit makes real git repositories for tests. Of bench it imports only testparts.
package testgit

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

// Repository fails its test at the first error.
type Repository struct {
	TB  testing.TB
	Dir string
}

// New returns an empty repository on the branch main. The options are those of git init.
func New(t testing.TB, options ...string) Repository {
	r := Repository{t, t.TempDir()}
	r.Git(append([]string{"init", "-b", "main"}, options...)...)
	return r
}

// Git runs a subcommand, and returns what it prints.
func (r Repository) Git(args ...string) string {
	r.TB.Helper()
	var complaint strings.Builder
	cmd := exec.Command(testparts.Program(r.TB, "git"), append([]string{"-C", r.Dir, "-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...)
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		r.TB.Fatalf("git %q: %v\n%s", args, err, &complaint)
	}
	return strings.TrimSpace(string(out))
}

// Write makes executable files, by their names.
func (r Repository) Write(files map[string]string) {
	r.TB.Helper()
	for name, text := range files {
		path := filepath.Join(r.Dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)); err != nil {
			r.TB.Fatal(err)
		}
	}
}

// Commit writes files, commits the working tree, and returns the commit's ID.
func (r Repository) Commit(files map[string]string) string {
	r.TB.Helper()
	r.Write(files)
	r.Git("add", ".")
	r.Git("commit", "-m", "change")
	return r.Git("rev-parse", "HEAD")
}
