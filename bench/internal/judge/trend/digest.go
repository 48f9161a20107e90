package trend

import (
	"cmp"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Digest is what trends need of a run. A history stores it.
type Digest struct {
	Started time.Time      `json:"started"`
	Results []DigestResult `json:"results"`
	// Incomplete says why the run did not reach its end, if it did not.
	Incomplete string `json:"incomplete,omitzero"`
}

// DigestResult is what trends need of a result.
type DigestResult struct {
	analysis.Subject
	Kind        spec.Kind `json:"kind"`
	Fingerprint string    `json:"fingerprint"`
	Shared      bool      `json:"shared,omitzero"`
	// Run is when the newest run started that a result of a gathered report has rounds of.
	Run time.Time `json:"run,omitzero"`
	// ByCost is set if CPU per request ranked the result, as it does at a constant rate.
	ByCost bool `json:"by_cost,omitzero"`
	// CPUModels is nil only in a digest that an earlier release made.
	CPUModels compare.CPUModels `json:"cpu_models,omitzero"`
	Status    analysis.Status   `json:"status"`
	// Reason explains a status other than ok.
	Reason  string `json:"reason,omitzero"`
	Version string `json:"version,omitzero"`
	// Relaxed names the checks that it broke, and that its profile relaxes.
	Relaxed []string `json:"relaxed,omitzero"`
	// Tied names the targets that the run could not tell it apart from.
	Tied []string `json:"tied,omitempty"`
	// Build is the commit, or else the checksum of the release or the digest of the image.
	Build string `json:"build,omitzero"`
	// Figures is empty unless the status is ok or degraded.
	Figures map[analysis.Metric]DigestFigure `json:"figures,omitempty"`
	// Pair is nil unless the target was paired with a baseline, and that gave an interval which says something.
	Pair *DigestPair `json:"pair,omitzero"`
}

// DigestPair is a result's throughput against its baseline.
type DigestPair struct {
	Base string `json:"base"`
	analysis.Ratio
}

// DigestFigure is a metric's median over the rounds, and its range if they differ.
type DigestFigure struct {
	Median  float64 `json:"median"`
	Min     float64 `json:"min,omitzero"`
	Max     float64 `json:"max,omitzero"`
	AtLeast bool    `json:"at_least,omitzero"`
}

// DigestOf cuts a report down to its digest.
func DigestOf(report analysis.Report) Digest {
	d := Digest{Started: compare.LastStarted(report).UTC(), Incomplete: report.Incomplete}
	for _, r := range report.Results {
		out := DigestResult{
			Subject: r.Subject(), Kind: r.Kind, Fingerprint: r.Fingerprint, Shared: r.Settings.Rig.Shared, ByCost: figure.RankedByCost(r),
			CPUModels: compare.CPUModelsOf(r.Settings.Rig), Status: r.Status, Version: r.Version, Reason: digestReason(r), Build: digestBuild(r),
		}
		if len(r.Runs) > 0 {
			out.Run = r.Runs[len(r.Runs)-1].UTC()
		}
		if r.Measured() {
			out.Figures, out.Pair, out.Tied = digestFigures(r), digestPair(report, r), r.Tied
			for _, c := range r.Checks {
				if c.Outcome == analysis.Relaxed {
					out.Relaxed = append(out.Relaxed, string(c.Check))
				}
			}
		}
		d.Results = append(d.Results, out)
	}
	return d
}

// digestReason gives all reasons of a degraded result, since its caveat need not be the first.
func digestReason(r analysis.Result) string {
	messages := seq.Map(r.Reasons, func(reason analysis.Reason) string { return reason.Message })
	switch r.Status {
	case analysis.OK:
		return ""
	case analysis.Degraded:
		return strings.Join(messages, "; ")
	}
	return cmp.Or(messages...)
}

// digestPair leaves out the equal rates of sides that were held back, which would be drawn as no change.
func digestPair(report analysis.Report, r analysis.Result) *DigestPair {
	p, found := compare.PairOf(report, r)
	if !found || p.Low == nil || p.Finding == analysis.Inconclusive && p.Reason(analysis.HeldBack) != "" {
		return nil
	}
	return &DigestPair{p.Base, p.Ratio}
}

// Paired reports whether the result has a ratio with its interval.
func (r *DigestResult) Paired() bool {
	return r != nil && r.Pair != nil && r.Pair.Change != nil && r.Pair.Low != nil && r.Pair.High != nil
}

func digestBuild(r analysis.Result) string {
	builds := []string{r.Source.Commit, r.Source.SHA256}
	for _, image := range r.Images {
		if image.Service == "" {
			builds = append(builds, image.Digest)
		}
	}
	return cmp.Or(builds...)
}

func digestFigures(r analysis.Result) map[analysis.Metric]DigestFigure {
	figures := map[analysis.Metric]DigestFigure{}
	for metric, spread := range r.Spread {
		declared := figure.Named(metric)
		if !declared.Charted {
			continue
		}
		f := DigestFigure{Median: spread.Median, AtLeast: declared.AtLeast(r)}
		if spread.Min < spread.Max {
			f.Min, f.Max = spread.Min, spread.Max
		}
		figures[metric] = f
	}
	return figures
}
