//go:build linux

package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
)

// A comparison is every round of one workload.
type comparison struct {
	workload workload
	baseline string // empty: the workload's rival
	entries  []entry
}

// An entry is one tool's runs, in round order.
type entry struct {
	name   string
	ours   bool // a bench binary
	rounds []measurement
}

func (e entry) valid() int {
	return len(seq.Filter(e.rounds, func(m measurement) bool { return m.fault == nil }))
}

func (e entry) values(c column) []float64 {
	return seq.Map(e.rounds, func(m measurement) float64 {
		if m.fault != nil {
			return absent
		}
		return c.of(m)
	})
}

type column struct {
	title, format string
	of            func(measurement) float64
}

// columns returns a workload's figures. The first is the one that is compared.
func columns(w workload) []column {
	efficiency := column{"Requests per CPU-second", "%.0f", func(m measurement) float64 { return float64(m.steady.requests) / m.steady.cpu.Seconds() }}
	var own []column
	switch {
	case w.paced():
		own = []column{
			{"Median latency, us", "%.0f", func(m measurement) float64 { return orAbsent(m.latencyUS) }},
			{"Median send lag, us", "%.0f", func(m measurement) float64 { return orAbsent(m.sendLagUS) }},
			{"Connections used", "%.0f", func(m measurement) float64 { return float64(m.used) }},
		}
	case w.bulk() > 0:
		own = []column{{"CPU ns per KiB", "%.1f", func(m measurement) float64 { return 1e9 / efficiency.of(m) / (float64(w.bulk()) / 1024) }}}
	default:
		own = []column{efficiency, {"With set-up", "%.0f", func(m measurement) float64 { return float64(m.ok) / m.totalCPU.Seconds() }}}
	}
	return append(own,
		column{"Requests/s", "%.0f", func(m measurement) float64 { return float64(m.steady.requests) / m.steady.wall.Seconds() }},
		column{"CPU", "%.0f%%", func(m measurement) float64 { return 100 * m.steady.cpu.Seconds() / m.steady.wall.Seconds() }},
		column{"Peak RSS, MB", "%.1f", func(m measurement) float64 { return float64(m.peakRSS) / 1e6 }},
	)
}

func orAbsent(v *float64) float64 {
	if v == nil {
		return absent
	}
	return *v
}

var stealColumn = column{"Steal (range)", "%.0f%%", func(m measurement) float64 { return 100 * m.steal }}

// base returns the entry that ratios divide by: the one asked for, or else the first.
func (c comparison) base() entry {
	want := cmp.Or(c.baseline, c.workload.rival())
	return c.entries[max(0, slices.IndexFunc(c.entries, func(e entry) bool { return e.name == want }))]
}

// verdict fails a comparison that leaves nothing to compare. Another rival's faults are only listed.
func (c comparison) verdict() error {
	for _, e := range c.entries {
		if e.valid() == 0 && (e.ours || e.name == c.base().name) {
			return fmt.Errorf("%s: %s has no valid run", c.workload, e.name)
		}
	}
	return nil
}

func (c comparison) markdown() string {
	base, cols := c.base(), columns(c.workload)

	var out strings.Builder
	row := func(cells []string) { fmt.Fprintf(&out, "| %s |\n", strings.Join(cells, " | ")) }
	fmt.Fprintf(&out, "### %s\n\n", c.workload.title)
	head := []string{"Generator", cols[0].title, "Ratio to " + base.name + " (range)"}
	for _, col := range cols[1:] {
		head = append(head, col.title)
	}
	head = append(head, stealColumn.title, "Valid runs")
	row(head)
	row(append([]string{"---"}, slices.Repeat([]string{"--:"}, len(head)-1)...))

	var faults strings.Builder
	for _, e := range c.entries {
		headline := e.values(cols[0])
		cells := []string{e.name, medianCell(cols[0].format, headline), rangeCell("%.2f", ratios(headline, base.values(cols[0])))}
		for _, col := range cols[1:] {
			cells = append(cells, medianCell(col.format, e.values(col)))
		}
		row(append(cells, rangeCell(stealColumn.format, e.values(stealColumn)), fmt.Sprintf("%d of %d", e.valid(), len(e.rounds))))
		for i, m := range e.rounds {
			if m.fault != nil {
				fmt.Fprintf(&faults, "- Left out: %s, round %d: %s\n", e.name, i+1, strings.Join(strings.Fields(m.fault.Error()), " "))
			}
		}
	}
	if faults.Len() > 0 {
		out.WriteString("\n" + faults.String())
	}
	return out.String()
}

func medianCell(format string, values []float64) string {
	if m := median(values); !math.IsNaN(m) {
		return fmt.Sprintf(format, m)
	}
	return "-"
}

// rangeCell adds the lowest and highest value to the median, where they differ.
func rangeCell(format string, values []float64) string {
	cell, kept := medianCell(format, values), present(values)
	if len(kept) > 0 {
		if low, high := fmt.Sprintf(format, slices.Min(kept)), fmt.Sprintf(format, slices.Max(kept)); low != high {
			cell += " (" + low + " to " + high + ")"
		}
	}
	return cell
}

// absent stands for a figure that a round does not have. It survives division.
var absent = math.NaN()

// present returns the finite values.
func present(values []float64) []float64 {
	return seq.Filter(values, func(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) })
}

func median(values []float64) float64 {
	if kept := present(values); len(kept) > 0 {
		return stats.Median(kept)
	}
	return absent
}

// ratios divides round by round, which cancels what both runs of a round suffered alike.
func ratios(values, baseline []float64) []float64 {
	out := make([]float64, len(values))
	for i := range values {
		out[i] = values[i] / baseline[i]
	}
	return out
}
