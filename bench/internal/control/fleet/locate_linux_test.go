package fleet

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func writeScript(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+text), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.Remove(path) })
	return path
}

func TestLocateAgent(t *testing.T) {
	self, selfErr := os.Executable()
	dir, dirErr := filepath.EvalSymlinks(t.TempDir())
	if err := errors.Join(selfErr, dirErr); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	want := func(named string, selfServes bool, path, complaint string) {
		t.Helper()
		got, err := Agents{named, selfServes}.locate(runtime.GOARCH)
		if got != path || (err == nil) != (complaint == "") || err != nil && !strings.Contains(err.Error(), complaint) {
			t.Errorf("locate(%q, %t) = %q, %v; want %q, %q", named, selfServes, got, err, path, complaint)
		}
	}
	want("", false, "", "RunAgentIfAsked")
	want("", true, self, "")
	want("./named", true, "", "./named")
	if _, err := (Agents{SelfServes: true}).locate("riscv64"); err == nil || !strings.Contains(err.Error(), "bench-agent-linux-riscv64") {
		t.Errorf("for another architecture: %v", err)
	}

	beside := writeScript(t, filepath.Join(filepath.Dir(self), "bench-agent-linux-"+runtime.GOARCH), "")
	want("", true, beside, "")
	want("./named", true, writeScript(t, filepath.Join(dir, "named"), ""), "")
}

func TestOpenShowsWhyAnAgentEnded(t *testing.T) {
	f, err := Connect(t.Context(), Access{Agents: Agents{Named: writeScript(t, filepath.Join(t.TempDir(), "agent"), "echo unknown command >&2; exit 2")}})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := f.StartAgents(t.Context()); err == nil || !strings.Contains(err.Error(), "exit status 2: unknown command") {
		t.Errorf("got %v", err)
	}
}
