package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// The models rely on nil becoming null.

type resultModel struct {
	figuresModel
	Version   *string                  `tfsdk:"version"`
	Hold      *holdModel               `tfsdk:"hold"`
	Instance  *instanceModel           `tfsdk:"instance"`
	Scenarios map[string]scenarioModel `tfsdk:"scenarios"`
}

type figuresModel struct {
	Status        string                 `tfsdk:"status"`
	Reasons       []reasonModel          `tfsdk:"reasons"`
	Rank          *int                   `tfsdk:"rank"`
	Tied          []string               `tfsdk:"tied"`
	Fingerprint   *string                `tfsdk:"fingerprint"`
	SustainedRPS  *float64               `tfsdk:"sustained_rps"`
	SustainedMBps *float64               `tfsdk:"sustained_mb_per_s"`
	BestWindowRPS *float64               `tfsdk:"best_window_rps"`
	SLORPS        *float64               `tfsdk:"slo_rps"`
	ErrorRate     *float64               `tfsdk:"error_rate"`
	CollapsedTo   *float64               `tfsdk:"collapsed_to_rps"`
	Bottleneck    *string                `tfsdk:"bottleneck"`
	Latency       *latencyModel          `tfsdk:"latency_us"`
	CPUPerRequest *float64               `tfsdk:"cpu_per_request_us"`
	PeakMemory    *int64                 `tfsdk:"peak_memory_bytes"`
	Spread        map[string]spreadModel `tfsdk:"spread"`
	Checks        checksModel            `tfsdk:"checks"`
}

type holdModel struct {
	Offered  float64  `tfsdk:"offered_rps"`
	Achieved float64  `tfsdk:"achieved_rps"`
	Held     bool     `tfsdk:"held"`
	Refuted  *float64 `tfsdk:"refuted_rps"`
}

type spreadModel struct {
	Median float64  `tfsdk:"median"`
	Min    float64  `tfsdk:"min"`
	Max    float64  `tfsdk:"max"`
	Low    *float64 `tfsdk:"low"`
	High   *float64 `tfsdk:"high"`
}

type reasonModel struct {
	Code    string `tfsdk:"code"`
	Message string `tfsdk:"message"`
}

type latencyModel struct {
	P50     int64    `tfsdk:"p50"`
	P90     int64    `tfsdk:"p90"`
	P95     int64    `tfsdk:"p95"`
	P99     int64    `tfsdk:"p99"`
	P999    int64    `tfsdk:"p999"`
	Max     int64    `tfsdk:"max"`
	AtLeast []string `tfsdk:"at_least"`
}

type checksModel struct {
	Passed  int      `tfsdk:"passed"`
	Failed  []string `tfsdk:"failed"`
	Relaxed []string `tfsdk:"relaxed"`
}

func newChecksModel(checks []analysis.CheckResult) checksModel {
	m := checksModel{Failed: []string{}, Relaxed: []string{}}
	for _, c := range checks {
		switch c.Outcome {
		case analysis.Passed:
			m.Passed++
		case analysis.Broken:
			m.Failed = append(m.Failed, string(c.Check))
		case analysis.Relaxed:
			m.Relaxed = append(m.Relaxed, string(c.Check))
		}
	}
	// The scenarios of a suite repeat their checks.
	slices.Sort(m.Failed)
	slices.Sort(m.Relaxed)
	m.Failed, m.Relaxed = slices.Compact(m.Failed), slices.Compact(m.Relaxed)
	return m
}

func newResultModel(o outcome) resultModel {
	m := resultModel{figuresModel: newFiguresModel(o.Result), Version: orNull(o.Version), Scenarios: mapValues(o.scenarios, newScenarioModel)}
	if h := o.Hold; h != nil {
		m.Hold = &holdModel{h.OfferedRPS, h.AchievedRPS, h.Held, nil}
		if h.RefutedRPS > 0 {
			m.Hold.Refuted = &h.RefutedRPS
		}
	}
	if i := o.Instance; i != nil {
		m.Instance = &instanceModel{i.StartupMillis, i.ImageSize, newServicesModel(i.Idle)}
	}
	return m
}

