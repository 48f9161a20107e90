package page_test

import (
	"html"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/report"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestABrokenCheckSaysWhatToChangeAndHowToAllowIt(t *testing.T) {
	for name, c := range map[string]struct {
		broken      map[spec.Check]string
		edit        func(*analysis.Result)
		said, relax string
	}{
		"with those already relaxed": {
			broken: map[spec.Check]string{"reuse": "", "origin_share": ""},
			edit:   func(r *analysis.Result) { r.Settings.Profile.Relax = []spec.Check{"cache"} },
			said:   `Or allow origin_share and reuse with this line in the profile "quick"`, relax: `relax = ["cache", "origin_share", "reuse"]`,
		},
		"beside one that is never relaxed": {
			broken: map[spec.Check]string{"proof": "", "cache": ""},
			said:   "cannot be relaxed: a wrong reply is never a result", relax: `relax = ["cache"]`,
		},
		"some errors": {broken: map[spec.Check]string{"errors": "5 of 9 requests failed"}, said: "error_budget", relax: `relax = ["errors"]`},
		"no success":  {broken: map[spec.Check]string{"errors": "no request succeeded: 9 reset"}, said: "cannot be relaxed: without a success"},
		"an unfinished turn": {
			broken: map[spec.Check]string{"proof": ""}, edit: func(r *analysis.Result) { r.Checks = nil }, said: "To pass the proof check: Forward every request",
		},
		"a suite": {
			broken: map[spec.Check]string{"errors": ""}, said: "A suite cannot relax a check",
			edit: func(r *analysis.Result) {
				r.Profile, r.Suite, r.Scenario, r.Settings.Scenario = "", "api", "list", &spec.Scenario{Name: "list"}
			},
		},
		"bench load": {
			broken: map[spec.Check]string{"errors": ""}, said: "bench load has none",
			edit: func(r *analysis.Result) { r.Profile, r.Settings.External = "load", true },
		},
	} {
		t.Run(name, func(t *testing.T) {
			res := analysis.Result{Target: "mine", Profile: "quick", Status: analysis.Invalid}
			for check, evidence := range c.broken {
				res.Checks = append(res.Checks, analysis.CheckResult{Check: check, Outcome: analysis.Broken, Evidence: evidence})
				res.Reasons = append(res.Reasons, analysis.Reason{Code: string(check), Message: evidence})
			}
			if c.edit != nil {
				c.edit(&res)
			}
			r := analysis.Report{Results: []analysis.Result{res}}
			var terminal, markup strings.Builder
			if page.Table(&terminal, r) != nil || page.HTML(&markup, r) != nil {
				t.Fatal("it cannot be rendered")
			}
			for where, text := range map[string]string{
				"terminal": terminal.String(), "page": html.UnescapeString(markup.String()),
				"advice": report.Advice(res), "summary": report.Summary{Report: r}.Sections(nil)[1].Text,
			} {
				if !strings.Contains(strings.Join(strings.Fields(text), " "), c.said) {
					t.Errorf("the %s lacks %q", where, c.said)
				}
				if !strings.Contains(text, c.relax) || c.relax == "" && strings.Contains(text, "relax = ") {
					t.Errorf("the %s should have the line %q", where, c.relax)
				}
			}
		})
	}
}

func TestAnAllowedBreachNeedsNoRemedy(t *testing.T) {
	res := analysis.Result{Status: analysis.OK, Checks: []analysis.CheckResult{{Check: "reuse", Outcome: analysis.Relaxed}}}
	if advice := report.Advice(res); advice != "" {
		t.Errorf("it is advised: %s", advice)
	}
}

func TestAFailedStartThatNamesASystemPathGetsAdvice(t *testing.T) {
	res := analysis.Result{Status: analysis.Failed, Reasons: []analysis.Reason{{Code: "start_failed"}}}
	for output, want := range map[string]int{`mkdir() "/var/lib/proxy/body" failed`: 1, `open "/var/tmp/bench-1/etc/a.conf" failed`: 0} {
		res.Output = output
		if changes := page.RemedyFor(res).Changes; len(changes) != want || want > 0 && !strings.Contains(changes[0], "names /var/lib/proxy/body, which") {
			t.Errorf("%s gets %q", output, changes)
		}
	}
}
