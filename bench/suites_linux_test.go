package bench_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// suiteOptions gives the agents a temporary folder of their own, and so an empty cache of fixtures.
func suiteOptions(t *testing.T, targets ...string) bench.Options {
	t.Helper()
	testparts.Slow(t, realTurns)
	s, err := spec.Load("testdata/files.hcl")
	check(t, err)
	o := bench.Options{Suite: s.Suites["files"], Limits: []spec.Limits{s.Limits["test"]}, Dir: t.TempDir()}
	for _, name := range targets {
		o.Targets = append(o.Targets, s.Targets[name])
	}
	t.Setenv("TMPDIR", openTempDir(t))
	return o
}

func only(t *testing.T, o bench.Options, scenarios ...string) bench.Options {
	t.Helper()
	var err error
	o.Suite, err = o.Suite.Select(scenarios, nil)
	check(t, err)
	return o
}

// runSuite returns the results by "target/scenario".
func runSuite(t *testing.T, o bench.Options) map[string]analysis.Result {
	t.Helper()
	report, err := bench.Run(t.Context(), o)
	check(t, err)
	results := map[string]analysis.Result{}
	for _, r := range report.Results {
		results[r.Target+"/"+r.Scenario] = r
	}
	return results
}

// during has act called once, while a task is timed.
func during(o bench.Options, task string, act func()) bench.Options {
	once, earlier := sync.OnceFunc(act), o.Progress
	o.Progress = func(p result.Progress) {
		if p.Scenario == task && p.Phase == result.Timing {
			once()
		}
		if earlier != nil {
			earlier(p)
		}
	}
	return o
}

func temporary(pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(os.TempDir(), pattern)) // the patterns are valid
	return paths
}

func wantNoWorkdir(t *testing.T) {
	t.Helper()
	if left := temporary("bench-work-*"); len(left) > 0 {
		t.Errorf("folders are left: %v", left)
	}
}

func wantEndings(t *testing.T, dir, want string) []store.Turn {
	t.Helper()
	turns := storedTurns(t, dir)
	var got, causes []string
	for _, turn := range turns {
		got, causes = append(got, string(turn.Ending)), append(causes, turn.Cause+turn.Output)
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("the turns ended as %v, want %s: %q", got, want, causes)
	}
	return turns
}

func wantNoSecret(t *testing.T, dir string) {
	t.Helper()
	wantNowhere(t, dir, xsrfSecret, url.QueryEscape(xsrfSecret), sessionSecret, tokenSecret, base64.StdEncoding.EncodeToString([]byte(tokenSecret)))
}

// checkingTheKey looks at the mode of the application's file while that runs.
func checkingTheKey(t *testing.T, o bench.Options) bench.Options {
	return during(o, "upload", func() {
		if info, err := os.Stat(strings.Join(temporary("bench-work-*/key"), "")); err != nil || info.Mode() != 0o640 {
			t.Errorf("the key is %v: %v", info, err)
		}
	})
}

// wantSound expects what the whole suite gives for an application without a flaw.
func wantSound(t *testing.T, results map[string]analysis.Result, target string) {
	t.Helper()
	for scenario, ok := range map[string]int64{"download": 60, "list": 30, "upload": 3, "delete": 3} {
		r := results[target+"/"+scenario]
		if r.Status != analysis.OK && r.Status != analysis.Degraded {
			t.Fatalf("%s is %s: %v\n%s", scenario, r.Status, r.Reasons, r.Output)
		}
		wantOutcome(t, r, analysis.Passed, "proof", "errors")
		if r.Counts.OK != ok || r.Version != "4.5.6" || r.Instance.StartupMillis == nil || *r.Instance.Idle.Target.Heap == 0 {
			t.Errorf("%s has %d ok, version %q and the instance %+v", scenario, r.Counts.OK, r.Version, r.Instance)
		}
	}
	if upload := results[target+"/upload"].Task; len(upload.RunsMillis) != 2 || *upload.OutputSize != 64<<10 || upload.MBps == nil || upload.CPUMillis == nil {
		t.Errorf("the upload is %+v", upload)
	}
	if zip := results[target+"/zip"]; zip.Status != analysis.Skipped || zip.Reasons[0].Message != "it makes no archives" {
		t.Errorf("zip is %s: %v", zip.Status, zip.Reasons)
	}
}

