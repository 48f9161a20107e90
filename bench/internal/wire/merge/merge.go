// Package merge joins the windows of threads, or of hosts, that share one schedule. It imports only result.
package merge

import (
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Merger passes on a window once every source has sent its part. What is left
// at the end makes the one partial window.
type Merger struct {
	Sources int
	Emit    func(result.Window)

	next int               // the index of open[0]
	open [][]result.Window // the parts so far of each window
	rest []result.Window
}

// Add takes a source's next window.
func (m *Merger) Add(part result.Window) {
	if part.Partial {
		m.rest = append(m.rest, part)
		return
	}
	slot := part.Index - m.next
	if slot == len(m.open) {
		m.open = append(m.open, nil)
	}
	m.open[slot] = append(m.open[slot], part)
	if len(m.open[0]) == m.Sources {
		m.Emit(result.Merge(m.open[0]...))
		m.open, m.next = m.open[1:], m.next+1
	}
}

// Finish passes on the partial window.
func (m *Merger) Finish() {
	last := result.Merge(append(slices.Concat(m.open...), m.rest...)...)
	last.Index, last.Partial = m.next, true
	m.Emit(last)
}

// Generations joins what several sources saw of each generation. It leaves out any whose number is 0.
func Generations(seen ...[]result.Generation) (joined []result.Generation) {
	all := slices.Concat(seen...)
	slices.SortFunc(all, func(a, b result.Generation) int { return a.Number - b.Number })
	for _, g := range all {
		switch last := len(joined) - 1; {
		case g.Number == 0:
		case last >= 0 && joined[last].Number == g.Number:
			joined[last].First, joined[last].Last = min(joined[last].First, g.First), max(joined[last].Last, g.Last)
			joined[last].Replies += g.Replies
		default:
			joined = append(joined, g)
		}
	}
	return joined
}
