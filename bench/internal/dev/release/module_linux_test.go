//go:build dist

package release

import (
	"bytes"
	"go/doc"
	"go/format"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

const module = "github.com/rampbench/terraform-provider-bench"

// gitUser gets this module from a git repository of the checkout's tracked
// files, and every other from what this machine has already downloaded.
func gitUser(t *testing.T) user {
	u, repository := newUser(t), t.TempDir()
	for name := range strings.SplitSeq(strings.TrimSuffix(u.run("git", "-C", u.checkout(), "ls-files", "-z"), "\x00"), "\x00") {
		u.write(filepath.Join(repository, name), u.read(u.checkout(name)))
	}
	u.run("git", "-C", repository, "init")
	u.run("git", "-C", repository, "add", "--force", ".")
	u.run("git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "The checkout")

	u.run("go", "-C", u.checkout(), "mod", "download")
	downloads := filepath.Join(strings.TrimSpace(u.run("go", "env", "GOMODCACHE")), "cache", "download")
	u.env = append(u.env,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+repository+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
		"GIT_ALLOW_PROTOCOL=file", "GOPRIVATE="+module, "GONOPROXY="+module, "GOPROXY=file://"+downloads, "GOSUMDB=off",
		"GOMODCACHE="+t.TempDir(), "GOBIN="+u.path("bin"), "GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0")
	return u
}

func TestTheModuleFromAGitURL(t *testing.T) {
	owner := gitUser(t)
	owner.run("go", "install", module+"/bench/cmd/bench@HEAD", module+"/provider/cmd/terraform-provider-bench@HEAD")
	cli := owner.path("bin/bench")

	t.Run("the command measures", func(t *testing.T) {
		u := newUser(t)
		if got := u.run(cli, "--version"); !strings.Contains(got, bench.Version+" (v0.0.0-") {
			t.Errorf("--version names no commit: %s", got)
		}
		u.measure(cli)
	})

	t.Run("the provider measures", func(t *testing.T) {
		u, tf := newUser(t), testparts.Program(t, "terraform")
		plugin := u.path("plugins/terraform.local/rampbench/bench", bench.Version, thisPlatform)
		u.run("install", "-D", "-t", plugin, owner.path("bin/terraform-provider-bench"))
		u.start(cli)
		u.run(tf, "init", "-input=false", "-plugin-dir=plugins")
		u.run(tf, "apply", "-auto-approve", "-input=false")
		u.hasMeasured("results/latest", "my-proxy")
	})

	t.Run("the library's example measures", func(t *testing.T) {
		u := user{t, t.TempDir(), owner.env}
		u.write(u.path("main.go"), u.exampleProgram("bench/example_test.go"))
		u.run("go", "mod", "init", "example.invalid/mine")
		u.run("go", "get", module+"/bench@HEAD")
		if got := u.run("go", "run", "."); !strings.Contains(got, "reference sustains") {
			t.Errorf("the example printed:\n%s", got)
		}
		u.hasMeasured("results", "reference")
	})
}

// exampleProgram returns a file's first example as the program that godoc shows.
func (u user) exampleProgram(name string) []byte {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, u.checkout(name), nil, parser.ParseComments)
	u.check(err)
	var program bytes.Buffer
	u.check(format.Node(&program, files, doc.Examples(file)[0].Play))
	return program.Bytes()
}
