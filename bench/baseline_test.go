package bench

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/history"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// builtFrom returns the options of a run of one target, t, with a source.
func builtFrom(t *testing.T, source spec.Source) Options {
	t.Helper()
	s, err := builtin()
	if err != nil {
		t.Fatal(err)
	}
	target := s.Targets["reference"]
	target.Name, target.Source = "t", source
	return Options{Targets: []spec.Target{target}, Profile: s.Profiles["quick"], Dir: t.TempDir(), History: filepath.Join(t.TempDir(), "site")}
}

func TestTheBaselineIsTheLastRecordedBuild(t *testing.T) {
	older, newer, today, released := strings.Repeat("a", 40), strings.Repeat("b", 40), strings.Repeat("c", 64), strings.Repeat("d", 64)
	gitAt := func(ref string) spec.Source { return spec.Source{Git: "https://git.example/t", Ref: ref} }
	release := func(arch, url, sum string) spec.Source {
		return spec.Source{Releases: map[string]spec.Release{arch: {URL: url, SHA256: sum}}}
	}
	record := func(source result.Source) analysis.Result {
		r := analysis.Result{Target: "t", Profile: "quick", Limits: spec.DefaultLimits, Status: analysis.OK, Source: source}
		r.Settings.Rig.Hosts = []result.Host{{Role: string(spec.TargetRole), Machine: result.Machine{Arch: "arm64"}}}
		return r
	}
	first, second := record(result.Source{Commit: older}), record(result.Source{Commit: newer, URL: "https://elsewhere.example/t"})
	failed, otherLoad := second, second
	failed.Status, otherLoad.Profile = analysis.Failed, "c1k"
	main, latest := gitAt("main"), release("amd64", "https://get.example/2", today)
	for name, c := range map[string]struct {
		source  spec.Source
		records []analysis.Result
		want    spec.Source
	}{
		"the first night":                 {source: main},
		"from today's repository":         {main, []analysis.Result{first, second}, gitAt(newer)},
		"not one that failed":             {main, []analysis.Result{first, failed}, gitAt(older)},
		"of this workload":                {main, []analysis.Result{first, otherLoad}, gitAt(older)},
		"or else of any":                  {main, []analysis.Result{otherLoad}, gitAt(newer)},
		"no commit was recorded":          {source: main, records: []analysis.Result{record(result.Source{})}},
		"what was recorded is no commit":  {source: main, records: []analysis.Result{record(result.Source{Commit: "--upload-pack=x"})}},
		"an installed program":            {records: []analysis.Result{first}},
		"the same release":                {latest, []analysis.Result{record(result.Source{SHA256: today})}, latest},
		"an earlier release":              {latest, []analysis.Result{record(result.Source{URL: "https://get.example/1", SHA256: released})}, release("arm64", "https://get.example/1", released)},
		"not a release from another host": {source: latest, records: []analysis.Result{record(result.Source{URL: "https://elsewhere.example/1", SHA256: released})}},
	} {
		t.Run(name, func(t *testing.T) {
			o, err := builtFrom(t, c.source).resolve()
			store, openErr := history.Open(t.Context(), o.History)
			if err != nil || openErr != nil {
				t.Fatal(err, openErr)
			}
			for day, r := range c.records {
				run := analysis.Report{Schema: analysis.Schema, Started: time.Date(2026, 1, 1+day, 0, 0, 0, 0, time.UTC), Results: []analysis.Result{r}}
				if _, err := store.Publish(t.Context(), history.Entry{Report: run}); err != nil {
					t.Fatal(err)
				}
			}
			o, err = o.withBaselines(t.Context())
			if got, paired := o.Baselines["t"]; err != nil || paired == c.want.IsZero() || !reflect.DeepEqual(got.Source, c.want) {
				t.Errorf("got %+v, %v, want %+v", got.Source, err, c.want)
			}
			if c.source.Git != "" {
				o.Baselines, o.BaselineRefs = nil, map[string]string{"t": "v1"}
				if o, err = o.withBaselines(t.Context()); err != nil || o.Baselines["t"].Source.Ref != "v1" {
					t.Errorf("a named baseline gives %+v, %v", o.Baselines, err)
				}
			}
		})
	}
}

func TestBadBaselinesAreRefusedBeforeTheRun(t *testing.T) {
	for want, edit := range map[string]func(*Options){
		"target of this run":       func(o *Options) { o.BaselineRefs = map[string]string{"other": "main"} },
		"is empty":                 func(o *Options) { o.BaselineRefs["t"] = "" },
		"keep one":                 func(o *Options) { o.Baselines = map[string]spec.Target{"t": o.Targets[0]} },
		"has no git source":        func(o *Options) { o.Targets[0].Source = spec.Source{} },
		"a suite cannot be paired": func(o *Options) { o.Profile, o.Suite = spec.Profile{}, spec.Suite{Name: "s"} },
		"read the history":         func(o *Options) { o.History = "baseline_test.go" },
	} {
		o := builtFrom(t, spec.Source{Git: "https://git.example/t", Ref: "main"})
		o.BaselineRefs = map[string]string{"t": "v1"}
		edit(&o)
		_, err := Run(t.Context(), o)
		if written, _ := os.ReadDir(o.Dir); err == nil || !strings.Contains(err.Error(), want) || len(written) > 0 {
			t.Errorf("got %v and %d files, want %q", err, len(written), want)
		}
	}
}
