package bench_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testgit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func TestRegressionGuide(t *testing.T) {
	r, checkout := enterEmptyFolder(t)
	firstStep, _, _ := strings.Cut(textOf(t, checkout+"/docs/guides/check-a-pull-request.md"), "## 2.")
	statuses, printed := follow(t, r, firstStep+textOf(t, checkout+"/docs/guides/find-a-regression.md"))
	report, err := bench.ReadReport("results")
	check(t, err)
	b, culprit := report.Bisections[0], r.Git("rev-parse", "main~2")
	if statuses != "0" || b.FirstBad == nil || *b.FirstBad != culprit || b.Suspects[0].Subject != "Check passwords" || len(report.Pairs) > 0 {
		t.Fatalf("it exited with %s: %s, %v", statuses, b.Description, b.Reasons)
	}
	if !strings.HasSuffix(b.Description, "since commit "+culprit[:10]+", and the time went to main.checkPassword") {
		t.Errorf("%s: %v, %+v", b.Description, b.CPU.Reasons, b.CPU.Moved)
	}
	if _, top, _ := strings.Cut(printed, "flat%"); !strings.Contains(top, "main.checkPassword") {
		t.Errorf("pprof printed:\n%s", top)
	}
	wantNowhere(t, "results/report.html", os.Getenv("XDG_CACHE_HOME"))
}

// workingProxy is HAProxy with the Lua of a repository, which is built by noting its commit.
const workingProxy = `
target "busy" {
  source {
    git   = %q
    build = ["sh", "-c", "git rev-parse HEAD >>$0 && test ! -e broken", %q]
  }
  process {
    command = ["haproxy", "-db", "-f", "haproxy.cfg"]
    file "haproxy.cfg" {
      content = <<-END
        global
          nbthread 1
          maxconn 500
          lua-load ${source.dir}/work.lua
        listen proxy
          mode http
          timeout client 30s
          timeout server 30s
          timeout connect 5s
          http-reuse safe
          balance roundrobin
          bind ${listen.address}
          http-request lua.work
          %%{ for i, origin in origins }
          server s${i} ${origin.address}
          %%{ endfor }
      END
    }
  }
}`

func commitAction(r testgit.Repository, lua string) string {
	return r.Commit(map[string]string{"work.lua": "core.register_action('work', {'http-req'}, function(txn) " + lua + " end)"})
}

func TestBisectMeasuresTheRestOfALoss(t *testing.T) {
	need(t, "haproxy")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	r := testgit.New(t)
	good, first, second := commitAction(r, "for i = 1, 20000 do end"), commitAction(r, "for i = 1, 140000 do end"), commitAction(r, "for i = 1, 600000 do end")
	o := trial{blocks: fmt.Sprintf(workingProxy, r.Dir, filepath.Join(t.TempDir(), "builds"))}.options(t, "busy")
	o.Limits[0].CPUs = 0.5
	report, err := bench.Bisect(t.Context(), bench.BisectOptions{Target: o.Targets[0], Good: good, Bad: second, Profile: o.Profile, Limits: o.Limits[0], Dir: o.Dir})
	check(t, err)
	b := report.Bisections[0]
	if b.FirstBad == nil || !b.Partial || b.CPU == nil {
		t.Fatalf("%s: %v, %+v", b.Description, b.Reasons, b.Steps)
	}
	other := map[string]string{first: first[:10] + " to " + second[:10], second: good[:10] + " to " + first[:10]}[*b.FirstBad]
	if !strings.Contains(fmt.Sprint(b.Reasons), "bisect from "+other) {
		t.Errorf("%s: %v, want a search from %s", b.Description, b.Reasons, other)
	}
}

