package spec_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const usesSource = "process {\n command = [\"${source.dir}/proxy\"]\n}\n"

// targetWith is a target "t" whose source block has its settings from line 3 on.
func targetWith(source, rest string) string {
	return "target \"t\" {\nsource {\n" + source + "\n}\n" + rest + "}\n"
}

func TestSource(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), files{"main.rs": "fn main() {}", "a.hcl": targetWith(`
git   = "./repository"
ref   = "release/1.2"
files = { "src/main.rs" = "main.rs" }
build = ["make", "-j"]
env   = { CC = "clang" }`, usesSource)})
	target := load(t, dir).Targets["t"]
	equal(t, target.Source, spec.Source{
		Git: filepath.Join(dir, "repository"), Ref: "release/1.2", Files: files{"src/main.rs": "fn main() {}"},
		Build: []string{"make", "-j"}, Env: map[string]string{"CC": "clang"},
	})
	launch, err := programs.Program(target.Process).Render(programs.Scope{SourceDir: "/a b"})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, launch.Command, []string{"/a b/proxy"})
	target.Source = spec.Source{}
	wantError(t, target.Validate(), `no variable named "source"`)
}

func TestTheRefOfAPathIsItsWorkingTreeUnlessGiven(t *testing.T) {
	for setting, want := range map[string]string{"": ".", `ref = "main~1"`: "main~1", `ref = "main@{2 days ago}"`: "main@{2 days ago}"} {
		dir := writeFiles(t, t.TempDir(), files{"a.hcl": targetWith("git = \"..\"\n"+setting, usesSource)})
		equal(t, load(t, dir).Targets["t"].Source, spec.Source{Git: filepath.Dir(dir), Ref: want})
	}
}

func TestSourceRefusals(t *testing.T) {
	const git = "git = \"https://example.com/p\"\n"
	release := func(arch, url, sum string) string {
		return "release \"" + arch + "\" {\nurl = \"" + url + "\"\nsha256 = \"" + sum + "\"\n}\n"
	}
	sum := strings.Repeat("0", 64)
	sound := release("amd64", "https://example.com/p", sum)
	for text, want := range map[string]string{
		targetWith("", usesSource):                                                         "a.hcl:2: source needs git and ref",
		targetWith(git, usesSource):                                                        "a.hcl:2: source.ref is missing",
		targetWith(git+`ref = "v1..v2"`, usesSource):                                       "a.hcl:4: source.ref must be a branch",
		targetWith(git+`ref = "."`, usesSource):                                            "only a repository on this machine",
		targetWith("git = \"--help\"\nref = \"main\"", usesSource):                         "a.hcl:3: source.git must be",
		targetWith(git+"ref = \"main\"\n"+sound, usesSource):                               "not both",
		targetWith(sound+sound, usesSource):                                                `a.hcl:7: source.release["amd64"] is given twice`,
		targetWith(release("arm46", "https://example.com/p", sum), usesSource):             `"arm64"`,
		targetWith(release("any", "example.com/p", sum), usesSource):                       `a.hcl:4: source.release["any"].url`,
		targetWith(release("any", "https://example.com/p", "abc"), usesSource):             "64 hex digits",
		targetWith(sound+`build = "make"`, usesSource):                                     "source.build must be a list",
		targetWith(sound+`env = { A = "b" }`, usesSource):                                  "is only for the build",
		targetWith(`files = { "../a" = "a.hcl" }`, usesSource):                             "plain paths",
		targetWith(`files = { a = "absent" }`, usesSource):                                 "cannot be read",
		targetWith(sound, "kind = \"direct\"\n"):                                           "only for a target that runs as a process",
		targetWith(sound, usesSource+"container {\nimage = \"a\"\nuser = source.dir\n}\n"): `no variable named "source"`,
	} {
		_, err := spec.LoadQuickly(writeFiles(t, t.TempDir(), files{"a.hcl": text}))
		wantError(t, err, want)
		if strings.Count(err.Error(), "a.hcl:") != 1 {
			t.Errorf("want one problem, got:\n%v", err)
		}
	}
}
