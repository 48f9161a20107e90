package page

import (
	"encoding/json"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testbrowser"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

var update = flag.Bool("update", false, "rewrite the golden files")

type renderer func(io.Writer, analysis.Report) error

var renderers = map[string]renderer{"HTML": HTML, "JSON": JSON, "Table": Table, "Markdown": Markdown}

func render(t testing.TB, write renderer, r analysis.Report) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func Golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s differs; -update rewrites it (-want +got):\n%s", path, diff)
	}
}

func TestGoldenHTML(t *testing.T) {
	res := Simulated("haproxy", 1, 38420, RampSettings(4))
	res.Checks, res.Spectrum = res.Checks[:2], res.Spectrum[1:4]
	page := render(t, HTML, ReportOf(res, EveryStatus().Results[6]))
	// Styles and script are copied verbatim, and the browser tests cover them.
	assets := regexp.MustCompile(`(?s)(<style>|<script>|sha256-).*?(</style>|</script>|&#39;)`)
	Golden(t, "page.html", assets.ReplaceAllString(page, "$1…$2"))
}

func TestGoldenTable(t *testing.T) {
	r := EveryStatus()
	r.Results = append(append(r.Results, uploads().Results...), plainLoad(0).Results...)
	Golden(t, "table.txt", render(t, Table, r))
	Golden(t, "rounds.txt", render(t, Table, closeRace(7)))
	Golden(t, "suite.txt", render(t, Table, everyScenario(5)))
}

func TestTableFitsATerminal(t *testing.T) {
	r := EveryStatus()
	r.Results = slices.Concat(r.Results, everyScenario(7).Results, closeRace(7).Results)
	for i := range r.Results {
		r.Results[i].Target += strings.Repeat("-a-long-name", 7)
	}
	r.Results[2].Reasons[0].Message = strings.Repeat("a long reason ", 30)
	for line := range strings.Lines(render(t, Table, r)) {
		if textfmt.ColumnsOf(strings.TrimSuffix(line, "\n")) > textfmt.TerminalWidth {
			t.Errorf("too wide: %s", line)
		}
	}
}

func TestAWideRankingGoesOnInASecondTable(t *testing.T) {
	table := groupsOf(everyColumn())[0].ranking()
	lines := rankingLines(table)
	for _, line := range lines {
		if textfmt.ColumnsOf(line) > textfmt.TerminalWidth {
			t.Errorf("too wide: %s", line)
		}
	}
	for _, c := range table.Rows[0].Cells {
		if !strings.Contains(strings.Join(lines, "\n"), c.Text) {
			t.Errorf("%s is missing from %q", c.Title, lines)
		}
	}
	wantEqual(t, slices.Contains(lines, ""), true)
	wantEqual(t, strings.Contains(render(t, HTML, everyColumn()), "<span>Memory</span> 31.9 MiB"), true)
}

func TestAnInvalidResultShowsNoFigure(t *testing.T) {
	for _, write := range []renderer{HTML, Table} {
		if strings.Contains(render(t, write, EveryStatus()), "55,555") {
			t.Error("the invalid result's rate is shown")
		}
	}
}

func TestOnlyASharedRigIsBannered(t *testing.T) {
	for _, write := range []renderer{HTML, Table} {
		const warning = "same machine"
		if !strings.Contains(render(t, write, EveryStatus()), warning) || strings.Contains(render(t, write, plainLoad(1)), warning) {
			t.Error("the warning does not follow Rig.Shared")
		}
	}
}

// awkward has markup, control characters and an unbreakable word.
var awkward = testbrowser.Markup + "\x1b[2J\a\r\u009b\u202e" + strings.Repeat("W", 90)

// AwkwardText has it in every string that comes from outside.
func AwkwardText() analysis.Report {
	r := EveryStatus()
	for i := range r.Results {
		res := &r.Results[i]
		*res = inRounds(*res, 7)
		res.Tied = []string{awkward}
		res.Target, res.Version, res.Profile, res.Limits, res.Fingerprint = res.Target+awkward, awkward, awkward, awkward, awkward
		res.Output, res.NoReference, res.BottleneckEvidence = awkward+"\n"+awkward, awkward, awkward
		res.Reasons = []analysis.Reason{{Code: awkward, Message: awkward}}
		res.Checks = append(res.Checks, analysis.CheckResult{Check: spec.Check(awkward), Outcome: analysis.Broken, Evidence: awkward})
		res.Settings.Profile.Request = spec.Request{Method: awkward, Path: awkward, Headers: map[string]string{awkward: ""}}
		res.Settings.Rig.Hosts[0].Machine.CPUModel, res.Settings.Engine = awkward, awkward
		res.Settings.TLS = []result.Handshake{{ALPN: awkward}}
	}
	return r
}

