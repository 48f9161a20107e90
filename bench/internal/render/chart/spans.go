package chart

import (
	"cmp"
	"math"
	"slices"
)

// Span is a stretch of the x axis. One without a length is drawn as a line.
type Span struct {
	From, To float64
	Label    string
}

// SpanMark is a span in percent of the plot's width.
type SpanMark struct {
	At, Width float64
	Label     string
	// Raised puts the label in a second line, and Ends has it end at the span's start.
	Raised, Ends bool
}

// spans places those that begin in the frame. A label for which neither line has room is left out.
func (f Frame) spans(spans []Span) (marks []SpanMark) {
	const perColumn = 2.2 // percent of the narrowest plot
	taken := [2]float64{math.Inf(-1), math.Inf(-1)}
	for _, s := range slices.SortedStableFunc(slices.Values(spans), func(a, b Span) int { return cmp.Compare(a.From, b.From) }) {
		if !f.X.holds(s.From) {
			continue
		}
		m := SpanMark{At: f.Left(s.From), Width: min(f.Left(s.To), 100) - f.Left(s.From)}
		from, length := m.At, perColumn*float64(len([]rune(s.Label)))
		if from+length > 105 {
			from, m.Ends = from-length, true
		}
		if line := slices.IndexFunc(taken[:], func(end float64) bool { return end < from }); line >= 0 && s.Label != "" {
			m.Label, m.Raised, taken[line] = s.Label, line == 1, from+length
		}
		marks = append(marks, m)
	}
	return marks
}
