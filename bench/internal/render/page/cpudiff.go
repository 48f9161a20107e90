package page

import (
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/cpu"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// cpuDiff is what changed between two CPU profiles, in words.
type cpuDiff struct {
	Moves []moveRow
	// Remark stands in for moves where the rounds show that nothing moved.
	Remark   string
	Splits   splits
	Reasons  []note
	Sampling []note
	// Flame is nil unless both sides have figures.
	Flame *flameGraph
}

type moveRow struct {
	Name, Layer, Where   string
	Base, Target, Change string
	// Finding colours the change.
	Finding analysis.Finding
}

// newCPUDiff is nil where d is. It names the sides base and target.
func newCPUDiff(d *analysis.CPUDiff, base, target string) *cpuDiff {
	if d == nil {
		return nil
	}
	uses := seq.Filter([]namedUse{{base, d.Base}, {target, d.Target}}, func(use namedUse) bool { return use.Total != nil })
	c := &cpuDiff{
		Moves: seq.Map(seq.First(d.Moved, pageFunctions), newMoveRow), Splits: newSplits(uses...), Reasons: reasonNotes(d.Reasons),
		Sampling: seq.Map(uses, func(use namedUse) note { return note{use.name, samplingOf(use.CPUUse)} }),
	}
	if len(uses) == 2 {
		c.Remark, c.Flame = textfmt.When(len(d.Moved) == 0 && cpu.WasSearched(d), "No function's CPU time moved by more than noise."), new(diffFlame(*d))
	}
	return c
}

func newMoveRow(m analysis.Move) moveRow {
	row := moveRow{
		Name: textfmt.Printable(m.Name), Layer: words(m.Layer), Finding: analysis.Regressed,
		Base: textfmt.Micros(m.Base), Target: textfmt.Micros(m.Target), Change: textfmt.MicrosChange(m.Change()),
		Where: textfmt.Printable(textfmt.JoinNonEmpty(", ", textfmt.When(m.SelfOnly, "own code"),
			textfmt.When(m.Caller != "", "called from "+m.Caller), textfmt.When(m.Callee != "", "mostly in "+m.Callee))),
	}
	if m.Base == 0 {
		row.Base = "new"
	}
	if m.Change() < 0 {
		row.Finding = analysis.Improved
	}
	return row
}

// table has the first moves under a row of titles, with names of up to some columns.
func (c *cpuDiff) table(columns int) [][]string {
	return append([][]string{{"sampled CPU per request", "base", "target", "change", ""}}, seq.Map(seq.First(c.Moves, briefFunctions), func(m moveRow) []string {
		return []string{textfmt.Shorten(m.Name, columns), m.Base, m.Target, m.Change, m.Where}
	})...)
}

// lines is the diff for a terminal.
func (c *cpuDiff) lines() []string {
	if c == nil {
		return nil
	}
	const nameColumns = 44
	lines := append(textfmt.Fitted(c.table(nameColumns), 4, 0), textfmt.NonEmpty(c.Remark)...)
	return append(lines, noteLines("CPU profile", c.Reasons)...)
}
