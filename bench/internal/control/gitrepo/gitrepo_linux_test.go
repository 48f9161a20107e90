package gitrepo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/source"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testgit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

type files = map[string]string

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %q", err, text)
	}
}

// filesIn reads all that is below a folder, but for what has the name skip.
func filesIn(t *testing.T, dir, skip string) files {
	t.Helper()
	found := files{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err == nil && entry.IsDir() && entry.Name() == skip:
			return fs.SkipDir
		case err != nil || entry.IsDir() || entry.Name() == skip:
			return err
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		found[name] = string(text)
		return err
	}))
	return found
}

// send takes a ref to a host that cannot see the repository, and checks which files arrive.
func send(t *testing.T, cache, dir, ref string, want files) source.Outcome {
	t.Helper()
	before := filesIn(t, dir, "")
	snapshot, err := Snapshot(t.Context(), dir, ref)
	check(t, err)
	if diff := cmp.Diff(before, filesIn(t, dir, "")); diff != "" {
		t.Errorf("%s: the repository has changed:\n%s", ref, diff)
	}
	host := source.Fetcher{Cache: cache}
	o, err := host.Obtain(t.Context(), spec.Source{Git: "/absent", Ref: ref}, snapshot)
	if err != nil {
		t.Fatalf("%s: %v\n%s", ref, err, o.Output)
	}
	if diff := cmp.Diff(want, filesIn(t, o.Dir, ".git")); diff != "" {
		t.Errorf("%s: other files arrived:\n%s", ref, diff)
	}
	return o
}

func TestWhateverGitResolves(t *testing.T) {
	r, cache := testgit.New(t), t.TempDir()
	commits := map[string]string{}
	commit := func(text string) { commits[text] = r.Commit(files{"file": text}) }
	commit("first")
	r.Git("tag", "-m", "annotated", "v1")
	commit("second")
	commit("third")
	r.Git("checkout", "--detach")
	commit("on no branch")
	r.Git("update-ref", "refs/remotes/origin/topic", "main~1")
	for ref, text := range map[string]string{
		"main": "third", "main~2": "first", "HEAD": "on no branch", "HEAD^": "third", "v1": "first", "origin/topic": "second",
		commits["second"][:7]: "second", commits["on no branch"]: "on no branch", r.Git("describe", "main"): "third",
	} {
		if o := send(t, cache, r.Dir, ref, files{"file": text}); o.Source.Commit != commits[text] || o.Source.Ref != ref || o.Source.Dirty {
			t.Errorf("%s is recorded as %+v", ref, o.Source)
		}
		check(t, Check(t.Context(), "file://"+r.Dir, ref))
	}
	send(t, cache, r.Dir, "@{1}", files{"file": "third"})
	for _, address := range []string{r.Dir, "file://" + r.Dir} {
		for _, ref := range []string{"mian", "main~9", "abcdef1", strings.Repeat("a", 40), "main:file", "main^{tree}"} {
			if err := Check(t.Context(), address, ref); !errors.Is(err, source.ErrUnknownRef) {
				t.Errorf("%s in %s: %v", ref, address, err)
			}
		}
	}
	wantError(t, Check(t.Context(), r.Dir, "topic"), `Did you mean "origin/topic"?`)

	shallow := filepath.Join(t.TempDir(), "shallow")
	r.Git("clone", "--depth=1", "file://"+r.Dir, shallow)
	send(t, t.TempDir(), shallow, "HEAD", files{"file": "on no branch"})
	wantError(t, Check(t.Context(), shallow, "HEAD^"), "shallow clone")
}

