package page

import (
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// The page lists up to pageFunctions functions in a table. A terminal and Markdown list up to briefFunctions.
const pageFunctions, briefFunctions = 15, 5

// cpuPart is the CPU profiles of a group's targets.
type cpuPart struct {
	Splits   splits
	Reasons  []note
	Profiles []profileFold
}

// profileFold is the detail of a target that has figures.
type profileFold struct {
	Target, Sampling string
	Functions        []functionRow
	Flame            *flameGraph
}

type functionRow struct{ Name, Layer, Self, Total string }

// cpu is nil where no target was sampled.
func (g group) cpu() *cpuPart {
	if len(g.profiles) == 0 {
		return nil
	}
	var part cpuPart
	var uses []namedUse
	for _, p := range g.profiles {
		target := textfmt.Printable(p.Target)
		part.Reasons = append(part.Reasons, seq.Map(p.Reasons, func(r analysis.Reason) note { return note{target, textfmt.Printable(r.Message)} })...)
		if p.Total == nil {
			continue
		}
		functions := seq.Map(seq.First(p.Functions, pageFunctions), func(f analysis.FunctionCost) functionRow {
			return functionRow{textfmt.Printable(f.Name), words(f.Layer), textfmt.Micros(f.Self), textfmt.Micros(f.Total)}
		})
		uses = append(uses, namedUse{target, p.CPUUse})
		part.Profiles = append(part.Profiles, profileFold{target, samplingOf(p.CPUUse), functions, new(profileFlame(p))})
	}
	part.Splits = newSplits(uses...)
	return &part
}

// profilesOf returns those of the results, in their order.
func profilesOf(r analysis.Report, results []analysis.Result) (profiles []analysis.CPUProfile) {
	for _, res := range results {
		profiles = append(profiles, seq.Filter(r.CPUProfiles, func(p analysis.CPUProfile) bool {
			return p.Target == res.Target && p.Profile == res.Profile && p.Limits == res.Limits
		})...)
	}
	return profiles
}

func samplingOf(use analysis.CPUUse) string {
	return textfmt.Plural(use.Samples, "sample") + " at " + textfmt.PerSecond(use.RPS) +
		textfmt.When(len(use.Files) > 0, ", stored in "+textfmt.Printable(strings.Join(use.Files, ", "))) + "."
}

// splits divides the time of several targets among the layers, with bars on one scale.
type splits []splitRow

type splitRow struct {
	Name, Program, Libraries, Kernel, Total string
	// ByLibrary names the libraries with their times.
	ByLibrary string
	Segments  []segment
}

// segment is a part of a bar, in percent.
type segment struct {
	extent
	Layer analysis.Layer
}

type namedUse struct {
	name string
	analysis.CPUUse
}

// newSplits takes only uses that have figures.
func newSplits(uses ...namedUse) splits {
	var longest float64
	for _, use := range uses {
		longest = max(longest, *use.Total)
	}
	return seq.Map(uses, func(use namedUse) splitRow { return newSplitRow(use, longest) })
}

func newSplitRow(use namedUse, longest float64) splitRow {
	row := splitRow{
		Name: use.name, Program: orDash(use.Program, textfmt.Micros), Libraries: orDash(use.Libraries, textfmt.Micros),
		Kernel: "not sampled", Total: textfmt.Bounded(textfmt.Micros(*use.Total), use.Kernel == nil),
	}
	if use.Kernel != nil {
		row.Kernel = textfmt.Micros(*use.Kernel)
	}
	libraries := seq.Map(use.ByLibrary, func(l analysis.LibraryCost) string { return l.Name + " " + textfmt.Micros(l.Self) })
	row.ByLibrary = textfmt.Listed(libraries, len(libraries))

	var at float64
	add := func(layer analysis.Layer, micros *float64) {
		if micros != nil && *micros > 0 && longest > 0 {
			row.Segments = append(row.Segments, segment{extent{100 * at / longest, 100 * (at + *micros) / longest}, layer})
			at += *micros
		}
	}
	add(analysis.InProgram, use.Program)
	add(analysis.InLibrary, use.Libraries)
	add(analysis.InKernel, use.Kernel)
	return row
}

// Key explains the colours of the bars.
func (splits) Key() []swatch { return layerKey }

func (s splits) table() [][]string {
	return append([][]string{{"CPU per request", "program", "libraries", "kernel", "total"}}, seq.Map(s, func(r splitRow) []string {
		return []string{r.Name, r.Program, r.Libraries, r.Kernel, r.Total}
	})...)
}

// blocks is the part for a terminal.
func (c *cpuPart) blocks() [][]string {
	if c == nil {
		return nil
	}
	split, functions := textfmt.Fitted(c.Splits.table(), 0), [][]string{{"target", "function", "self", "total"}}
	for _, r := range c.Splits {
		split = append(split, textfmt.Hanging(textfmt.When(r.ByLibrary != "", r.Name+": libraries: "+r.ByLibrary))...)
	}
	for _, p := range c.Profiles {
		for i, f := range seq.First(p.Functions, briefFunctions) {
			functions = append(functions, []string{textfmt.When(i == 0, p.Target), f.Name, f.Self, f.Total})
		}
	}
	return [][]string{split, textfmt.Fitted(functions, 1, 0), noteLines("CPU profile", c.Reasons)}
}
