package provider

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	reporting "github.com/rampbench/terraform-provider-bench/bench/report"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Each warning names its subject in the summary, since Terraform folds warnings with the same one.

func warnOfTarget(diags *diag.Diagnostics, at path.Path, t spec.Target) {
	warnOfArgument(diags, at, fmt.Sprintf("Target %q: its config has fixed ports or system paths", t.Name), t.Warnings())
}

func warnOfProfile(diags *diag.Diagnostics, at path.Path, p spec.Profile) {
	warnOfArgument(diags, at, fmt.Sprintf("Profile %q may have too few connections", p.Name), p.Warnings())
}

// warnOfArgument gives all that is doubtful about an argument in one warning.
func warnOfArgument(diags *diag.Diagnostics, at path.Path, summary string, details []string) {
	if len(details) > 0 {
		diags.AddAttributeWarning(at, summary, strings.Join(details, ".\n\n")+".")
	}
}

// statusWarnings has a warning for each target that is not ok or was not cleaned up after.
func statusWarnings(report analysis.Report, key func(analysis.Subject) string, dir string) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, o := range outcomes(report, key) {
		o.Target = o.key
		warnOfStatus(&diags, o.Result, dir)
	}
	return diags
}

// pairWarnings has a warning for each pair that the user asked for and that regressed or is inconclusive.
// A side gets the warning of a target, unless it has a result of its own.
func pairWarnings(report analysis.Report, dir string) diag.Diagnostics {
	var diags diag.Diagnostics
	warnOfSide := func(p analysis.Pair, name string, side analysis.Side) {
		if !slices.ContainsFunc(report.Results, func(r analysis.Result) bool { return r.Target == name }) {
			warnOfStatus(&diags, analysis.Result{Target: name, Status: side.Status, Reasons: side.Reasons, Output: side.Output, Checks: side.Checks, Profile: p.Profile, Settings: p.Settings}, dir)
		}
	}
	for _, p := range report.Pairs {
		if p.Ranking {
			continue
		}
		warnOfSide(p, p.Base, p.BaseSide)
		warnOfSide(p, p.Target, p.TargetSide)
		if p.Finding == analysis.Regressed || p.Finding == analysis.Inconclusive {
			diags.AddWarning(fmt.Sprintf("Target %q against %q: %s", p.Target, p.Base, p.Finding), validUTF8(p.Description)+".\n"+explain(p.Reasons, "", dir))
		}
	}
	return diags
}

// searchWarnings has a warning for each bisection of a run, and for that of bench_bisect unless it names a commit.
func searchWarnings(report analysis.Report, dir string) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, b := range report.Bisections {
		if b.Outcome != analysis.Found || len(report.Results) > 0 {
			diags.AddWarning(fmt.Sprintf("Bisection of %q: %s", b.Target, b.Outcome), validUTF8(b.Description)+".\n"+explain(b.Reasons, "", dir))
		}
	}
	return diags
}

// samplingWarnings has a warning for each CPU profile that was asked for and has no figures.
func samplingWarnings(report analysis.Report, dir string) diag.Diagnostics {
	var diags diag.Diagnostics
	warn := func(target string, use analysis.CPUUse, reasons []analysis.Reason) {
		if use.Total == nil {
			diags.AddWarning(fmt.Sprintf("Target %q: no CPU profile", target), explain(reasons, "", dir))
		}
	}
	for _, p := range report.CPUProfiles {
		warn(p.Target, p.CPUUse, p.Reasons)
	}
	for _, p := range report.Pairs {
		if p.CPU != nil {
			warn(p.Target, p.CPU.Target, p.CPU.Reasons)
		}
	}
	return diags
}

func warnOfStatus(diags *diag.Diagnostics, r analysis.Result, dir string) {
	summary := string(r.Status)
	if r.Status == analysis.OK {
		if !slices.ContainsFunc(r.Reasons, func(reason analysis.Reason) bool { return reason.Code == "cleanup" }) {
			return
		}
		summary = "measured, but not cleaned up"
	}
	reasons := r.Reasons
	if advice := reporting.Advice(r); advice != "" {
		reasons = append(slices.Clone(reasons), analysis.Reason{Code: "What to do", Message: advice})
	}
	diags.AddWarning(fmt.Sprintf("Target %q: %s", r.Target, summary), explain(reasons, r.Output, dir))
}

func explain(reasons []analysis.Reason, output, dir string) string {
	var detail strings.Builder
	for _, reason := range reasons {
		fmt.Fprintf(&detail, "%s: %s\n", reason.Code, reason.Message)
	}
	if output != "" {
		// Terraform leaves indented lines unwrapped.
		fmt.Fprintf(&detail, "\nThe last lines of its output were:\n  %s\n", strings.ReplaceAll(strings.TrimSpace(output), "\n", "\n  "))
	}
	fmt.Fprintf(&detail, "\nThe results are in:\n  %s", dir)
	return validUTF8(detail.String())
}