func TestSuite(t *testing.T) {
	o := suiteOptions(t, "sound")
	var inData []string
	wantSound(t, runSuite(t, during(checkingTheKey(t, o), "delete", func() { inData = temporary("bench-work-*/var/data/*") })), "sound")
	if len(inData) != 2 || filepath.Base(inData[0]) != "few" || filepath.Base(inData[1]) != "small.bin" {
		t.Errorf("after the upload, the data folder held %v", inData)
	}
	turns := wantEndings(t, o.Dir, "completed completed completed completed skipped")
	download, deletion := turns[0], turns[3]
	if download.Stages[0].Warmup.OK == 0 || len(download.Scenario.Idle) != 3 || !strings.HasSuffix(download.Main().Plan.Requests[0].Path, "/small.bin") {
		t.Errorf("the download is %+v", download)
	}
	for _, run := range deletion.Stages[0].Runs {
		if run.Credited != 1200 || run.Before.Time.IsZero() || !run.After.Time.After(run.Before.Time) {
			t.Errorf("a run is %+v", run)
		}
	}
	for _, want := range []string{"served DELETE /(hidden)/doomed", "the mock has no route for GET /unknown"} {
		if !strings.Contains(deletion.Output, want) {
			t.Errorf("want %q in the output:\n%s", want, deletion.Output)
		}
	}
	wantNoSecret(t, o.Dir)
	wantNoWorkdir(t)

	cached := temporary("bench-fixtures-*/fixture-*")
	if len(cached) != 2 {
		t.Fatalf("the cache holds %v", cached)
	}
	long := time.Now().Add(-time.Hour).Truncate(time.Second)
	check(t, errors.Join(os.Chtimes(cached[0], long, long), os.Chtimes(cached[1], long, long)))
	bystander := filepath.Join(os.TempDir(), "bystander")
	check(t, os.WriteFile(bystander, nil, 0o644))
	o.Prune = true
	runSuite(t, during(only(t, o, "download", "delete"), "delete", func() {
		for _, path := range cached {
			if info, err := os.Stat(path); err != nil || !info.ModTime().Equal(long) {
				t.Errorf("%s was built again: %v", path, err)
			}
		}
	}))
	if left := temporary("*"); !slices.Equal(left, []string{bystander}) {
		t.Errorf("pruning left %v", left)
	}
}

func TestFlawedApplications(t *testing.T) {
	o := suiteOptions(t, "lazy", "limited", "forgetful", "locked", "never ready", "fragile")
	o.Suite.Settle, o.Suite.Idle = 0, 0
	results := runSuite(t, only(t, o, "download", "upload", "delete", "zip"))
	for name, want := range map[string]struct {
		status     analysis.Status
		text, code string
	}{
		"lazy/download":        {analysis.Invalid, "not the expected", "proof"},
		"lazy/upload":          {analysis.Invalid, "run 1 of 1 claimed success", "proof"},
		"lazy/delete":          {analysis.Invalid, "doomed", "proof"},
		"limited/download":     {analysis.Invalid, "429", "errors"},
		"limited/delete":       {analysis.Failed, "429", "task_failed"},
		"forgetful/download":   {analysis.Invalid, "302", "errors"},
		"forgetful/delete":     {analysis.Failed, `a redirect to "/login"`, "task_failed"},
		"locked/download":      {analysis.Failed, `step "login" failed: status 403 Forbidden: no entry for (hidden)`, "start_failed"},
		"locked/delete":        {analysis.Failed, `step "login" failed`, "start_failed"},
		"locked/zip":           {analysis.Skipped, "no archives", "skipped"},
		"never ready/download": {analysis.Failed, "not ready within 500ms: GET /health got", "start_failed"},
		"fragile/upload":       {analysis.Failed, "exit status 9 during the task", "crashed"},
		"fragile/delete":       {analysis.Failed, `not reached, after scenario "upload"`, "crashed"},
	} {
		r := results[name]
		if r.Status != want.status || !slices.Contains(codes(r), want.code) || !strings.Contains(fmt.Sprint(r.Reasons), want.text) || r.Measured() {
			t.Errorf("%s is %s: %v\nwant %+v", name, r.Status, r.Reasons, want)
		}
	}
	wantFigure(t, results["fragile/download"])
	wantNoSecret(t, o.Dir)
	wantNoWorkdir(t)
}

func TestLaterScenariosFollowAWrongReply(t *testing.T) {
	o := only(t, suiteOptions(t, "lazy", "stuck"), "list", "upload", "delete")
	o.Suite.Scenarios[1].Task.Timeout = 300 * time.Millisecond
	results := runSuite(t, o)
	wantEndings(t, o.Dir, "wrong_reply completed completed completed completed completed")
	wantNoFigure(t, results["lazy/list"], analysis.Failed, "lists 11 items, not 12", "wrong_reply")
	wantNoFigure(t, results["stuck/upload"], analysis.Failed, "no complete reply within 300ms", "task_failed")
	if r := results["stuck/delete"]; !r.Measured() {
		t.Errorf("the next task is %s: %v", r.Status, r.Reasons)
	}
}

