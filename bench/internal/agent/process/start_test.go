//go:build linux

package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestExitAndOutput(t *testing.T) {
	for _, test := range []struct{ script, exit, output string }{
		{"echo out; echo err >&2; exit 3", "exit status 3", "out\nerr\n"},
		{"kill -9 $$", "signal: killed", ""},
		{"sleep 600 & echo lingering", Detached, "lingering\n"},
		{"cat; ls /proc/$$/fd; true", "exit status 0", "0\n1\n2\n"},
		{"head -c 999999 /dev/zero; echo end", "exit status 0", strings.Repeat("\x00", outputLimit-4) + "end\n"},
	} {
		p := finished(t, Config{Command: sh(test.script)})
		if p.Exit() != test.exit || p.Output() != test.output {
			t.Errorf("%s: ended with %q and %d bytes: %.80q", test.script, p.Exit(), len(p.Output()), p.Output())
		}
	}
}

func TestDoneDespiteAChatteringGrandchild(t *testing.T) {
	finished(t, Config{Command: sh("yes & sleep 0.05")})
}

func TestArgumentsAreData(t *testing.T) {
	args := []string{"$HOME", "a b", "", "; exit 1", "\xff"}
	p := finished(t, Config{Command: append([]string{"printf", "[%s]"}, args...)})
	if want := "[$HOME][a b][][; exit 1][]"; p.Output() != want {
		t.Errorf("got %q, want %q", p.Output(), want)
	}
}

func TestEnvironment(t *testing.T) {
	const path = "/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
	t.Setenv("PATH", "/home/me/bin:/opt/mine:/usr/bin:/bin")
	t.Setenv("GOGC", "1")
	t.Setenv("TZ", "Asia/Tokyo")
	cfg := Config{Command: []string{"env"}, Env: map[string]string{"LANG": "de_DE", "not.for-shells": "1"}, Dir: t.TempDir()}
	want := fmt.Sprintf("HOME=%[1]s\nLANG=de_DE\nPATH=/home/me/bin:/opt/mine:%[2]s\nPWD=%[1]s\nTZ=UTC\nnot.for-shells=1\n", cfg.Dir, path)
	if got := finished(t, cfg).Output(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	want = "HOME=<workdir> LANG=(hidden) PATH=(hidden):" + path + " PWD=<workdir> TZ=UTC not.for-shells=(hidden)"
	if got := strings.Join(Entries(PublicEnv(cfg.Env)), " "); got != want {
		t.Errorf("it is published as %s", got)
	}
	if got := finished(t, Config{Command: sh("cat /proc/$PPID/environ")}).Output(); got != "" {
		t.Errorf("the supervisor has %d bytes of environment", len(got))
	}

	cfg.Inherit = true
	inherited := strings.Split(finished(t, cfg).Output(), "\n")
	for _, want := range []string{"PATH=/home/me/bin:/opt/mine:" + path, "PWD=" + cfg.Dir, "GOGC=1", "TZ=Asia/Tokyo", "LANG=de_DE"} {
		if !slices.Contains(inherited, want) {
			t.Errorf("the inherited environment lacks %s", want)
		}
	}
}

func TestRelativeProgramRunsInDir(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "server"), []byte("#!/bin/sh\nls"), 0o755))
	if p := finished(t, Config{Command: []string{"./server"}, Dir: dir}); p.Output() != "server\n" {
		t.Errorf("listed %q", p.Output())
	}
}

func TestDescriptorLimitIsRaised(t *testing.T) {
	var files syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files))
	must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 256, Max: files.Max}))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &files)) }()
	if p := finished(t, Config{Command: sh("ulimit -Sn")}); p.Output() != fmt.Sprintln(files.Max) {
		t.Errorf("the soft limit is %s, want %d", p.Output(), files.Max)
	}
}

func TestConfinedFromTheStart(t *testing.T) {
	bothWays(t, func(t *testing.T, limits *spec.Limits) {
		cpu := lastCPU(t)
		p := finished(t, Config{Command: []string{"cat", "/proc/self/status", "/proc/self/cgroup"}, CPUs: []int{cpu}, Limits: limits})
		wants := []string{fmt.Sprintf("Cpus_allowed_list:\t%d\n", cpu), fmt.Sprintf("NSpgid:\t%d\n", p.pid)}
		for _, want := range wants {
			if !strings.Contains(p.Output(), want) {
				t.Errorf("no %q in:\n%s", want, p.Output())
			}
		}
		if got := strings.Count(p.Output(), fmt.Sprintf("/bench-%d-", os.Getpid())); got != len(groupDirs(p)) {
			t.Errorf("in %d of %v:\n%s", got, groupDirs(p), p.Output())
		}
	})
}

func TestStartRefuses(t *testing.T) {
	dir := t.TempDir()
	garbage, plain := filepath.Join(dir, "garbage"), filepath.Join(dir, "plain")
	must(t, os.WriteFile(garbage, []byte("\x00"), 0o755))
	must(t, os.WriteFile(plain, nil, 0o644))
	for want, cfg := range map[string]Config{
		"the command is empty": {},
		`program "no-such-server": executable file not found in`: {Command: []string{"no-such-server"}},
		"permission denied":   {Command: []string{plain}},
		"exec format error":   {Command: []string{garbage}, Limits: roomy},
		"chdir":               {Command: []string{"true"}, Dir: filepath.Join(dir, "missing")},
		"pin to cores [1023]": {Command: []string{"true"}, CPUs: []int{1023}, Limits: roomy},
	} {
		if _, err := Start(cfg); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "supervisor") {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
	if left := descendants(os.Getpid()); len(left) > 0 {
		t.Errorf("left processes %v", left)
	}
}

func TestLookPath(t *testing.T) {
	dir := t.TempDir()
	server := filepath.Join(dir, "server")
	must(t, os.WriteFile(server, nil, 0o755))
	t.Chdir(dir)
	t.Setenv("PATH", ".")
	if _, err := LookPath("server"); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("searching the working directory gave %v", err)
	}
	defer func(dirs []string) { serverDirs = dirs }(serverDirs)
	serverDirs = []string{dir}
	if path, err := LookPath("server"); path != server {
		t.Errorf("found %q (%v)", path, err)
	}
}

func TestUnprivilegedRunsUnenforced(t *testing.T) {
	if os.Geteuid() != 0 && os.Getenv(scopedVariable) != "" {
		t.Skip("this user has been delegated a cgroup")
	}
	uid := os.Geteuid()
	if uid == 0 {
		uid = nobody
	}
	_, report := startAgent(t, uid, "echo ready; sleep 600")
	got := report.Confinement
	if got.Cgroup != "" || got.Unenforced == "" || got.Quota != 0 || !slices.Equal(got.CPUs, []int{lastCPU(t)}) {
		t.Errorf("confinement is %+v", got)
	}
	t.Log(got.Unenforced)
}

func TestStartKeepsTheCallerPinned(t *testing.T) {
	needCgroups(t)
	_, report := startAgent(t, os.Geteuid(), "echo ready; sleep 600")
	if want := []int{lastCPU(t)}; !slices.Equal(report.OwnCPUs, want) || report.Confinement.Cgroup == "" {
		t.Errorf("got %+v, want an agent on %v with a cgroup", report, want)
	}
}