func newFiguresModel(r analysis.Result) figuresModel {
	// Lists are empty, not null, so that conditions can loop over them.
	m := figuresModel{
		Status:        string(r.Status),
		Reasons:       []reasonModel{},
		Rank:          r.Rank,
		Fingerprint:   orNull(r.Fingerprint),
		SustainedRPS:  r.SustainedRPS,
		SustainedMBps: r.SustainedMBps,
		BestWindowRPS: r.BestWindowRPS,
		SLORPS:        r.SLORPS,
		ErrorRate:     r.ErrorRate,
		CollapsedTo:   r.CollapsedToRPS,
		Bottleneck:    (*string)(r.Bottleneck),
		CPUPerRequest: r.CPUPerRequest,
		PeakMemory:    r.PeakMemory,
		Checks:        newChecksModel(r.Checks),
	}
	for _, reason := range r.Reasons {
		m.Reasons = append(m.Reasons, reasonModel{reason.Code, validUTF8(reason.Message)})
	}
	if r.Rank != nil {
		m.Tied = append([]string{}, r.Tied...)
	}
	if r.Rounds > 1 {
		m.Spread = mapValues(r.Spread, func(s analysis.Spread) spreadModel { return spreadModel{s.Median, s.Min, s.Max, s.Low, s.High} })
	}
	if l := r.Latency; l != nil {
		m.Latency = &latencyModel{l.P50, l.P90, l.P95, l.P99, l.P999, l.Max, append([]string{}, l.AtLeast...)}
	}
	return m
}

// mapValues converts each value of a map. An empty map becomes null.
func mapValues[K ~string, T, M any](values map[K]T, convert func(T) M) map[string]M {
	if len(values) == 0 {
		return nil
	}
	models := make(map[string]M, len(values))
	for key, value := range values {
		models[string(key)] = convert(value)
	}
	return models
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return new(validUTF8(s))
}

// validUTF8 guards text that came from a target, since Terraform's protocol takes nothing else.
func validUTF8(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func resultsValue(ctx context.Context, report analysis.Report) (types.Map, diag.Diagnostics) {
	results := map[string]resultModel{}
	for _, o := range outcomes(report) {
		results[o.Target] = newResultModel(o)
	}
	return types.MapValueFrom(ctx, resultSchema.Type(), results)
}

// pendingResults returns results of which only the keys are known.
func pendingResults(targets []string) types.Map {
	typ := resultSchema.Type().(types.ObjectType)
	results := map[string]attr.Value{}
	for _, name := range targets {
		results[name] = types.ObjectUnknown(typ.AttrTypes)
	}
	return types.MapValueMust(typ, results)
}

// verdictWarnings has a warning for each target that is not ok or was not cleaned up after. Each names its
// target in the summary, since Terraform folds warnings with the same one.
func verdictWarnings(report analysis.Report, dir string) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, r := range outcomes(report) {
		summary := string(r.Status)
		if r.Status == analysis.OK {
			if !slices.ContainsFunc(r.Reasons, func(reason analysis.Reason) bool { return reason.Code == "cleanup" }) {
				continue
			}
			summary = "measured, but not cleaned up"
		}
		var detail strings.Builder
		for _, reason := range r.Reasons {
			fmt.Fprintf(&detail, "%s: %s\n", reason.Code, reason.Message)
		}
		if r.Output != "" {
			// Terraform leaves indented lines unwrapped.
			fmt.Fprintf(&detail, "\nIts output ended:\n  %s\n", strings.ReplaceAll(strings.TrimSpace(r.Output), "\n", "\n  "))
		}
		fmt.Fprintf(&detail, "\nThe results are in:\n  %s", dir)
		diags.AddWarning(fmt.Sprintf("Target %q: %s", r.Target, summary), validUTF8(detail.String()))
	}
	return diags
}