func TestCancelInATask(t *testing.T) {
	o := suiteOptions(t, "stuck", "sound")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	report, err := bench.Run(ctx, during(only(t, o, "download", "upload", "delete"), "upload", func() { time.AfterFunc(200*time.Millisecond, cancel) }))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantEndings(t, o.Dir, "completed interrupted interrupted")
	wantFigure(t, report.Results[0])
	wantNoWorkdir(t)
	if left := descendants(t, os.Getpid()); len(left) > 0 {
		t.Errorf("processes are left: %v", left)
	}
}

func TestOnlyItsOwnFolderIsFreed(t *testing.T) {
	o := only(t, suiteOptions(t, "untidy"), "upload")
	o.Agent = unprivilegedAgent(t)
	outside := filepath.Join(os.TempDir(), "outside", "precious")
	check(t, errors.Join(os.Mkdir(filepath.Dir(outside), 0o755), os.WriteFile(outside, nil, 0o644), os.Chown(filepath.Dir(outside), nobody, nobody)))
	if r := runSuite(t, o)["untidy/upload"]; !r.Measured() {
		t.Errorf("it is %s: %v", r.Status, r.Reasons)
	}
	wantNoWorkdir(t)
	if left, _ := os.ReadDir(filepath.Dir(outside)); len(left) != 1 {
		t.Errorf("the folder outside holds %v", left)
	}
}

func TestSweepInRounds(t *testing.T) {
	o := only(t, suiteOptions(t, "sound", "sound"), "delete")
	o.Targets[1].Name, o.Suite.Settle, o.Suite.Idle, o.Rounds = "twin/one", 0, 0, 2
	whole := o.Limits[0]
	whole.Name, whole.CPUs = "whole", float64(runtime.NumCPU())
	o.Limits = append(o.Limits, whole)
	var early analysis.Report
	o.Progress = func(p result.Progress) {
		if p.Turn == 2 && early.Results == nil {
			files, _ := filepath.Glob(filepath.Join(o.Dir, "targets", "*.json"))
			for _, file := range files {
				text, err := os.ReadFile(file)
				check(t, errors.Join(err, json.Unmarshal(text, &early)))
			}
		}
	}
	report, err := bench.Run(t.Context(), o)
	check(t, err)
	if len(early.Results) != 1 || (early.Results[0].Task == nil) != (early.Results[0].Limits == "whole") {
		t.Errorf("during the second turn, the first one's file held %+v", early.Results)
	}
	var order []string
	for _, turn := range storedTurns(t, o.Dir) {
		order = append(order, fmt.Sprint(turn.Round, turn.Target[:1], "-", turn.Ending))
	}
	inRounds := slices.IsSortedFunc(order, func(a, b string) int { return int(a[0]) - int(b[0]) })
	const want = "1s-completed 1s-skipped 1t-completed 1t-skipped 2s-completed 2s-skipped 2t-completed 2t-skipped"
	if !inRounds || strings.Join(slices.Sorted(slices.Values(order)), " ") != want {
		t.Errorf("the turns ran as %v, want these, shuffled within each round: %s", order, want)
	}
	for _, r := range report.Results {
		if r.Limits == "whole" {
			wantNoFigure(t, r, analysis.Skipped, "no core of the machine for the generator", "skipped")
		} else if r.Rounds != 2 || !r.Measured() {
			t.Errorf("%s is %s over %d rounds", r.Target, r.Status, r.Rounds)
		}
	}
	if files, _ := filepath.Glob(filepath.Join(o.Dir, "targets", "*.json")); len(files) != 2 {
		t.Errorf("the targets' files are %v", files)
	}
}

func TestVariantTooLargeForTheMachineIsSkippedEvenAlone(t *testing.T) {
	o := suiteOptions(t, "sound")
	o.Limits[0].CPUs = 1000
	wantNoFigure(t, runSuite(t, o)["sound/download"], analysis.Skipped, "1000 CPUs", "skipped")
	wantEndings(t, o.Dir, "skipped skipped skipped skipped skipped")
}

func TestProfileOnAnApplicationLogsIn(t *testing.T) {
	o := trial{profile: "request {\n path = \"/\"\n}"}.options(t)
	o.Targets = suiteOptions(t, "sound").Targets
	if r := run(t, o)["sound"]; r.Counts.OK != 120 || r.Version != "4.5.6" {
		t.Errorf("it is %s with %d ok: %v", r.Status, r.Counts.OK, r.Reasons)
	}
	wantNoSecret(t, o.Dir)
}
