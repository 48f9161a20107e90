package page

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// mostFirings is how many of an event a chart marks one by one. More are marked as one stretch.
const mostFirings = 40

func describeEvent(e spec.Event, load time.Duration) string {
	origin := fmt.Sprintf("origin %d", max(e.Origin, 1))
	what := words(e.Action)
	switch e.Action {
	case spec.Reload:
		what = "a reload"
	case spec.StopOrigin:
		what = origin + " stops for " + textfmt.Duration(e.Duration)
	case spec.SlowOrigin:
		what = origin + " takes " + textfmt.Duration(e.Delay) + " longer for " + textfmt.Duration(e.Duration)
	}
	if n := e.Firings(load); n > 1 {
		return fmt.Sprintf("%s every %s from %s, %d times", what, textfmt.Duration(e.Every), textfmt.Seconds(e.At.Seconds()), n)
	}
	return what + " at " + textfmt.Seconds(e.At.Seconds())
}

// addLosses tells an answer what all events together cost each target, the least first.
func (g group) addLosses(a *answer) {
	lost := func(res analysis.Result) float64 { return figure.EventFailed.In(res).Value }
	struck := seq.Filter(g.Results, func(res analysis.Result) bool { return res.Measured() && figure.EventFailed.In(res) != nil })
	if len(struck) == 0 {
		return
	}
	slices.SortStableFunc(struck, func(a, b analysis.Result) int { return cmp.Compare(lost(a), lost(b)) })
	parts := seq.Map(seq.GroupBy(struck, lost), func(same []analysis.Result) string {
		amount := cmp.Or(textfmt.When(lost(same[0]) == 0, "no requests"), textfmt.Plural(lost(same[0]), "request")+textfmt.When(len(same) > 1, " each"))
		return textfmt.Listed(seq.Map(same, targetOf), 4) + " lost " + amount
	})
	races := slices.ContainsFunc(struck, func(res analysis.Result) bool { return figure.EventRaces.In(res).Value > 0 })
	sentence := "During the events" + textfmt.When(mostRounds(struck) > 1, " of the worst round") + ", " + textfmt.Listed(parts, len(parts)) +
		textfmt.When(races, ", not counting idle races") + "."
	if lost(struck[len(struck)-1]) > 0 {
		a.Problems = append(a.Problems, sentence)
	} else {
		a.Headline.Detail = textfmt.JoinNonEmpty(" ", a.Headline.Detail, sentence)
	}
	// A target that ignores a reload loses nothing to it.
	if unproven := seq.Filter(struck, func(res analysis.Result) bool { return figure.UnprovenReload(res) != "" }); len(unproven) > 0 {
		a.Headline.Sure = textfmt.JoinNonEmpty(" ", a.Headline.Sure, "Nothing shows that "+textfmt.Listed(seq.Map(unproven, targetOf), 4)+" applied every reload.")
	}
}

// eventTables has a table for each event, with the targets that have its figures.
func (g group) eventTables(names []chart.Label) (tables []partTable) {
	profile := g.settings.Profile
	for _, e := range profile.Events {
		t := partTable{Name: textfmt.Printable(e.Name), About: describeEvent(e, profile.Ramp.Duration)}
		for i, res := range g.Results {
			if j := slices.IndexFunc(res.Events, func(of analysis.Event) bool { return of.Name == e.Name }); j >= 0 && res.Measured() {
				t.add(eventRow(names[i], res, res.Events[j], e.Firings(profile.Ramp.Duration)))
			}
		}
		if t.Rows != nil {
			tables = append(tables, t)
		}
	}
	return tables
}

func eventRow(name chart.Label, res analysis.Result, e analysis.Event, planned int) partRow {
	of := func(title string, f *figure.Figure) partCell { return cellOf(title, f, e.Name, res) }
	slowest, recovery := of("Slowest", figure.EventPeak), of("Recovery", figure.EventRecovery)
	if e.CalmP99 != nil {
		slowest.Detail = "usual p99 " + textfmt.Latency(float64(*e.CalmP99))
	}
	if e.Recovery != nil && *e.Recovery == 0 {
		recovery.Text, recovery.Detail = "none needed", textfmt.When(e.Failed > 0, "in most rounds")
	}
	r := partRow{Name: name, Cells: []partCell{of("Lost", figure.EventFailed), of("Idle races", figure.EventRaces), of("Connections closed", figure.EventClosed), slowest, recovery}}
	if e.Action == spec.Reload {
		serving := of("New config", figure.ReloadTime)
		if serving.Text == "" {
			serving.Text = words(analysis.NotChecked)
		}
		r.Cells = append(r.Cells, serving, of("Memory left", figure.ReloadMemory))
	}
	lost := listFailures(e.FailedBy, e.Statuses)
	r.Note = textfmt.JoinNonEmpty("; ", textfmt.When(lost != "", textfmt.When(res.Rounds > 1, "in its worst round, ")+lost),
		textfmt.When(e.MaybeRaces > 0, fmt.Sprintf("%d of the lost requests look like idle races, but count as lost because the target had read them", e.MaybeRaces)),
		textfmt.When(e.Fired < planned, fmt.Sprintf("these are the figures of %d of the %d firings", e.Fired, planned)),
		textfmt.When(len(e.Overlaps) > 0, "it overlapped with "+textfmt.Listed(e.Overlaps, 3)+", which may share the blame"))
	return r
}

// eventSpans places the firings on the x axis. Only the first of an event is named.
func (p plotter) eventSpans() (spans []chart.Span) {
	ramp := p.settings.Profile.Ramp
	at := func(t time.Duration) float64 {
		return p.position(analysis.Point{Seconds: t.Seconds(), Offered: ramp.From + (ramp.To-ramp.From)*t.Seconds()/ramp.Duration.Seconds()})
	}
	for _, e := range p.settings.Profile.Events {
		n, length, label := e.Firings(ramp.Duration), e.Duration, textfmt.Shorten(textfmt.Printable(e.Name), 16)
		if n > mostFirings {
			n, length, label = 1, time.Duration(n-1)*e.Every+e.Duration, fmt.Sprintf("%s ×%d", label, n)
		}
		for i := range n {
			from := e.At + time.Duration(i)*e.Every
			spans = append(spans, chart.Span{From: at(from), To: at(from + length), Label: textfmt.When(i == 0, label)})
		}
	}
	return spans
}
