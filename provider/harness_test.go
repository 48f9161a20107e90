package provider_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/provider"
)

// The acceptance tests run the real programs against the built plugin, since
// much of what they check is what those programs print.

var pluginDir string

// sharedPlugins passes pluginDir to a test that runs again in a child process.
const sharedPlugins = "BENCH_TEST_PLUGINS"

func TestMain(m *testing.M) {
	if pluginDir = os.Getenv(sharedPlugins); pluginDir != "" {
		goleak.VerifyTestMain(m)
		return
	}
	var err error
	if pluginDir, err = os.MkdirTemp("", "bench-plugins"); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m, goleak.Cleanup(func(status int) {
		_ = os.RemoveAll(pluginDir)
		os.Exit(status)
	}))
}

var buildPlugin = sync.OnceValue(func() error {
	dir := filepath.Join(pluginDir, provider.Address, bench.Version, runtime.GOOS+"_"+runtime.GOARCH)
	// Stripped, because every command checksums the plugin.
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir+string(filepath.Separator), "./cmd/terraform-provider-bench")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // only a static binary can be a host's agent
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build the plugin: %w\n%s", err, out)
	}
	return nil
})

// workspace is a working directory of terraform or tofu.
type workspace struct {
	*testing.T
	program, dir string
}

func needAcceptance(t *testing.T) {
	if os.Getenv("TF_ACC") == "" {
		t.Skip("an acceptance test: set TF_ACC=1, or run make test")
	}
	if runtime.GOOS != "linux" {
		t.Skip("local runs need Linux")
	}
}

// accept runs a test under each program, in an empty workspace.
func accept(t *testing.T, test func(w workspace)) {
	needAcceptance(t)
	for _, name := range []string{"terraform", "tofu"} {
		t.Run(name, func(t *testing.T) {
			program := findProgram(t, name)
			if err := buildPlugin(); err != nil {
				t.Fatal(err)
			}
			test(workspace{T: t, program: program, dir: t.TempDir()})
		})
	}
}

func findProgram(t *testing.T, name string) string {
	ours, _ := filepath.Abs(filepath.Join("..", ".tools", "bin", name))
	for _, candidate := range []string{name, ours} {
		if program, err := exec.LookPath(candidate); err == nil {
			return program
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed", name)
	}
	t.Skipf("%s is not installed; make test gets it", name)
	return ""
}

// setUp initialises the workspace with testdata/base and a configuration.
func (w workspace) setUp(config string) {
	w.Helper()
	w.check(os.CopyFS(w.dir, os.DirFS("testdata/base")))
	w.write("main.tf", config)
	w.init()
}

func (w workspace) init() {
	w.Helper()
	w.run("init", "-plugin-dir="+pluginDir)
}

// command has no time limit of its own, since an apply waits for as long as other packages' tests have the machine.
// It is interrupted just before go test gives up, so that one that hangs shows its output.
func (w workspace) command(args ...string) *exec.Cmd {
	ctx := w.Context()
	if deadline, ok := w.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-30*time.Second))
		w.Cleanup(cancel)
	}
	cmd := exec.CommandContext(ctx, w.program, slices.Insert(args, 1, "-no-color")...)
	cmd.Dir, cmd.WaitDelay = w.dir, 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "TF_") || strings.HasPrefix(v, "SSH_AUTH_SOCK=") })
	cmd.Env = append(cmd.Env, "CHECKPOINT_DISABLE=1", "TF_INPUT=0", "TF_IN_AUTOMATION=1", "TF_CLI_CONFIG_FILE="+os.DevNull)
	return cmd
}

// run returns the output of a command that must succeed.
func (w workspace) run(args ...string) string {
	w.Helper()
	out, err := w.command(args...).CombinedOutput()
	if err != nil {
		w.Fatalf("%v: %v\n%s", args, err, out)
	}
	return string(out)
}

// fail returns the output of a command that must fail.
func (w workspace) fail(args ...string) string {
	w.Helper()
	out, err := w.command(args...).CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		w.Fatalf("%v: got %v, want a failure\n%s", args, err, out)
	}
	return string(out)
}

func (w workspace) apply(args ...string) string {
	w.Helper()
	return w.run(append([]string{"apply", "-auto-approve"}, args...)...)
}

// planNothing requires an empty plan, and returns its output.
func (w workspace) planNothing() string {
	w.Helper()
	return w.run("plan", "-detailed-exitcode")
}

// output decodes an output from the state, which is sooner than asking for it.
func output[T any](w workspace, name string) T {
	w.Helper()
	var state struct {
		Outputs map[string]struct{ Value json.RawMessage }
	}
	w.check(json.Unmarshal([]byte(w.read("terraform.tfstate")), &state))
	var value T
	w.check(json.Unmarshal(state.Outputs[name].Value, &value))
	return value
}

// says looks for each text, however the output was wrapped or aligned.
func (w workspace) says(out string, texts ...string) {
	w.Helper()
	for _, text := range texts {
		if !strings.Contains(squeeze(out), squeeze(text)) {
			w.Errorf("no %q in:\n%s", text, out)
		}
	}
}

func (w workspace) omits(out string, texts ...string) {
	w.Helper()
	for _, text := range texts {
		if strings.Contains(squeeze(out), squeeze(text)) {
			w.Errorf("unwanted %q in:\n%s", text, out)
		}
	}
}

// withoutSummary takes away the heading of the warning that every plan of a run has.
func withoutSummary(out string) string {
	return strings.ReplaceAll(out, "Warning: This plan measures", "")
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

func (w workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w workspace) read(name string) string {
	w.Helper()
	data, err := os.ReadFile(w.path(name))
	w.check(err)
	return string(data)
}

func (w workspace) write(name, text string) {
	w.Helper()
	w.check(os.WriteFile(w.path(name), []byte(text), 0o644))
}

func (w workspace) edit(name, from, to string) {
	w.Helper()
	text := w.read(name)
	if !strings.Contains(text, from) {
		w.Fatalf("no %q in %s", from, name)
	}
	w.write(name, strings.Replace(text, from, to, 1))
}

func (w workspace) exists(names ...string) {
	w.Helper()
	for _, name := range names {
		if _, err := os.Stat(name); err != nil || !filepath.IsAbs(name) {
			w.Errorf("%s is not the absolute path of a file: %v", name, err)
		}
	}
}

func (w workspace) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}
