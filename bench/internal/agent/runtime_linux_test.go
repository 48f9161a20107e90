package agent

import (
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestSourceIsBuiltOnceWhateverTheLimits(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	runtime := newProcessRuntime(false)
	prepare := func(target spec.Target, skipped bool) Prepared {
		prepared, err := runtime.prepare(t.Context(), nil, PrepareOrder{Deployment: Deployment{Target: target}, Skipped: skipped})
		check(t, err)
		return prepared
	}
	first := prepare(spec.Target{Name: "a", Source: spec.Source{Files: map[string]string{"file": "first"}}}, true)
	second := prepare(spec.Target{Name: "a", Source: spec.Source{Files: map[string]string{"file": "second"}}}, false)
	if first.SourceDir == "" || second.SourceDir != first.SourceDir {
		t.Errorf("it was built as %+v, and then as %+v", first, second)
	}
	lacking := prepare(spec.Target{Name: "b", Requires: []string{"/absent"}, Source: spec.Source{Files: map[string]string{"file": ""}}}, false)
	if lacking.SourceDir != "" || !strings.Contains(lacking.Unsuited, "not installed") {
		t.Errorf("a target that lacks a program gave %+v", lacking)
	}
}

func TestNoImageIsMadeForLimitsThatAreSkipped(t *testing.T) {
	r := newRole()
	prepared, err := containerRuntime{}.prepare(t.Context(), r, PrepareOrder{Skipped: true})
	if err != nil || prepared.Failure != "" || len(r.cleanups) > 0 {
		t.Errorf("got %+v and %v, with %d clean-ups", prepared, err, len(r.cleanups))
	}
}
