package provider

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// measuring is the common part of the resources that make a run: bench_run, bench_versus and bench_bisect.
type measuring struct{ logical }

// measure calls run with the way into the fleet and a new folder. It returns that folder, and whether the run finished.
// A resource stores nothing unless it did, so the next apply measures afresh.
func (m *measuring) measure(fleet spec.Fleet, diags *diag.Diagnostics, run func(access bench.Access, dir string) error) (string, bool) {
	m.planning.beginApply()
	access, ok := m.settings.access(fleet, diags)
	if !ok {
		return "", false
	}
	dir, err := newRunDir(m.settings)
	if err != nil {
		diags.AddError("Cannot make the results folder", err.Error())
		return "", false
	}
	if err := run(access, dir); err != nil {
		diags.Append(unfinished(dir, err))
		return "", false
	}
	return dir, true
}

// Read keeps a run whose folder is gone: forgetting it would measure again unasked.
func (*measuring) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var dir string
	resp.Diagnostics.Append(req.State.GetAttribute(ctx, path.Root("dir"), &dir)...)
	if resp.Diagnostics.HasError() {
		return
	}
	if missing(dir) {
		resp.Diagnostics.AddWarning("The results folder is missing",
			dir+" no longer exists. The figures in the state remain, but no report can be rendered from this run. "+measureAgain)
	}
}

const measureAgain = "To measure again, change the run's triggers, or apply with -replace."

func missing(name string) bool {
	_, err := os.Stat(name)
	return errors.Is(err, fs.ErrNotExist)
}

// newRunDir makes a folder that no other run has, with a name that sorts by time.
func newRunDir(s settings) (string, error) {
	runs, err := s.resultsPath("runs")
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(runs, 0o755); err != nil {
		return "", err
	}
	dir := filepath.Join(runs, time.Now().UTC().Format("20060102T150405Z")+"-"+strings.ToLower(rand.Text()[:8]))
	return dir, os.Mkdir(dir, 0o755)
}

// unfinished explains a run that ended early, and removes its folder if that is empty.
func unfinished(dir string, err error) diag.Diagnostic {
	kept := "What was measured so far is in:\n  " + dir
	if os.Remove(dir) == nil {
		kept = "Nothing was measured."
	}
	if errors.Is(err, context.Canceled) {
		return diag.NewErrorDiagnostic("The run was interrupted", "The next apply starts it afresh. "+kept)
	}
	return diag.NewErrorDiagnostic("The run did not finish", validUTF8(fmt.Sprintf("%v\n\n%s", err, kept)))
}

// A measurement is a finished run, and the options that it was asked with.
type measurement struct {
	options  bench.Options
	subjects []analysis.Subject
	dir      string
	report   analysis.Report
}

// measureRun is measure for a bench_run. Progress may be nil.
func (m *measuring) measureRun(ctx context.Context, options bench.Options, progress func(result.Progress), diags *diag.Diagnostics) (made measurement, ok bool) {
	plan, err := options.Plan()
	if err != nil {
		diags.AddError("Invalid run", err.Error())
		return made, false
	}
	made.options, made.subjects = options, plan.Subjects
	made.dir, ok = m.measure(plan.Fleet, diags, func(access bench.Access, dir string) (err error) {
		options.Dir, options.Fleet, options.Keys, options.Agent, options.Progress = dir, access.Fleet, access.Keys, access.Agent, progress
		made.report, err = bench.Run(ctx, options)
		return err
	})
	return made, ok
}
