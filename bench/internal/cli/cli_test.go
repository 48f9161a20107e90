package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/rampbench/terraform-provider-bench/bench"
)

const serviceSpecs = "../../../examples/service/specs"

// TestMain lets the test binary be the agent, and the command that watch runs.
func TestMain(m *testing.M) {
	bench.RunAgentIfAsked()
	if len(os.Args) > 1 && os.Args[1] == childCommand {
		os.Exit(child(os.Args[2:]))
	}
	goleak.VerifyTestMain(m)
}

// output can be read while a command writes to it.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

type call struct{ stdout, stderr output }

func (c *call) run(ctx context.Context, t *testing.T, want int, args ...string) {
	t.Helper()
	if status := Main(ctx, args, &c.stdout, &c.stderr); status != want {
		t.Fatalf("bench %s: exit status %d, want %d\n%s%s", strings.Join(args, " "), status, want, &c.stdout, &c.stderr)
	}
}

func exits(t *testing.T, want int, args ...string) (stdout, stderr string) {
	t.Helper()
	var c call
	c.run(t.Context(), t, want, args...)
	return c.stdout.String(), c.stderr.String()
}

func says(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%.3000s", phrase, text)
		}
	}
}

func fileWith(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestWrongUsageExitsWith2AndDoesNothing(t *testing.T) {
	server, out := newServer(t, nil), filepath.Join(t.TempDir(), "out")
	paths := strings.NewReplacer("URL", server.URL, "SERVICE", serviceSpecs, "OUT", out, "TEXT", fileWith(t, "text", "no certificate"),
		"BAD", fileWith(t, "bad.hcl", "limits \"x\" {\n  cpu = 1\n}\n"))
	for line, want := range map[string]string{
		"lod":                                          "Did you mean",
		"load URL":                                     `"rate" not set`,
		"load -R1":                                     "takes one URL, and was given 0\nUsage: bench load URL",
		"load localhost -R1":                           "not a URL",
		"load URL -R1 --nonsense":                      "bench load --help",
		"load URL -Rfast":                              "N, FROM:TO or max",
		"load URL -RNaN":                               "N, FROM:TO or max",
		"load URL -R0":                                 "above 0",
		"load URL -R9:1 --out OUT":                     "falls",
		"load URL -R1 -c0":                             "at least 1",
		"load URL -R1 -t1.5":                           "whole number",
		"load URL -R1 -d0":                             "duration must be above 0",
		"load URL -R1 -dsoon":                          "such as 500ms",
		"load URL -R1 -n5":                             "closed loop",
		"load URL -R1 --hold 1":                        "needs a ramp",
		"load URL -R1 --arrivals odd":                  "even or poisson",
		"load URL -R1 -H bare":                         "Name: value",
		"load URL -R1 --body a --body-size 1":          "none of the others",
		"load URL -R1 --body-file OUT":                 out,
		"load URL -R1 --source here":                   "--source",
		"load URL -R1 --tls-version 1.1":               "1.2 or 1.3",
		"load URL -R1 --ca TEXT":                       "no PEM certificate",
		"validate BAD":                                 "bad.hcl:2",
		"validate OUT":                                 out,
		"report OUT":                                   "not a results folder",
		"run --target nginx --out OUT":                 "[profile suite benchmark]",
		"run --target ngnix --profile quick --out OUT": `"nginx"`,
		"run --target nginx,nginx --profile quick --out OUT":         "twice",
		"run --target nginx --profile quick --rounds 0 --out OUT":    "at least 1",
		"run BAD --target nginx --profile quick --out OUT":           "bad.hcl:2",
		"run SERVICE --suite webdav --profile quick --out OUT":       "none of the others",
		"run --profile quick --out OUT":                              "[target suite benchmark]",
		"run SERVICE --suite wedbav --out OUT":                       `"webdav"`,
		"run SERVICE --suite webdav --scenario nothing --out OUT":    `"nothing"`,
		"run SERVICE --suite webdav --target nginx --out OUT":        "is for services",
		"run SERVICE --suite webdav --connections 0 --out OUT":       "connections",
		"run SERVICE --suite webdav --duration 0s --out OUT":         "duration",
		"run SERVICE --suite webdav --task-runs 0 --out OUT":         "runs",
		"run --target nginx --profile quick --task-runs 3 --out OUT": "--task-runs needs --suite",
		"destroy --fleet nowhere":                                    `"nowhere"`,
		"watch OUT true":                                             "Usage: bench watch",
		"watch OUT -- OUT":                                           "bench:",
	} {
		args := strings.Fields(line)
		for i := range args {
			args[i] = paths.Replace(args[i])
		}
		stdout, stderr := exits(t, exitUsage, args...)
		says(t, stderr, want)
		if stdout != "" {
			t.Errorf("bench %s printed %q", line, stdout)
		}
	}
	if _, err := os.Stat(out); err == nil || len(server.requests()) > 0 {
		t.Errorf("%d requests were sent; the results folder: %v", len(server.requests()), err)
	}
}

func TestValidate(t *testing.T) {
	stdout, _ := exits(t, exitFine, "validate", fileWith(t, "mine.hcl", fmt.Sprintf("limits %q {\n  cpus = 2\n  memory = %q\n}\n", "mine", "1GiB")))
	says(t, stdout, "Valid.")
}
