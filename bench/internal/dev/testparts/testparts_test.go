package testparts

import (
	"fmt"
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