func TestBisectResumesAndGivesARange(t *testing.T) {
	need(t, "haproxy")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	r, builds := testgit.New(t), filepath.Join(t.TempDir(), "builds")
	commit := func(action string) string { return commitAction(r, action) }
	good := commit("for i = 1, 20000 do end")
	r.Write(map[string]string{"broken": ""})
	unbuilt := commit("")
	r.Git("rm", "broken")
	unstarted := commit("not Lua")
	cheating := commit("txn:done({status = 200, body = string.rep('x', 1024)})")
	bad := commit("for i = 1, 200000 do end")

	o := trial{blocks: fmt.Sprintf(workingProxy, r.Dir, builds)}.options(t, "busy")
	o.Limits[0].CPUs = 0.5
	options := bench.BisectOptions{Target: o.Targets[0], Good: good, Bad: "main", Profile: o.Profile, Limits: o.Limits[0], NoCPUProfile: true, Dir: o.Dir}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options.Progress = func(p result.Progress) {
		if p.Pair.Rounds == 3 && p.Turn == 1 && p.Turns == 4 && p.Left > 0 {
			cancel()
		}
	}
	report, err := bench.Bisect(ctx, options)
	if b := report.Bisections; !errors.Is(err, context.Canceled) || b[0].Outcome != analysis.Unfinished || b[0].Steps[0].Rounds != 3 || b[0].FirstBad != nil {
		t.Fatalf("got %v and %+v", err, b)
	}

	options.Progress, options.MaxTime = nil, time.Millisecond
	report, err = bench.Bisect(t.Context(), options)
	if b := report.Bisections; err != nil || b[0].Outcome != analysis.Unfinished || b[0].Steps[0].Rounds != 3 || !strings.Contains(fmt.Sprint(b[0].Reasons), "ran out") {
		t.Fatalf("got %v and %+v", err, b)
	}

	options.MaxTime = 0
	report, err = bench.Bisect(t.Context(), options)
	check(t, err)
	b := report.Bisections[0]
	suspects := seq.Map(b.Suspects, func(c analysis.Commit) string { return c.ID })
	if b.Outcome != analysis.Hidden || b.FirstBad != nil || !slices.Equal(suspects, []string{unbuilt, unstarted, cheating, bad}) {
		t.Fatalf("%s: %v", b.Description, b.Reasons)
	}
	for i, want := range []string{"the build failed", "before it answered", "proof"} {
		if step := b.Steps[i]; step.Verdict != analysis.StepSkipped || step.Change != nil || !strings.Contains(fmt.Sprint(step.Reason), want) {
			t.Errorf("step %d is %s: %v", i, step.Verdict, step.Reason)
		}
	}
	if public := fmt.Sprint(judge.Public(report)); !strings.Contains(b.Steps[1].Output, "work.lua") || strings.Contains(public, "work.lua") {
		t.Errorf("what a commit printed is %q, and what others get is %s", b.Steps[1].Output, public)
	}
	played := seq.Filter(storedTurns(t, o.Dir), func(turn store.Turn) bool {
		return turn.Pairing != nil && turn.Source.Commit == bad && turn.Round > 0 && turn.Ending == store.Completed
	})
	if rounds := b.Steps[3].Rounds; rounds != len(played) {
		t.Errorf("%d rounds count, of %d", rounds, len(played))
	}
	if built := strings.Fields(textOf(t, builds)); len(built) != 5 {
		t.Errorf("it built %q", built)
	}
	stored, err := bench.ReadReport(o.Dir)
	check(t, err)
	if diff := cmp.Diff(report.Bisections, stored.Bisections); diff != "" {
		t.Errorf("the stored search differs: %s", diff)
	}

	// A search that has ended is not resumed.
	options.MaxTime = time.Millisecond
	report, err = bench.Bisect(t.Context(), options)
	if earlier, _ := filepath.Glob(filepath.Join(o.Dir, "earlier", "*")); err != nil || len(report.Bisections[0].Steps) > 0 || len(earlier) != 1 {
		t.Errorf("got %v, the steps %v and the earlier runs %v", err, report.Bisections[0].Steps, earlier)
	}
}
