package comparison

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// benchmarkUnit returns a unit that benchstat knows how to scale, and the factor that leads to it.
func benchmarkUnit(f *figure.Figure) (name string, factor float64) {
	name, factor = string(f.Name), 1
	switch f.Unit {
	case figure.Micros:
		name, factor = strings.TrimSuffix(name, "_us")+"-ns", 1e3
	case figure.Millis:
		name, factor = strings.TrimSuffix(name, "_ms")+"-ns", 1e6
	case figure.Share:
		name, factor = name+"-ppm", 1e6
	case figure.Cores:
		name, factor = strings.TrimSuffix(name, "_cores")+"-millicores", 1e3
	}
	return cmp.Or(f.Benchstat, name), factor
}

// WriteBenchmark writes the rounds of c in Go's benchmark format, for "benchstat -col side".
func WriteBenchmark(w io.Writer, c compare.Comparison) error {
	side := func(name string, pick func(analysis.Change) analysis.Spread) []string {
		lines := []string{"side: " + name}
		for _, changes := range bySubject(c.Changes) {
			for round := range slices.Max(seq.Map(changes, func(c analysis.Change) int { return len(pick(c).Rounds) })) {
				line := benchmarkName(changes[0]) + " 1"
				for _, change := range changes {
					if values := pick(change).Rounds; round < len(values) {
						unit, factor := benchmarkUnit(figure.Named(change.Metric))
						line += fmt.Sprintf(" %s %s", textfmt.TrimZeros(strconv.FormatFloat(values[round]*factor, 'f', 2, 64)), unit)
					}
				}
				lines = append(lines, line)
			}
		}
		return lines
	}
	var units []string
	for _, f := range figure.All() {
		if f.Better == figure.Higher && slices.ContainsFunc(c.Changes, func(c analysis.Change) bool { return c.Metric == f.Name }) {
			unit, _ := benchmarkUnit(f)
			units = append(units, "Unit "+unit+" better=higher")
		}
	}
	// Readers of the format pass over any line that they do not know.
	notes := seq.Map(c.Notes, func(n analysis.Reason) string { return "# " + textfmt.Printable(n.Message) })
	return textfmt.WriteBlocks(w, "the comparison", [][]string{
		units, notes,
		side("old", func(c analysis.Change) analysis.Spread { return c.Old }),
		side("new", func(c analysis.Change) analysis.Spread { return c.New }),
	})
}

func benchmarkName(c analysis.Change) string {
	name := "BenchmarkRun"
	for _, part := range [][2]string{
		{"target", c.Target}, {"against", c.Against}, {"profile", c.Profile}, {"suite", c.Suite}, {"scenario", c.Scenario}, {"limits", c.Limits},
	} {
		name += textfmt.When(part[1] != "", "/"+part[0]+"="+url.PathEscape(part[1]))
	}
	// The format takes a last "-N" for the number of processors, so a name that ends so gets one.
	return name + textfmt.When(strings.HasSuffix(strings.TrimRight(name, "0123456789"), "-"), "-1")
}
