package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func builtin(t *testing.T) *spec.Spec {
	t.Helper()
	s, err := spec.Load()
	check(t, err)
	return s
}

func edit[T any](blocks map[string]T, name string, change func(*T)) {
	block := blocks[name]
	change(&block)
	blocks[name] = block
}

func reviewOf(t *testing.T, change *spec.Spec, plan string) string {
	t.Helper()
	record, err := json.Marshal(builtin(t))
	check(t, err)
	path := filepath.Join(t.TempDir(), "base.json")
	check(t, os.WriteFile(path, record, 0o644))
	var page strings.Builder
	check(t, review(&page, path, change, strings.NewReader(plan)))
	return page.String()
}

func TestReviewOfHarmlessChanges(t *testing.T) {
	s := builtin(t)
	s.Profiles["new"] = s.Profiles["c1k"]
	edit(s.Profiles, "c1k", func(p *spec.Profile) { p.Origins.Name = "renamed" })
	edit(s.Suites, "daemons", func(s *spec.Suite) { s.Scenarios[0].Description = "reworded" })
	edit(s.Fleets, "standard", func(f *spec.Fleet) { f.BootTimeout = time.Hour })
	if got, want := reviewOf(t, s, "plan"), "## Trends\n\nThis change breaks no trend.\n\n## Plan\n\n    plan\n"; got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestReviewNamesWhatBreaks(t *testing.T) {
	s := builtin(t)
	edit(s.Profiles, "c1k", func(p *spec.Profile) { p.Ramp.Duration = time.Minute })
	edit(s.Limits, "one_cpu", func(l *spec.Limits) { l.CPUs = 2 })
	edit(s.Suites, "daemons", func(s *spec.Suite) { s.Scenarios[0].Request.Method = "PATCH" })
	edit(s.Fleets, "standard", func(f *spec.Fleet) { f.Sizes = nil })
	edit(s.Targets, "reference", func(t *spec.Target) { t.Process.Source += "\n" })
	delete(s.Targets, "direct")
	broken, kept, _ := strings.Cut(reviewOf(t, s, ""), "go on")
	says(t, broken, "profile c1k: profile.ramp.duration (5m0s, then 1m0s)\n", "limits one_cpu: limits.cpus (1, then 2)\n",
		"scenario daemons/"+s.Suites["daemons"].Scenarios[0].Name+": scenario.request.method", "fleet standard: ", "target direct: it is removed")
	says(t, kept, "\n\n    target reference\n\n")
	if n := strings.Count(broken, "\n    "); n != 5 {
		t.Errorf("%d trends break:\n%s", n, broken)
	}
}

func TestPlanStaysTextAndFitsASummary(t *testing.T) {
	page := reviewOf(t, builtin(t), "```\n# a\r@b\r\n"+strings.Repeat("\n", 1<<20)+"end")
	says(t, page[:200], "\n    ```\n    # a\n    @b\n")
	if len(page) > 1<<20 || !strings.HasSuffix(page, "left out.\n") {
		t.Errorf("the page has %d bytes", len(page))
	}
}
