package page

import (
	"cmp"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// bisectSection is a bisection in words, for the page, the terminal and Markdown alike.
type bisectSection struct {
	answer
	// SuspectsTitle is empty where there are none.
	SuspectsTitle string
	suspects      []analysis.Commit
	Losses        []lossRow
	Reasons       []note
	Steps         []stepRow
	CPU           *cpuDiff
	Facts         []factList
}

// lossRow is a change in throughput, and between which commits it was measured.
type lossRow struct{ Title, Between, Change, Interval string }

func newBisectSection(id string, b analysis.Bisection) bisectSection {
	s := bisectSection{
		answer: answer{
			ID: id, Title: textfmt.Printable("Bisection of " + b.Target), Headline: headline{Rest: textfmt.Printable(b.Description), Sure: certaintyOf(b)},
			Problems: bisectionProblems(b),
		},
		suspects: b.Suspects, Losses: lossRows(b), Reasons: reasonNotes(b.Reasons), Steps: stepRows(b), CPU: newCPUDiff(b.CPU, "base (before)", "target (after)"),
	}
	if b.FirstBad != nil {
		s.SuspectsTitle = "First bad commit"
	} else if len(b.Suspects) > 0 {
		s.SuspectsTitle = textfmt.Plural(len(b.Suspects), "suspect") + textfmt.When(len(b.Suspects) > 1, ", oldest first")
	}

	// Each step is a pair under the same settings.
	all := analysis.Pair{Profile: b.Profile, Limits: b.Limits, Settings: b.Settings, MinEffect: b.MinEffect, Seconds: b.Seconds}
	for _, step := range b.Steps {
		all.Rounds += step.Rounds
	}
	g := sidesOf(all)
	s.Measured, s.Facts = textfmt.NonEmpty(g.title()), withFacts(historyFacts(b))
	if b.Settings.Profile.Connections > 0 {
		s.Measured, s.Facts = pairWorkload(all, g), append(s.Facts, pairFacts(all, g)...)
	}
	return s
}

// certaintyOf says whether a commit is named, and on what evidence.
func certaintyOf(b analysis.Bisection) string {
	if b.FirstBad == nil || b.Confirmation.Low == nil || b.Confirmation.High == nil {
		return "No single commit is confirmed as the cause."
	}
	return "Paired rounds against its parent confirm the commit, with a 95% interval of " + textfmt.ChangeBetween(*b.Confirmation.Low, *b.Confirmation.High) + "." +
		textfmt.When(b.Partial, " It explains only a part of the loss.")
}

func bisectionProblems(b analysis.Bisection) []string {
	skipped := seq.Filter(b.Steps, func(step analysis.BisectStep) bool { return step.Verdict == analysis.StepSkipped })
	commits := len(seq.Distinct(skipped, func(step analysis.BisectStep) string { return step.ID }))
	return append(sentences(reasonNotes(b.Reasons)), textfmt.NonEmpty(textfmt.When(commits > 0, textfmt.Plural(commits, "commit")+" could not be measured."))...)
}

func historyFacts(b analysis.Bisection) factList {
	l := factList{Title: "History"}
	l.add("Good end", textfmt.JoinNonEmpty(" ", b.Good.ID, b.Good.Subject))
	l.add("Bad end", textfmt.JoinNonEmpty(" ", b.Bad.ID, b.Bad.Subject))
	l.add("Searched", textfmt.When(b.Commits > 0, textfmt.Plural(b.Commits, "commit")))
	return l
}

// Suspects returns up to most of them, as printable text. Past that, an entry without an ID counts those before the last.
func (s bisectSection) Suspects(most int) []analysis.Commit {
	commits := s.suspects
	if len(commits) > most {
		gap := analysis.Commit{Subject: "… " + textfmt.Trimmed(float64(len(commits)-most+1)) + " more …"}
		commits = slices.Concat(commits[:most-2], []analysis.Commit{gap}, commits[len(commits)-1:])
	}
	return seq.Map(commits, func(c analysis.Commit) analysis.Commit {
		return analysis.Commit{ID: textfmt.Printable(c.ID), Subject: textfmt.Printable(c.Subject)}
	})
}

// SuspectCount counts all of them.
func (s bisectSection) SuspectCount() int { return len(s.suspects) }

// lossRows leaves out what was not measured.
func lossRows(b analysis.Bisection) (rows []lossRow) {
	add := func(title, between string, i analysis.Interval) {
		if i.Change != nil {
			row := newIntervalRow("", "", analysis.Ratio{Interval: i}, 0)
			rows = append(rows, lossRow{title, between, row.Change, textfmt.When(row.bounded(), "95% interval ") + row.Interval})
		}
	}
	add("End to end", textfmt.Printable("the bad end, "+b.Bad.Short()+", against the good end, "+b.Good.Short()), b.Loss)
	if b.Outcome == analysis.Gradual {
		return rows
	}
	between := cmp.Or(textfmt.When(len(b.Suspects) > 1, "the last suspect against the commit before the first"), "the commit against its parent")
	add("Confirmation", between+textfmt.When(b.Partial, ", which explains only a part of the loss"), b.Confirmation)
	return rows
}

func (r lossRow) note() note {
	return note{r.Title, r.Change + " in throughput (" + r.Interval + ") for " + r.Between}
}

// briefSuspects is how many lines the suspects get in a terminal and in Markdown.
const briefSuspects = 10

// blocks is the bisection for a terminal. The outcome comes last, since the end is what stays in view.
func (s bisectSection) blocks() [][]string {
	var notes []string
	if len(s.Steps) > 0 {
		notes = textfmt.Hanging(stepsNote)
	}
	for _, r := range s.Steps {
		notes = slices.Concat(notes, noteLines(r.Title, r.Notes), lastWords(r.Output))
	}
	outcome := textfmt.Hanging(s.Headline.Sentence() + ".")
	for _, c := range s.Suspects(briefSuspects) {
		id := textfmt.JoinNonEmpty(" ", " ", c.ID) + " "
		outcome = append(outcome, id+textfmt.Shorten(c.Subject, textfmt.TerminalWidth-textfmt.ColumnsOf(id)))
	}
	return [][]string{
		headingLines(s.Title, s.Measured), textfmt.Fitted(s.stepTable(), 1, 0, 2, 6), notes, s.CPU.lines(),
		noteLines("", append(seq.Map(s.Losses, lossRow.note), s.Reasons...)), outcome,
	}
}
