//go:build unix

package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const (
	works  = "echo demo 1.0"
	broken = "echo no version is selected; exit 1"
)

func writeScript(t *testing.T, path, body string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

// fakeSource installs a script, or fails if it has none.
type fakeSource struct {
	t        *testing.T
	script   string
	installs int
}

func (*fakeSource) String() string        { return "a fake" }
func (*fakeSource) usable(*toolbox) error { return nil }

func (f *fakeSource) install(_ context.Context, _ *toolbox, name, dir string) (installed, error) {
	f.installs++
	if f.script == "" {
		return installed{}, errors.New("out of stock")
	}
	return installed{path: writeScript(f.t, filepath.Join(dir, name), f.script)}, nil
}

func demo(name string, sources ...source) program {
	return newProgram(name, "-v", `demo \d`, sources...)
}

// testToolbox returns a toolbox whose own bin is on the search path, as under make.
func testToolbox(t *testing.T) (box *toolbox, machine string, log *strings.Builder) {
	t.Helper()
	dir, machine, log := filepath.Join(t.TempDir(), "it's [a] checkout"), t.TempDir(), new(strings.Builder)
	box, err := newToolbox(dir, []string{filepath.Join(dir, "bin"), machine}, log)
	if err != nil {
		t.Fatal(err)
	}
	return box, machine, log
}

func TestProvideTwice(t *testing.T) {
	for _, tc := range []struct {
		name, onPath string
		installs     int
	}{
		{"a working copy on PATH is linked", works, 0},
		{"a broken copy on PATH is passed over", broken, 1},
		{"a missing program is fetched once", "", 1},
	} {
		t.Run(tc.name, func(t *testing.T) {
			box, machine, _ := testToolbox(t)
			if tc.onPath != "" {
				writeScript(t, filepath.Join(machine, "demo"), tc.onPath)
			}
			src := &fakeSource{t: t, script: works}
			p := demo("demo", &fakeSource{t: t}, &fakeSource{t: t, script: broken}, src)
			for range 2 {
				if err := errors.Join(box.provideAll(t.Context(), []program{p}, false), p.check(t.Context(), box.bin("demo"))); err != nil {
					t.Fatal(err)
				}
			}
			if src.installs != tc.installs {
				t.Errorf("%d installs, want %d", src.installs, tc.installs)
			}
		})
	}
}

func TestLinkFromPathIntoBinMakesNoLoop(t *testing.T) {
	box, machine, _ := testToolbox(t)
	writeScript(t, box.bin("demo"), works)
	if err := os.Symlink(box.bin("demo"), filepath.Join(machine, "demo")); err != nil {
		t.Fatal(err)
	}
	p := demo("demo")
	if err := errors.Join(box.provideAll(t.Context(), []program{p}, false), p.check(t.Context(), box.bin("demo"))); err != nil {
		t.Fatal(err)
	}
}

func TestUnavailableProgram(t *testing.T) {
	box, _, log := testToolbox(t)
	programs := []program{demo("demo", debian{"demo", "demo"}, conda{"demo"})}
	err := box.provideAll(t.Context(), programs, false)
	if err == nil || !strings.Contains(err.Error(), "lacks apt-get") || !strings.Contains(err.Error(), "none of micromamba") {
		t.Errorf("error %v lacks each source's reason", err)
	}
	if err := box.provideAll(t.Context(), programs, true); err != nil || !strings.Contains(log.String(), "Going on without demo") {
		t.Errorf("optional: error %v, log %q; want it skipped by name", err, log)
	}
}

func TestWithoutAptTheUserLearnsHowToGetTheProxies(t *testing.T) {
	box, machine, log := testToolbox(t)
	writeScript(t, filepath.Join(machine, "dnf"), "exit 1")
	programs, err := lookUp([]string{"haproxy", "caddy"})
	if err := errors.Join(err, box.provideAll(t.Context(), programs, true)); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"haproxy is not installed", "`sudo dnf install haproxy`", "Going on without haproxy", "or install micromamba"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("want %q in:\n%s", want, log)
		}
	}
}

func TestChromiumFromASnapIsNotLinked(t *testing.T) {
	programs, err := lookUp([]string{"chromium"})
	if err != nil {
		t.Fatal(err)
	}
	for banner, want := range map[string]bool{"Chromium 96.0.4664.45 snap": false, "Google Chrome 140.0.1": true} {
		box, machine, log := testToolbox(t)
		writeScript(t, filepath.Join(machine, "chromium"), "echo "+banner)
		if box.present(t.Context(), programs[0]) != want {
			t.Errorf("%s: want linked = %v\n%s", banner, want, log)
		}
	}
}

func TestProvideAnyPrefersWhatIsPresent(t *testing.T) {
	box, machine, _ := testToolbox(t)
	writeScript(t, filepath.Join(machine, "second"), works)
	name, err := box.provideAny(t.Context(), []program{demo("first", &fakeSource{t: t, script: works}), demo("second")})
	if name != "second" || err != nil {
		t.Errorf("got %q, %v; want second", name, err)
	}
}

func TestWrapperBecomesTheProgram(t *testing.T) {
	box, _, _ := testToolbox(t)
	path := writeScript(t, filepath.Join(box.dir, "demo"), `echo "$$|$SETTING|$1|$2"`)
	if err := box.publish("demo", installed{path: path, env: []string{"SETTING=it's $x"}, args: []string{"$y z"}}); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), box.bin("demo"), "a b")
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	if want := strconv.Itoa(cmd.Process.Pid) + "|it's $x|$y z|a b\n"; string(out) != want {
		t.Errorf("got %q, want %q", out, want)
	}
}

func TestLinterMustSuitTheToolchain(t *testing.T) {
	programs, err := lookUp([]string{"golangci-lint"})
	if err != nil {
		t.Fatal(err)
	}
	for banner, want := range map[string]bool{
		"has version 2.12.2 built with go1.99.0":  true,
		"has version (devel) built with go1.99.0": true,
		"has version 2.1.0 built with go1.24.2":   false,
		"has version 1.64.8 built with go1.99.0":  false,
	} {
		path := writeScript(t, filepath.Join(t.TempDir(), "lint"), "echo "+shellQuote(banner))
		if err := programs[0].check(t.Context(), path); (err == nil) != want {
			t.Errorf("%s: error %v, want accepted = %v", banner, err, want)
		}
	}
}

func TestUnknownNameListsTheKnownOnes(t *testing.T) {
	if _, err := lookUp([]string{"ngnix"}); err == nil || !strings.Contains(err.Error(), "nginx") {
		t.Errorf("got %v", err)
	}
}
