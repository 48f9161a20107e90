package page

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

func withBisections(r analysis.Report) analysis.Report {
	r.Pairs, r.Bisections = DiffedPairs().Pairs, Bisected().Bisections
	return r
}

func TestGoldenCPUAndBisections(t *testing.T) {
	r := withBisections(Profiled())
	Golden(t, "cpu.txt", render(t, Table, r))
	Golden(t, "cpu.md", render(t, Markdown, r))
	r.Bisections = nil
	parts := regexp.MustCompile(`(?s)<section class="part cpu">.*?</section>`).FindAllString(render(t, HTML, r), -1)
	Golden(t, "cpu.html", strings.Join(parts, "\n")+"\n")
	Golden(t, "bisections.html", ownParts(t, Bisected()))
}

func TestAProfileStaysWithItsOwnResult(t *testing.T) {
	r := Profiled()
	other := r.Results[0]
	other.Limits = "other"
	r.Results, r.CPUProfiles[0].Limits = append(r.Results, other), "other"
	for i, want := range []string{"nginx", "haproxy"} {
		if got := newPage(r).Sections[i].CPU.Profiles; len(got) != 1 || got[0].Target != want {
			t.Errorf("section %d has %+v, want only %s", i+1, got, want)
		}
	}
}

func TestTheLargestProfilesFitAPage(t *testing.T) {
	for name, c := range map[string]struct {
		padding          string
		names, minFrames int
	}{
		"names that are all escapes, and never repeat": {strings.Repeat(`<>&"'+`, 32), 1 << 30, 50},
		"C++ names that never repeat":                  {strings.Repeat("Envoy::Http::Filter<std::string const&>::", 5)[:192], 1 << 30, 250},
		"3,000 short names":                            {"ngx_http_upstream_", 3000, 600},
	} {
		count := 0
		r := largestProfiles(func() string {
			count++
			return fmt.Sprintf("%s%08d", c.padding, count%c.names)
		})
		size, fewest := len(render(t, HTML, r)), 1500
		for _, g := range newPage(r).flames() {
			fewest = min(fewest, len(g.Frames))
			for i := 1; i < len(g.Frames); i++ {
				if g.Frames[i].Y > g.Frames[i-1].Y+frameHeight {
					t.Fatalf("%s: frame %d has lost its caller", name, i)
				}
			}
		}
		t.Logf("%s: %d bytes, with %d frames or more in each graph", name, size, fewest)
		if size >= 3_000_000 || fewest < c.minFrames {
			t.Errorf("%s: want under 3 MB, and %d frames", name, c.minFrames)
		}
	}
}

func TestLongNamesAndSubjectsFitATerminal(t *testing.T) {
	r, long := withBisections(Profiled()), strings.Repeat("W", 200)
	r.CPUProfiles[0].Functions[0].Name = long
	b := &r.Bisections[0]
	b.Suspects[0].Subject, b.Steps[2].Subject, b.CPU.Moved[0].Name, b.CPU.Moved[0].Caller = long, long, long, long
	text := render(t, Table, r)
	for line := range strings.Lines(text) {
		if textfmt.ColumnsOf(strings.TrimSuffix(line, "\n")) > textfmt.TerminalWidth {
			t.Errorf("too wide: %s", line)
		}
	}
	if !strings.Contains(text, *b.FirstBad) {
		t.Errorf("the whole ID is missing from:\n%s", text)
	}
}

func TestMarkdownHoldsNothingThatABuildPrinted(t *testing.T) {
	const printed = "unknown type"
	r := Bisected()
	r.Bisections[0].Steps[0].Reason.Message += ": " + printed
	if strings.Contains(render(t, Markdown, r), printed) || !strings.Contains(render(t, HTML, r), printed) {
		t.Error("what the build printed belongs on the page alone")
	}
}

func TestOnlyAskedPairsAndBisectionsMakeMarkdown(t *testing.T) {
	if !HasMarkdown(Bisected()) || !HasMarkdown(PairInEachState()) || HasMarkdown(Overturned()) || HasMarkdown(Profiled()) {
		t.Error("HasMarkdown does not follow the asked pairs and the bisections")
	}
}

func TestProfilesAndBisectionsWithoutFiguresRender(t *testing.T) {
	r := Profiled()
	r.CPUProfiles[0].CPUUse, r.CPUProfiles[0].Flame = analysis.CPUUse{Total: new(0.0)}, []analysis.Frame{{}}
	r.Bisections = []analysis.Bisection{{}, {CPU: &analysis.CPUDiff{}, Steps: []analysis.BisectStep{{}, {Interval: analysis.Interval{Low: new(0.1)}}}}}
	for name, write := range renderers {
		if text := render(t, write, r); strings.Contains(text, "NaN") || strings.Contains(text, "more than noise") {
			t.Errorf("%s shows what was not measured", name)
		}
	}
}

func TestTooFewRoundsDoNotShowThatNothingMoved(t *testing.T) {
	use := analysis.CPUUse{Total: new(50.0)}
	for code, claimed := range map[string]bool{"no_symbols": true, "few_rounds": false} {
		diff := &analysis.CPUDiff{Base: use, Target: use, Reasons: []analysis.Reason{{Code: code}}}
		for name, write := range renderers {
			text := render(t, write, analysis.Report{Bisections: []analysis.Bisection{{CPU: diff}}})
			if name != "JSON" && strings.Contains(text, "more than noise") != claimed {
				t.Errorf("with %s, %s has:\n%s", code, name, text)
			}
		}
	}
}
