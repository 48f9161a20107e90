package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
)

// night writes the report.json of a run on a shared machine, in which a:b sustains about that rate in each of four rounds.
func night(t *testing.T, day int, rate float64) string {
	t.Helper()
	r := analysis.Result{Target: "a:b", Profile: "p", Limits: "l", Fingerprint: "f", Status: analysis.OK, Rounds: 4}
	r.SustainedRPS, r.Bottleneck, r.Settings.Rig.Shared = &rate, new(analysis.AtTarget), true
	r.Spread = map[analysis.Metric]analysis.Spread{analysis.SustainedRPS: stats.NewSpread([]float64{rate - 2, rate - 1, rate + 1, rate + 2})}
	r.Spread[analysis.ErrorRate] = stats.NewSpread([]float64{0.007, 0.007, 0.007, 0.007})
	text, err := json.Marshal(analysis.Report{Schema: analysis.Schema, Started: time.Date(2026, 1, day, 3, 0, 0, 0, time.UTC), Results: []analysis.Result{r}})
	if err != nil {
		t.Fatal(err)
	}
	return fileWith(t, "report.json", string(text))
}

func TestPublishAndGate(t *testing.T) {
	t.Parallel()
	site, slow := filepath.Join(t.TempDir(), "site"), night(t, 9, 8000)
	_, declined := exits(t, exitFine, "publish", slow, "--history", site)
	says(t, declined, "Not published", "--shared")
	if !os.IsNotExist(os.Remove(site)) {
		t.Error("a run that was left out began a history")
	}
	for _, run := range []string{night(t, 1, 10000), night(t, 2, 10100), night(t, 3, 9900), night(t, 4, 10050), night(t, 5, 9950), slow, slow} {
		receipt, _ := exits(t, exitFine, "publish", run, "--history", site, "--shared", "--link", "https://example.com/job")
		says(t, contentOf(t, filepath.Join(site, strings.TrimSpace(receipt[strings.LastIndex(receipt, " "):]))), "a:b")
	}
	damaged := filepath.Dir(fileWith(t, "history.json", "{"))
	exits(t, exitFailed, "publish", slow, "--history", damaged, "--shared")

	paths := strings.NewReplacer("SITE", site, "SLOW", slow, "FAST", night(t, 1, 10000), "NOWHERE", filepath.Join(site, "nowhere"), "DAMAGED", damaged,
		"NEWER", fileWith(t, "report.json", `{"schema": 99}`), "OTHER", fileWith(t, "report.json", `{}`))
	for _, c := range []struct {
		line   string
		status int
		says   string
	}{
		{"SLOW --require a:b --min a:b:sustained_rps=8k --max sustained_rps=8000", exitFine, "Benchmark passed."},
		{"SLOW --require a:b,c", exitFailed, "c is required"},
		{"SLOW --min a:b:sustained_rps=8.5k", exitFailed, "under the minimum"},
		{"SLOW --max sustained_rps=7999", exitFailed, "over the maximum"},
		{"SLOW --max error_rate=0.7% --max a:b:error_rate=0.007", exitFine, "Benchmark passed."},
		{"SLOW --max error_rate=0.1%", exitFailed, "error rate is 0.7%, over the maximum of 0.1%"},
		{"SLOW --max error_rate=0", exitFailed, "over the maximum of 0%"},
		{"SLOW --max error_rate=5", exitUsage, "write 5% or 0.05"},
		{"SLOW --max error_rate=100%", exitUsage, "a share below 1"},
		{"SLOW --max p99_us=5%", exitUsage, "the unit is in the metric's name"},
		{"SLOW --history SITE", exitFailed, "over 5 earlier runs"},
		{"SLOW --history SITE --max-regression 0.19", exitFailed, "10,000 req/s → 8,000 req/s (-20.0%)"},
		{"SLOW --history SITE --max-regression 21%", exitFine, "Not settled: 1 inconclusive."},
		{"SLOW --history SITE --max-regression 30%", exitFine, "No change beyond the limit in 2 figures."},
		{"SLOW --history SITE --metric p99_us", exitFine, "too little evidence"},
		{"SLOW --history SITE --control a:b", exitFine, "too little evidence"},
		{"SLOW --baseline FAST", exitFailed, "regressed"},
		{"SLOW --baseline SLOW", exitFine, "the judged run itself"},
		{"SLOW --history NOWHERE", exitFine, "no earlier run"},
		{"SLOW --history NOWHERE --require-evidence", exitFailed, "requires evidence"},
		{"SLOW --history DAMAGED", exitUsage, "read the history"},
		{"SLOW --baseline NOWHERE", exitUsage, "read the baseline"},
		{"SLOW --max-regression 5%", exitUsage, "need a baseline or a history"},
		{"SLOW --history SITE --max-regression 5", exitUsage, "write 5% or 0.05"},
		{"SLOW --history SITE --max-regression 0", exitUsage, "above 0"},
		{"SLOW --min rps=1", exitUsage, "sustained_rps"},
		{"SLOW --max p99_us=5ms", exitUsage, "the unit is in the metric's name"},
		{"SLOW --max p99_us", exitUsage, "METRIC=V"},
		{"NEWER", exitUsage, "upgrade"},
		{"OTHER", exitUsage, "not a report.json"},
	} {
		args := strings.Fields("gate " + c.line)
		for i := range args {
			args[i] = paths.Replace(args[i])
		}
		stdout, stderr := exits(t, c.status, args...)
		says(t, stdout+stderr, c.says)
	}
}

