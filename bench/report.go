package bench

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// Rendered is a report, and the absolute paths of its files.
type Rendered struct {
	Report             analysis.Report
	HTMLPath, JSONPath string
	// MarkdownPath names the text for a pull request. It is empty unless the report has a bisection, or a pair that is not [analysis.Pair.Ranking].
	MarkdownPath string
}

// Report analyses the raw results in dir, and writes the report beside them. It overwrites no file that bench did not write.
//
// If the folders of runs are given, dir first becomes a copy of their results. JSONPath
// then names a copy of the figures that no later report in dir replaces.
func Report(dir string, runs ...string) (_ Rendered, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return Rendered{}, err
	}
	if len(runs) == 0 {
		return renderStored(dir)
	}
	gathered, err := store.Gather(dir, runs...)
	if err != nil {
		return Rendered{}, err
	}
	defer func() { err = errors.Join(err, gathered.Close()) }()
	r, err := renderStored(dir)
	if err != nil {
		return r, err
	}
	var text bytes.Buffer
	if err := page.JSON(&text, r.Report); err != nil {
		return r, err
	}
	r.JSONPath = store.PinnedJSONPath(dir, text.Bytes())
	return r, render(dir, reportFile{r.JSONPath, page.JSON, r.Report})
}

// HoldsOtherRuns reports whether dir holds a report that [Report] did not make from just these runs, which need not exist any more.
func HoldsOtherRuns(dir string, runs ...string) bool { return store.HoldsOtherRuns(dir, runs...) }

func renderStored(dir string) (Rendered, error) {
	var builder judge.Builder
	if err := store.Each(dir, builder.Add); err != nil {
		return Rendered{}, err
	}
	return renderAll(dir, builder.Report())
}

// reportFile is a file to render.
type reportFile struct {
	path   string
	format func(io.Writer, analysis.Report) error
	report analysis.Report
}

func renderAll(dir string, all analysis.Report) (Rendered, error) {
	r := Rendered{Report: all, HTMLPath: store.HTMLPath(dir), JSONPath: store.JSONPath(dir)}
	files := []reportFile{{r.HTMLPath, page.HTML, all}, {r.JSONPath, page.JSON, all}}
	if page.HasMarkdown(all) {
		r.MarkdownPath = store.MarkdownPath(dir)
		files = append(files, reportFile{r.MarkdownPath, page.Markdown, all})
	}
	listed := map[string]bool{}
	for _, figures := range all.Results {
		if !listed[figures.Target] {
			listed[figures.Target], files = true, append(files, targetFile(dir, all, figures.Target))
		}
	}
	return r, render(dir, files...)
}

// renderTarget writes one target's part of a report, if it has any.
func renderTarget(dir string, r analysis.Report, target string) error {
	if file := targetFile(dir, r, target); len(file.report.Results) > 0 {
		return render(dir, file)
	}
	return nil
}

func targetFile(dir string, r analysis.Report, target string) reportFile {
	r.Results = slices.DeleteFunc(slices.Clone(r.Results), func(figures analysis.Result) bool { return figures.Target != target })
	r.Pairs = slices.DeleteFunc(slices.Clone(r.Pairs), func(p analysis.Pair) bool { return p.Target != target && p.Base != target })
	r.CPUProfiles = slices.DeleteFunc(slices.Clone(r.CPUProfiles), func(p analysis.CPUProfile) bool { return p.Target != target })
	r.Bisections = slices.DeleteFunc(slices.Clone(r.Bisections), func(b analysis.Bisection) bool { return b.Target != target })
	return reportFile{store.TargetPath(dir, target), page.JSON, r}
}

// render writes none of the files if another's is in the place of one.
func render(dir string, files ...reportFile) (errs error) {
	for _, file := range files {
		errs = errors.Join(errs, store.CheckReport(dir, file.path))
	}
	if errs != nil {
		return errs
	}
	for _, file := range files {
		errs = errors.Join(errs, file.write())
	}
	return errs
}

func (f reportFile) write() error {
	var text bytes.Buffer
	err := errors.Join(f.format(&text, f.report), os.MkdirAll(filepath.Dir(f.path), 0o755))
	if err == nil {
		err = maybe.WriteFile(f.path, text.Bytes(), 0o644)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", f.path, err)
	}
	return nil
}
