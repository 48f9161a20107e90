package bench_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/refproxy"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// launcher is a program that prints a version, or else becomes its arguments.
func launcher(version string) []byte {
	return fmt.Appendf(nil, "#!/bin/sh\n[ $# = 0 ] && echo %s\nexec \"$@\"\n", version)
}

// sourced declares the reference proxy behind the launcher that a source makes as "proxy".
func sourced(name, settings, source string) string {
	return fmt.Sprintf(`
target %q {
  %s
  source {
    %s
  }
  process {
    command = ["${source.dir}/proxy", agent, %q, "-listen", listen.address, "-origins", join(",", origins[*].address)]
    version {
      command = ["${source.dir}/proxy"]
      pattern = "(.+)"
    }
  }
}`, name, settings, source, refproxy.Command)
}

func TestBranchThatMoves(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	repository, log := t.TempDir(), filepath.Join(t.TempDir(), "builds")
	git := func(args ...string) string {
		out, err := exec.Command(testparts.Program(t, "git"), append([]string{"-C", repository, "-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...).Output()
		check(t, err)
		return strings.TrimSpace(string(out))
	}
	commits := map[string]string{}
	commit := func(version string) {
		check(t, os.WriteFile(filepath.Join(repository, "proxy.in"), launcher(version), 0o755))
		git("add", ".")
		git("commit", "-m", version)
		commits[version] = git("rev-parse", "HEAD")
	}
	git("init", "-b", "main")
	commit("one")
	git("tag", "v1")
	commit("two")
	var blocks string
	for _, ref := range []string{"main", "v1"} {
		blocks += sourced(ref, "", fmt.Sprintf("git = %q\nref = %q\nbuild = [\"sh\", \"-c\", %q]", repository, ref, "cp proxy.in proxy; ./proxy >>"+log))
	}
	wantBuilds := func(want string) {
		t.Helper()
		if got, _ := os.ReadFile(log); strings.Join(strings.Fields(string(got)), " ") != want {
			t.Errorf("it built %q, want %q", got, want)
		}
	}
	wantTurns := func(dir, onMain string) {
		t.Helper()
		for i, turn := range storedTurns(t, dir) {
			version := map[string]string{"main": onMain, "v1": "one"}[turn.Target]
			if want := (result.Source{URL: repository, Ref: turn.Target, Commit: commits[version]}); turn.Source != want || turn.Version != version || turn.Definition == "" {
				t.Errorf("turn %d ran %q from %+v, want %q: %s", i, turn.Version, turn.Source, version, turn.Cause)
			}
		}
	}

	first := trial{blocks: blocks}.options(t, "main", "v1")
	first.Rounds = 2
	wantFigure(t, run(t, midRamp(first, func() {
		wantBuilds("two one")
		commit("three")
	}))["main"])
	wantTurns(first.Dir, "two")

	second := trial{blocks: blocks}.options(t, "main", "v1")
	run(t, second)
	wantTurns(second.Dir, "three")
	wantBuilds("two one three")
	for _, path := range []string{store.HTMLPath(second.Dir), store.JSONPath(second.Dir)} {
		if page, _ := os.ReadFile(path); !bytes.Contains(page, []byte(commits["three"])) {
			t.Errorf("%s lacks the commit", path)
		}
	}
}

func TestFailedSourcesFailAlone(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	testparts.Program(t, "git")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "open-sesame" || r.URL.Path != "/proxy" {
			http.Error(w, "no", http.StatusForbidden)
			return
		}
		_, _ = w.Write(launcher("released"))
	}))
	defer server.Close()
	base := strings.Replace(server.URL, "://", "://me:open-sesame@", 1)
	release := func(arch, path string) string {
		return fmt.Sprintf("release %q {\nurl = %q\nsha256 = \"%x\"\n}\n", arch, base+path+"?token=more-sesame", sha256.Sum256(launcher("released")))
	}
	otherArch := map[bool]string{true: "arm64", false: "amd64"}[runtime.GOARCH == "amd64"]
	o := trial{blocks: sourced("refused", "", release("any", "/other")) +
		sourced("private", "", fmt.Sprintf("git = %q\nref = \"main\"", base+"/p.git")) +
		sourced("broken", "", release("any", "/proxy")+`build = ["sh", "-c", "seq 100000; echo missing semicolon; exit 2"]`) +
		sourced("foreign", "", release(otherArch, "/proxy")) +
		sourced("toolless", `requires = ["no-such-compiler"]`, release("any", "/proxy")+`build = ["no-such-compiler"]`) +
		sourced("sound", "", release(otherArch, "/other")+release(runtime.GOARCH, "/proxy")),
	}.options(t, "refused", "private", "broken", "foreign", "toolless", "sound")
	results := run(t, o)
	wantNoFigure(t, results["refused"], analysis.Failed, "403 Forbidden", "start_failed")
	wantNoFigure(t, results["private"], analysis.Failed, `resolve "main"`, "start_failed")
	wantNoFigure(t, results["broken"], analysis.Failed, "the build failed: exit status 2", "start_failed")
	wantNoFigure(t, results["foreign"], analysis.Skipped, "no release for "+runtime.GOARCH, "skipped")
	wantNoFigure(t, results["toolless"], analysis.Skipped, "not installed: no-such-compiler", "skipped")
	if !strings.HasSuffix(results["broken"].Output, "missing semicolon\n") || !strings.Contains(results["private"].Output, "403") {
		t.Errorf("git printed %q, and the build %.100q", results["private"].Output, results["broken"].Output)
	}
	r := results["sound"]
	wantFigure(t, r)
	if r.Version != "released" || r.Source.URL != server.URL+"/proxy" || r.Source.SHA256 == "" {
		t.Errorf("it ran %q from %+v", r.Version, r.Source)
	}
	check(t, filepath.WalkDir(o.Dir, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte("sesame")) {
			t.Errorf("%s holds a credential", path)
		}
		return err
	}))
}
