// Package page renders one run: as a self-contained HTML page, as the same tables for a terminal, as Markdown
// and as JSON. It measures and judges nothing. Of the rendering packages it imports only chart and textfmt.
package page

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// The assets of the page. The site shares those that are exported.
var (
	//go:embed assets/*.html
	templates embed.FS
	//go:embed assets/page.css
	PageCSS string
	//go:embed assets/tables.css
	TablesCSS string
	//go:embed assets/chart.css
	ChartCSS string
	//go:embed assets/rounds.css
	roundsCSS string
	//go:embed assets/pair.css
	pairCSS string
	//go:embed assets/suite.css
	suiteCSS string
	//go:embed assets/cpu.css
	cpuCSS string
	//go:embed assets/bisection.css
	bisectionCSS string
	//go:embed assets/chart.js
	ChartJS string
	//go:embed assets/hint.js
	hintJS string
	//go:embed assets/flame.js
	flameJS string
)

// Templates returns those of the page, which the site builds on.
func Templates() *template.Template {
	return template.Must(template.New("page.html").Funcs(template.FuncMap{
		"percent": func(at float64) string { return textfmt.Exact(math.Round(at*100)/100) + "%" },
		"grid":    func() int { return chart.Grid },
	}).ParseFS(templates, "assets/*.html"))
}

// HTML writes r as one page that needs no network and no script.
func HTML(w io.Writer, r analysis.Report) error { return newPage(r).write(w) }

// Published says where a report lies in a history.
type Published struct {
	// Site is the path of the history's first page, and Data that of the run's report.json. Both are relative to the page.
	Site, Data string
	// Job, if set, is the URL of the job that made the run.
	Job string
	// Pens, if set, has the colours that the history gives to each of the report's targets.
	Pens Pens
}

// PublishedHTML writes r as HTML does, with links to the history that holds it.
func PublishedHTML(w io.Writer, r analysis.Report, at Published) error {
	if at.Pens == nil {
		at.Pens = NewPens(r.Results)
	}
	p := pageWith(r, at.Pens)
	p.Published = &at
	return p.write(w)
}

func (p document) write(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	err := Templates().Execute(buffered, p)
	if err == nil {
		err = buffered.Flush()
	}
	if err != nil {
		return fmt.Errorf("write the report as HTML: %w", err)
	}
	return nil
}

type document struct {
	Title, Started, Warning string
	Incomplete              string
	Published               *Published
	// ProfileSweeps stand above the sections that they sum up.
	ProfileSweeps []variantsPart
	Sections      []section
	Suites        []suiteSection
	Pairs         []pairSection
	Bisections    []bisectSection
	// Answers has those of the sections of all kinds.
	Answers []answer
	// Delayed is set if any origins had a delay, and Eventful if any result has events.
	Delayed, Eventful bool
	// Paired is set if the report has a pair of either kind, or a bisection.
	Paired bool
	// Sampled is set if it has a CPU profile or a diff of two. FunctionNames has a line for each name in their flame graphs.
	Sampled       bool
	FunctionNames string
	Inlined
}

// Inlined is a page's style and script, and the policy that allows nothing else.
type Inlined struct {
	Policy string
	Style  template.CSS
	Script template.JS
}

// Inline returns the style and script of a page, with the policy that allows them.
func Inline(style, script string) Inlined {
	// A browser hashes these after it has normalised their line ends.
	style, script = strings.ReplaceAll(style, "\r\n", "\n"), strings.ReplaceAll(script, "\r\n", "\n")
	policy := fmt.Sprintf("default-src 'none'; img-src data:; style-src %s; script-src %s; base-uri 'none'; form-action 'none'",
		hashSource(style), hashSource(script))
	return Inlined{policy, template.CSS(style), template.JS(script)}
}

// section is the part of the page for one group.
type section struct {
	answer
	Ranking ranking
	// Ties explains the shared ranks below the first, which the headline explains.
	Ties        []string
	Variants    *variantsPart
	Events, Mix []partTable
	// RatesNote says how far the ranking's rates can be trusted.
	RatesNote  string
	Neighbours neighbours
	// Names has an entry for each row of Ranking, and Legend for each that is drawn.
	Names, Legend []chart.Label
	Charts        []chart.Chart
	Rounds        []roundChart
	RoundsNote    string
	TurnOrder     []string
	CPU           *cpuPart
	Fairness      fairness
	Endings       []ending
	Tallies       []tally
	// Outcomes explains the words for failures that Tallies uses.
	Outcomes []fact
	Facts    []factList
}

func newPage(r analysis.Report) document { return pageWith(r, NewPens(r.Results)) }

