package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench"
)

func TestInitWritesASpecThatIsListedBesideTheBuiltInOnes(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "mon café")
	stdout, _ := exits(t, exitFine, "init", dir)
	says(t, stdout, dir, "bench run specs")
	says(t, contentOf(t, filepath.Join(dir, "main.tf")), `resource "bench_run"`)

	stdout, _ = exits(t, exitFine, "list", filepath.Join(dir, "specs"))
	says(t, regexp.MustCompile(` +`).ReplaceAllString(stdout, " "),
		"\n my-proxy (process)\n",
		"\n nginx nginx with one worker (process or container)\n",
		"\n starter GET /1k on 100 connections, 200 to 40,000 req/s in 20s\n",
		"\n c1k-tls GET /1k on 1,000 connections, 200 to 100,000 req/s in 5m0s, TLS 1.3\n",
		"\n half_cpu 0.5 CPU, 4.0 GiB\n",
		"\n local this machine\n")
}

func TestInitWritesNothingBesideAFileOfItsOwnName(t *testing.T) {
	t.Chdir(t.TempDir())
	exits(t, exitFine, "init")
	mine := filepath.Join("specs", "starter.hcl")
	if err := os.WriteFile(mine, []byte("# mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Remove("main.tf"); err != nil {
		t.Fatal(err)
	}
	_, stderr := exits(t, exitUsage, "init")
	says(t, stderr, mine, "already there")
	if _, err := os.Stat("main.tf"); err == nil || contentOf(t, mine) != "# mine" {
		t.Errorf("something was written: main.tf: %v; the spec: %q", err, contentOf(t, mine))
	}
}

func TestVersionAndCompletion(t *testing.T) {
	stdout, _ := exits(t, exitFine, "--version")
	says(t, stdout, "bench version "+bench.Version)
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		stdout, _ = exits(t, exitFine, "completion", shell)
		says(t, stdout, "__complete")
	}
}

func TestNamesAreCompleted(t *testing.T) {
	mine := fileWith(t, "mine.hcl", "limits \"mine\" {\n  cpus = 2\n  memory = \"1GiB\"\n}\n")
	for want, line := range map[string][]string{
		"nginx\n":         {"run", "--target", "ng"},
		"haproxy,nginx\n": {"run", "--target", "haproxy,ng"},
		"c1k-tls\n":       {"up", "--profile", "c1k-t"},
		"mine\n":          {"run", mine, "--limits", "mi"},
		"local\n":         {"doctor", "--fleet", "l"},
	} {
		if stdout, _ := exits(t, exitFine, append([]string{"__complete"}, line...)...); stdout != want+":4\n" {
			t.Errorf("%v completes to %q, want %q", line, stdout, want)
		}
	}
}
