package testparts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// recorder notes how a test would have ended.
type recorder struct {
	testing.TB
	ending string
}

func (r *recorder) Fatal(args ...any) { r.end("fail", args) }
func (r *recorder) Skip(args ...any)  { r.end("skip", args) }

func (r *recorder) end(how string, args []any) {
	if r.ending == "" {
		r.ending = how + ": " + fmt.Sprint(args...)
	}
}

func TestMissingProgram(t *testing.T) {
	Slow(t, "with -short, no program is looked for")
	for ci, want := range map[string]string{"": "skip: no-such-program", "true": "fail: no-such-program"} {
		t.Setenv("CI", ci)
		r := &recorder{TB: t}
		Program(r, "no-such-program")
		if !strings.HasPrefix(r.ending, want) {
			t.Errorf("CI=%q: ended with %q, want %q", ci, r.ending, want)
		}
	}
}

func TestPresentProgram(t *testing.T) {
	Slow(t, "with -short, no program is looked for")
	r := &recorder{TB: t}
	if path := Program(r, "go"); path == "" || r.ending != "" {
		t.Errorf("got %q and ending %q", path, r.ending)
	}
}

func TestChromiumFromASnapCountsAsMissing(t *testing.T) {
	chromium := func(banner string) string {
		path := filepath.Join(t.TempDir(), "chromium")
		if err := os.WriteFile(path, []byte("#!/bin/sh\necho "+banner), 0o755); err != nil {
			t.Fatal(err)
		}
		return path
	}
	snap, plain := chromium("Chromium 96.0.4664.45 snap"), chromium("Chromium 96.0.4664.45 built on Debian")
	if path, err := firstUsable("chromium", []string{snap}); err == nil || !strings.Contains(err.Error(), "is a snap") {
		t.Errorf("with only a snap: got %q, %v", path, err)
	}
	if path, err := firstUsable("chromium", []string{snap, plain}); path != plain {
		t.Errorf("with both: got %q, %v", path, err)
	}
}