// awkwardSuite has it in every string that a suite adds.
func awkwardSuite() analysis.Report {
	r := everyScenario(3)
	for i := range r.Results {
		res := &r.Results[i]
		res.Target, res.Scenario, res.Limits = res.Target+awkward, res.Scenario+awkward, res.Limits+awkward
		res.Suite, res.Version, res.Output, res.Tied, res.Settings.Limits.CPUs = awkward, awkward, awkward, []string{awkward}, 1
		res.Reasons = append(res.Reasons, analysis.Reason{Code: awkward, Message: awkward})
		res.Images = []result.Image{{Service: awkward, Reference: awkward, Digest: awkward}}
		s := res.Settings.Scenario
		s.Description, s.Unlike, s.Request.Path, s.Fixtures = awkward, textfmt.When(s.Unlike != "", awkward), awkward, []string{awkward}
		s.Reply = spec.Reply{Contains: awkward, Fixture: awkward, JSONField: awkward, JSONLength: new(1)}
		if s.Task != nil {
			s.Task.Credit, s.Task.Check = awkward, spec.DiskCheck{Paths: []string{awkward}, SameAs: awkward}
		}
		if res.Services != nil {
			res.Services.Sides = map[string]analysis.Use{awkward: {}}
		}
	}
	return r
}

func TestTextStaysText(t *testing.T) {
	for _, report := range []analysis.Report{AwkwardText(), awkwardSuite(), awkwardPairs(), awkwardCPU()} {
		page := render(t, HTML, report)
		if strings.Contains(page, "<img") {
			t.Error("markup reached the page")
		}
		for _, r := range page + render(t, Table, report) {
			if r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
				t.Fatalf("%U was written", r)
			}
		}
	}
}

func TestEqualSettingsUnderOtherNamesGetTheirOwnSections(t *testing.T) {
	settings := RampSettings(3)
	a, b, c := Simulated("a", 1, 2500, settings), Simulated("a", 1, 2500, settings), Simulated("a", 1, 2500, settings)
	b.Profile, c.Limits = "twin", "twin"
	if sections := newPage(ReportOf(a, b, c, Simulated("b", 2, 1500, settings))).Sections; len(sections) != 3 || len(sections[0].Ranking.Rows) != 2 {
		t.Errorf("got %d sections, want 3 with two rows in the first", len(sections))
	}
}

func TestJSON(t *testing.T) {
	want := ReportOf(EveryStatus().Results[2])
	var got analysis.Report
	if err := json.Unmarshal([]byte(render(t, JSON, want)), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("round trip (-want +got):\n%s", diff)
	}
	bare := render(t, JSON, analysis.Report{}) + render(t, JSON, ReportOf(analysis.Result{}))
	for _, field := range []string{`"results": []`, `"reasons": []`, `"checks": []`, `"sustained_rps": null`} {
		if !strings.Contains(bare, field) {
			t.Errorf("no %s in:\n%s", field, bare)
		}
	}
}

func TestEmptyReports(t *testing.T) {
	for _, write := range []renderer{HTML, Table} {
		if !strings.Contains(render(t, write, analysis.Report{}), "No results") {
			t.Error("an empty report does not say so")
		}
		render(t, write, ReportOf(analysis.Result{}, analysis.Result{Status: analysis.OK}))
		render(t, write, ReportOf(analysis.Result{Suite: "s"}, analysis.Result{Suite: "s", Limits: "l", Status: analysis.OK}))
	}
}

func TestWriteErrorsAreReturned(t *testing.T) {
	reader, writer := io.Pipe()
	reader.Close()
	for name, write := range renderers {
		if err := write(writer, EveryStatus()); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: got %v, want the writer's error", name, err)
		}
	}
}

func TestAPublishedReportLinksToItsHistoryAndTakesItsColours(t *testing.T) {
	at := Published{Site: "../../index.html", Data: "report.json", Job: "javascript:alert(1)", Pens: Pens{"a": "c5 d0", "b": "c0 d0"}}
	page := render(t, func(w io.Writer, r analysis.Report) error { return PublishedHTML(w, r, at) }, twoLines())
	for _, want := range []string{`<a href="../../index.html">History</a>`, `<a href="report.json" download>`, `class="c5 d0" data-series="0" data-name="a"`} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
	if strings.Contains(page, "javascript:") || strings.Contains(render(t, HTML, twoLines()), "History") {
		t.Error("a script became a link, or an unpublished report links to a history")
	}
}