func TestWorkingTree(t *testing.T) {
	r, cache := testgit.New(t), t.TempDir()
	want := files{".gitignore": "*.log\n", "edited": "old", "staged": "old", "hidden": "old", "deleted": "old", "folder": "old"}
	head := r.Commit(want)
	r.Git("config", "core.splitIndex", "true")
	r.Write(files{"ignored.log": "", ".git/hooks/post-index-change": "#!/bin/sh\necho >>hooked.log\n"})
	run, err := store.Create(filepath.Join(r.Dir, "results", "first"))
	check(t, errors.Join(err, run.Close()))
	clean := send(t, cache, r.Dir, ".", want)
	if committed := send(t, cache, r.Dir, "main", want); clean.Dir != committed.Dir || clean.Source.Dirty {
		t.Errorf("a clean tree is %+v, and its commit %+v", clean, committed)
	}

	r.Git("update-index", "--assume-unchanged", "hidden")
	check(t, errors.Join(os.Remove(filepath.Join(r.Dir, "deleted")), os.Remove(filepath.Join(r.Dir, "folder"))))
	want = files{".gitignore": "*.log\n", "edited": "new", "staged": "new", "hidden": "new", "folder/un tracked\n": "new", "forced.log": "new", "results/first/notes": "new"}
	r.Write(want)
	r.Git("add", "--force", "staged", "forced.log")
	t.Setenv("GIT_INDEX_FILE", filepath.Join(r.Dir, ".git", "index")) // as under a hook
	dirty := send(t, cache, r.Dir, ".", want)
	if info, err := os.Stat(filepath.Join(dirty.Dir, "folder/un tracked\n")); err != nil || info.Mode()&0o100 == 0 || !dirty.Source.Dirty || dirty.Source.Commit != head {
		t.Errorf("it is recorded as %+v; a script is %v: %v", dirty.Source, info, err)
	}
	if again := send(t, cache, r.Dir, ".", want); again.Dir != dirty.Dir {
		t.Error("the same tree was built twice")
	}
	want["edited"] = "now"
	r.Write(want)
	if other := send(t, cache, r.Dir, ".", want); other.Dir == dirty.Dir {
		t.Error("two trees share a build")
	}
}

func TestOtherKindsOfCheckout(t *testing.T) {
	r := testgit.New(t, "--object-format=sha256")
	r.Commit(files{"in/file": "old", "out/file": "old"})
	linked := testgit.Repository{TB: t, Dir: filepath.Join(t.TempDir(), "linked: tree")}
	r.Git("worktree", "add", "--detach", linked.Dir)
	linked.Git("sparse-checkout", "set", "in")
	linked.Write(files{"in/file": "new"})
	send(t, t.TempDir(), linked.Dir, ".", files{"in/file": "new", "out/file": "old"})

	bare := t.TempDir()
	r.Git("clone", "--bare", ".", bare)
	send(t, t.TempDir(), bare, "main", files{"in/file": "old", "out/file": "old"})
	wantError(t, Check(t.Context(), bare, "."), "no working tree")
}

func TestSubmodules(t *testing.T) {
	library, r, cache := testgit.New(t), testgit.New(t), t.TempDir()
	for name, value := range (files{"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "protocol.file.allow", "GIT_CONFIG_VALUE_0": "always"}) {
		t.Setenv(name, value)
	}
	library.Commit(files{"file": "old"})
	r.Git("submodule", "add", library.Dir, "lib")
	r.Commit(nil)
	with := func(text string) files {
		return files{".gitmodules": r.Git("show", "main:.gitmodules") + "\n", "lib/file": text}
	}
	for _, text := range []string{"new", "newer"} {
		r.Write(files{"lib/file": text})
		if o := send(t, cache, r.Dir, ".", with(text)); !o.Source.Dirty {
			t.Errorf("it is recorded as %+v", o.Source)
		}
	}
	send(t, cache, r.Dir, "main", with("old"))
	r.Git("submodule", "deinit", "--force", "lib")
	send(t, t.TempDir(), r.Dir, ".", with("old"))
}

func TestRefusals(t *testing.T) {
	r := testgit.New(t)
	wantError(t, Check(t.Context(), r.Dir, "."), "no commit yet")
	r.Commit(files{"a/b/file": ""})
	wantError(t, Check(t.Context(), filepath.Join(r.Dir, "a/b"), "main"), `"../.."`)
	for _, address := range []string{t.TempDir(), filepath.Join(r.Dir, "absent")} {
		if err := Check(t.Context(), address, "main"); !errors.Is(err, ErrUnreachable) {
			t.Errorf("%s: %v", address, err)
		}
	}
	if _, err := (repository{dir: r.Dir}).snapshot(t.Context(), "main", new(100)); !errors.Is(err, errTooLarge) {
		t.Errorf("with room for 100 bytes: %v", err)
	}
}