func pageWith(r analysis.Report, pens Pens) document {
	p := document{
		Warning:    textfmt.When(slices.ContainsFunc(r.Results, Shared), SharedWarning),
		Incomplete: textfmt.Printable(r.Incomplete),
		Started:    textfmt.When(!r.Started.IsZero(), r.Started.UTC().Format("2 Jan 2006, 15:04 MST")),
		Delayed:    slices.ContainsFunc(r.Results, figure.AddedP50.Has),
		Eventful:   slices.ContainsFunc(r.Results, figure.EventFailed.Has),
		Paired:     len(r.Pairs)+len(r.Bisections) > 0,
		Inlined:    Inline(PageCSS+TablesCSS+ChartCSS+roundsCSS+pairCSS+suiteCSS+cpuCSS+bisectionCSS, ChartJS+hintJS+flameJS),
	}
	// Any section of an incomplete run may lack a target or some rounds.
	list := func(a *answer) {
		a.Problems = append(a.Problems, textfmt.NonEmpty(textfmt.When(r.Incomplete != "", "The run is incomplete."))...)
		p.Answers = append(p.Answers, *a)
	}
	profiles, sweeps := splitSuites(groupsOf(r))
	p.ProfileSweeps = profileSweeps(profiles, pens)
	for i, g := range profiles {
		s := newSection("s"+strconv.Itoa(i+1), g, pens)
		list(&s.answer)
		p.Sections = append(p.Sections, s)
	}
	for i, sweep := range sweeps {
		s := newSuiteSection("suite"+strconv.Itoa(i+1), sweep, pens)
		list(&s.answer)
		p.Suites = append(p.Suites, s)
	}
	for i, pair := range AskedPairs(r) {
		s := newPairSection("pair"+strconv.Itoa(i+1), pair)
		list(&s.answer)
		p.Pairs = append(p.Pairs, s)
	}
	for i, b := range r.Bisections {
		s := newBisectSection("bisection"+strconv.Itoa(i+1), b)
		list(&s.answer)
		p.Bisections = append(p.Bisections, s)
	}
	graphs := p.flames()
	p.Sampled, p.FunctionNames = len(graphs) > 0, fitFlames(graphs)
	if len(p.Answers) == 1 {
		p.Title = textfmt.JoinNonEmpty(" · ", p.Answers[0].Headline.Sentence(), p.Answers[0].Title)
	}
	p.Title = textfmt.JoinNonEmpty(" · ", p.Title, "bench report")
	return p
}

func newSection(id string, ranked group, pens Pens) section {
	g := ranked.asShown()
	names := pens.names(g)
	s := section{
		answer: answer{ID: id, Title: g.title(), Measured: g.workload(), Problems: problemsOf(g.Results)}, Ties: ranked.tieNotes(2), Ranking: g.ranking().forPage(), Names: names,
		Charts: g.charts(names), Rounds: g.roundCharts(names), RoundsNote: roundsNote(g.Results), Fairness: g.fairness(names),
		Endings: g.endings(names), Tallies: g.tallies(names), Outcomes: g.outcomes(), CPU: g.cpu(), Facts: withFacts(g.loadFacts(), g.ruleFacts(), g.rigFacts()),
	}
	s.Headline, s.RatesNote, s.Neighbours, s.TurnOrder = ranked.outcome(s.Ranking.Unit), ranked.ratesNote(), ranked.neighbours(), g.turnOrder()
	g.addLosses(&s.answer)
	if !g.managed() && slices.ContainsFunc(g.Results, analysis.Result.Measured) {
		s.Headline.Sure = textfmt.JoinNonEmpty(" ", s.Headline.Sure, "bench sees a server at a URL only from outside, so few fairness checks apply.")
	}
	s.Variants, s.Events, s.Mix = variantsOf(g.Results, targetSweeps(g.Results, "")), g.eventTables(names), g.mixTables(names)
	for i, res := range g.Results {
		if res.Measured() && len(res.Curve)+len(res.Spectrum) > 0 {
			s.Legend = append(s.Legend, names[i])
		}
	}
	return s
}

// hashSource lets exactly this inline content through a content security policy.
func hashSource(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// JSON writes r as report.json. Results, reasons and checks are lists even when empty.
func JSON(w io.Writer, r analysis.Report) error {
	r.Results = append([]analysis.Result{}, r.Results...)
	for i := range r.Results {
		res := &r.Results[i]
		res.Reasons = append([]analysis.Reason{}, res.Reasons...)
		res.Checks = append([]analysis.CheckResult{}, res.Checks...)
	}
	return textfmt.EncodeJSON(w, "the report", r)
}
