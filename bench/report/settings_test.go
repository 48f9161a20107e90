package report

import (
	"slices"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func TestTheEnvironmentIsShownAndNoPartOfTheFingerprint(t *testing.T) {
	var b analysis.Builder
	b.Add(result.Turn{Target: "a", Ending: result.StartFailed, Environment: map[string]string{"PATH": "/bin", "LANG": "C"}})
	b.Add(result.Turn{Target: "b", Ending: result.StartFailed})
	sections := newPage(b.Report()).Sections
	shown := slices.ContainsFunc(sections[0].Facts, func(l factList) bool { return slices.Contains(l.Facts, fact{"a environment", "LANG=C PATH=/bin"}) })
	if len(sections) != 1 || !shown {
		t.Errorf("got %d sections, the first with %v", len(sections), sections[0].Facts)
	}
}
