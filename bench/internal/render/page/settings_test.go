package page

import (
	"slices"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

func TestTheEnvironmentIsShownAndNoPartOfTheFingerprint(t *testing.T) {
	var b judge.Builder
	b.Add(store.Turn{Target: "a", Ending: store.StartFailed, Environment: map[string]string{"PATH": "/bin", "LANG": "C"}})
	b.Add(store.Turn{Target: "b", Ending: store.StartFailed})
	sections := newPage(b.Report()).Sections
	shown := slices.ContainsFunc(sections[0].Facts, func(l factList) bool { return slices.Contains(l.Facts, fact{"a environment", "LANG=C PATH=/bin"}) })
	if len(sections) != 1 || !shown {
		t.Errorf("got %d sections, the first with %v", len(sections), sections[0].Facts)
	}
}

func TestCoresAreListedInRanges(t *testing.T) {
	if got := cores([]int{0, 1, 2, 5, 7, 8}); got != "on cores 0–2, 5, 7–8" {
		t.Errorf("got %q", got)
	}
}
