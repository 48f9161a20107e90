package comparison

import (
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// benchmarkUnits gives each metric a unit that benchstat knows how to scale, and the factor that leads to it.
var benchmarkUnits = map[analysis.Metric]struct {
	name   string
	factor float64
}{
	analysis.SustainedRPS:  {"req/s", 1},
	analysis.LatencyP50:    {"p50-ns", 1e3},
	analysis.LatencyP99:    {"p99-ns", 1e3},
	analysis.CPUPerRequest: {"cpu-ns/req", 1e3},
	analysis.PeakMemory:    {"peak-B", 1},
	analysis.TaskTime:      {"ns/op", 1e6},
	analysis.ErrorRate:     {"failed/Mreq", 1e6},
}

// WriteBenchmark writes the rounds of c in Go's benchmark format, for "benchstat -col side".
func WriteBenchmark(w io.Writer, c judge.Comparison) error {
	side := func(name string, pick func(analysis.Change) analysis.Spread) string {
		lines := []string{"side: " + name}
		for _, changes := range bySubject(c.Changes) {
			for round := range pick(changes[0]).Rounds {
				line := benchmarkName(changes[0]) + " 1"
				for _, change := range changes {
					if values, unit := pick(change).Rounds, benchmarkUnits[change.Metric]; round < len(values) {
						line += fmt.Sprintf(" %s %s", textfmt.TrimZeros(strconv.FormatFloat(values[round]*unit.factor, 'f', 2, 64)), unit.name)
					}
				}
				lines = append(lines, line)
			}
		}
		return strings.Join(lines, "\n")
	}
	// Readers of the format pass over any line that they do not know.
	var notes []string
	for _, n := range c.Notes {
		notes = append(notes, "# "+textfmt.Printable(n.Message))
	}
	return writeComparison(w, []string{
		"Unit req/s better=higher", strings.Join(notes, "\n"),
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
