//go:build linux

package source

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testgit"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestRefs(t *testing.T) {
	r := testgit.New(t)
	repository, git := r.Dir, r.Git
	commit := func(text string) string { return r.Commit(map[string]string{"file": text}) }
	first := commit("first")
	git("tag", "-m", "annotated", "v1")
	git("branch", "old/main")
	second := commit("second")
	third := commit("third")
	git("branch", "v1")

	f := &Fetcher{Cache: t.TempDir()}
	want := func(ref, commit, text string) {
		t.Helper()
		o, err := f.Obtain(t.Context(), spec.Source{Git: repository, Ref: ref}, nil)
		if err != nil || o.Source.Commit != commit {
			t.Fatalf("%s is %s, want %s: %v\n%s", ref, o.Source.Commit, commit, err, o.Output)
		}
		wantFile(t, filepath.Join(o.Dir, "file"), text)
	}
	want("main", third, "third")
	want("v1", first, "first")
	want("refs/heads/v1", third, "third")
	want("origin/main", third, "third")
	want("HEAD^", second, "second")
	want("main~1^", first, "first")
	want(second[:8], second, "second")
	want(third+"~2", first, "first")
	commit("fourth")
	want("main", third, "third")
	_, err := f.Obtain(t.Context(), spec.Source{Git: repository, Ref: "main~9"}, nil)
	wantError(t, err, "no such branch, tag or commit")

	// The old protocol gives out no commit that a ref does not name, and a hook's GIT_DIR is not ours.
	for name, value := range map[string]string{
		"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "protocol.version", "GIT_CONFIG_VALUE_0": "0", "GIT_DIR": filepath.Join(repository, ".git"),
	} {
		t.Setenv(name, value)
	}
	f = &Fetcher{Cache: t.TempDir()}
	want(second, second, "second")
	want(second+"^", first, "first")
	if branch := git("branch", "--show-current"); branch != "main" {
		t.Errorf("the repository itself is now on %q", branch)
	}
}

func TestABuildUnderAGitHookSeesItsOwnCheckout(t *testing.T) {
	r := testgit.New(t)
	old := r.Commit(map[string]string{"name": "first"})
	r.Commit(map[string]string{"name": "second"})
	quarantine := t.TempDir()
	for name, value := range map[string]string{"GIT_DIR": filepath.Join(r.Dir, ".git"), "GIT_OBJECT_DIRECTORY": quarantine, "GIT_QUARANTINE_PATH": quarantine} {
		t.Setenv(name, value)
	}
	f := &Fetcher{Cache: t.TempDir()}
	o, err := f.Obtain(t.Context(), spec.Source{Git: r.Dir, Ref: old, Build: []string{"sh", "-c", "git rev-parse HEAD >version"}}, nil)
	if err != nil {
		t.Fatal(err, o.Output)
	}
	version, _ := os.ReadFile(filepath.Join(o.Dir, "version"))
	written, _ := os.ReadDir(quarantine)
	if string(version) != old+"\n" || len(written) > 0 {
		t.Errorf("the build of %s took itself for %q, and %v were written to the hook's folder", old, version, written)
	}
}

func TestInterruptedBuildStartsAgain(t *testing.T) {
	f, began := &Fetcher{Cache: t.TempDir()}, filepath.Join(t.TempDir(), "began")
	s := spec.Source{
		Files: map[string]string{"build.sh": `echo once >>log; [ -e "$BEGAN" ] || { touch "$BEGAN"; sleep 600; }`},
		Build: []string{"sh", "build.sh"}, Env: map[string]string{"BEGAN": began},
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for _, err := os.Stat(began); err != nil && ctx.Err() == nil; _, err = os.Stat(began) {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	_, err := f.Obtain(ctx, s, nil)
	wantError(t, err, "canceled")
	obtain := func() string {
		o, err := f.Obtain(t.Context(), s, nil)
		check(t, err)
		wantFile(t, filepath.Join(o.Dir, "log"), "once\n")
		return o.Dir
	}
	dir := obtain()

	// A killed agent removes nothing, and leaves no marker.
	done := filepath.Join(dir, "..", doneFile)
	check(t, os.Remove(done))
	obtain()

	long := time.Now().Add(-2 * keepFor)
	check(t, os.Chtimes(done, long, long))
	s.Build = append(s.Build, "another")
	if other := obtain(); other == dir {
		t.Error("another command has the same entry")
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("an entry that is long unused stays")
	}
}
