package verdict

import (
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// partOf returns one entry's part of each window. Entries count from 1, and 0 stands for all.
func partOf(windows []result.Window, entry int) []result.Window {
	if entry == 0 {
		return windows
	}
	return seq.Map(windows, func(w result.Window) result.Window {
		part := result.Window{}
		if entry <= len(w.Entries) {
			part = w.Entries[entry-1]
		}
		part.Index = w.Index
		return part
	})
}

// OfEntry narrows the latency and the error rate to those of one entry of the mix.
func (m Measured) OfEntry(name string) Measured {
	m.entry = 1 + slices.IndexFunc(m.Profile.Mix, func(e spec.MixEntry) bool { return e.Name == name })
	if !m.Latency.IsZero() {
		m.takeLatency()
	}
	return m
}

// describeMix returns the entries without their numeric figures.
func (m Measured) describeMix() (entries []analysis.Entry) {
	for i, e := range m.Profile.Mix {
		entry := analysis.Entry{Name: e.Name, Counts: capacity.Sum(partOf(m.Main().Windows, i+1))}
		if latency := m.OfEntry(e.Name).Latency; !latency.IsZero() {
			entry.Latency = &analysis.Percentiles{Clamped: latency.Clamped()}
		}
		entries = append(entries, entry)
	}
	return entries
}

// entryOverBudget says which entry fails more than the budget allows, or returns "". The others' successes must not hide a rare one.
func (m Measured) entryOverBudget() string {
	// So few failures say nothing of an entry that has few requests, unless they are all that it has.
	const tolerated = 2
	for i, e := range m.Profile.Mix {
		windows := m.askedOf(partOf(m.unexcused(m.main.Windows), i+1))
		counts, failed := m.accountable(windows)
		if m.Facts.OverBudget(failed, counts) && (failed > tolerated || counts.OK == 0) && !m.excused(windows) {
			return fmt.Sprintf("%s of the %s requests of mix entry %q failed, over the error budget of %.3g%%: %s",
				phrase.Number(failed), phrase.Number(counts.Scheduled), e.Name, 100*m.Facts.ErrorBudget, m.Facts.DescribeErrors(counts))
		}
	}
	return ""
}

// MeanBody returns the mean length of a request's body. Generated says that only such a body counts.
func (m Measured) MeanBody(generated bool) float64 {
	var bytes, weight float64
	for _, e := range m.Profile.Entries() {
		length := e.BodySize
		if !generated {
			length += int64(len(e.Body))
		}
		bytes, weight = bytes+e.Weight*float64(length), weight+e.Weight
	}
	return stats.Ratio(bytes, weight)
}

// noteUnsentEntries keeps a result from speaking for an entry that it never tried.
func noteUnsentEntries(r *analysis.Result) {
	for _, e := range r.Mix {
		if e.Counts.Scheduled == 0 {
			Note(r, analysis.Degraded, "entry_not_sent", fmt.Sprintf("mix entry %q is so rare that it got no request. Raise its weight, the rate or the duration", e.Name))
		}
	}
}