func TestBadBaselineFlags(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"--baseline nginx":                          "an equals sign",
		"--baseline nginx=haproxi":                  "haproxi",
		"--baseline caddy=haproxy":                  "not a target of this run",
		"--baseline nginx=caddy --baseline nginx=a": "has a baseline already",
		"--baseline-ref nginx=main":                 "no git source",
		"--min-effect 0":                            "above 0",
	} {
		_, stderr := exits(t, exitUsage, append([]string{"run", "--target=nginx", "--profile=quick", "--out", t.TempDir()}, strings.Fields(flags)...)...)
		says(t, stderr, want)
	}
}

const webhookToken = "Zq8xT0kenT0kenT0kenT0ken"

// listen points a webhook's variable at a server that answers with status, and returns what that hears.
func listen(t *testing.T, variable string, status int) *output {
	var heard output
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(&heard, r.Body)
		http.Error(w, r.URL.Path, status)
	}))
	t.Cleanup(server.Close)
	t.Setenv(variable, server.URL+"/"+webhookToken)
	return &heard
}

func TestNotify(t *testing.T) {
	run, absent := night(t, 2, 8000), filepath.Join(t.TempDir(), "absent")
	for name, c := range map[string]struct {
		args            []string
		discord, status int
		tells           []string
	}{
		"a failed gate":       {[]string{run, "--baseline", night(t, 1, 10000), "--link", "https://example.com/7"}, 200, exitFine, []string{"failed", "regressed", "https://example.com/7"}},
		"one service refuses": {[]string{run}, 404, exitFailed, []string{"Benchmark passed", "8,000 req/s"}},
		"no results":          {[]string{absent, "--failure", "apply broke " + webhookToken}, 200, exitFine, []string{"apply broke", "no readable report"}},
		"no baseline":         {[]string{run, "--baseline", absent, "--require", "c"}, 200, exitFine, []string{"cannot judge", "c is required", "8,000 req/s"}},
	} {
		t.Run(name, func(t *testing.T) {
			discord, slack := listen(t, "DISCORD_WEBHOOK_URL", c.discord), listen(t, "SLACK_WEBHOOK_URL", http.StatusOK)
			summary, args := fileWith(t, "summary.md", "earlier\n"), append([]string{"notify"}, c.args...)
			dry, _ := exits(t, exitFine, append(args, "--dry-run")...)
			stdout, stderr := exits(t, c.status, append(args, "--summary", summary)...)
			if want := fmt.Sprintf("Discord:\n%sSlack:\n%s", discord, slack); dry != want {
				t.Errorf("the dry run printed:\n%s\nand the services heard:\n%s", dry, want)
			}
			says(t, contentOf(t, summary), "earlier\n## Benchmark")
			for _, told := range []string{discord.String(), slack.String(), contentOf(t, summary)} {
				says(t, told, c.tells...)
			}
			if all := dry + stdout + stderr + contentOf(t, summary); strings.Contains(all, webhookToken) {
				t.Errorf("a webhook's token is in:\n%s", all)
			}
		})
	}

	t.Run("bad settings", func(t *testing.T) {
		t.Setenv("DISCORD_WEBHOOK_URL", "pasted "+webhookToken)
		slack := listen(t, "SLACK_WEBHOOK_URL", http.StatusOK)
		exits(t, exitUsage, "notify", absent)
		exits(t, exitUsage, "notify", run, "--link", "nowhere")
		_, stderr := exits(t, exitFailed, "notify", run, "--summary", filepath.Join(absent, "summary.md"))
		says(t, stderr, "write the summary", "DISCORD_WEBHOOK_URL is not an http or https URL")
		if strings.Count(slack.String(), "\n") != 1 || strings.Contains(stderr, webhookToken) {
			t.Errorf("Slack heard %q, and the error is %q", slack, stderr)
		}
	})
}
