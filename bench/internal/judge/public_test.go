package judge_test

import (
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func TestAPublicReportQuotesNoProgram(t *testing.T) {
	const more = " (the run's own report has more)"
	for _, c := range []struct{ code, message, want string }{
		{"start_failed", `its set-up step "add: admin" failed: exit status 2: usage: --password sesame`, `its set-up step "add: admin" failed: exit status 2` + more},
		{"start_failed", `in 1 of 3 rounds: its set-up step "login" failed: status 400 Bad Request: {"pin":"sesame"}`, `in 1 of 3 rounds: its set-up step "login" failed: status 400` + more},
		{"start_failed", "it ended with exit status 1 as soon as it started\nweb | sesame", "it ended with exit status 1 as soon as it started" + more},
		{"start_failed", "its images could not be had: RUN login sesame", "its images could not be had" + more},
		{"cleanup", "the clean-up failed: /home/me/x is a mount point", "the clean-up failed" + more},
		{"start_failed", "it exited before it answered", "it exited before it answered"},
		{"errors", "5 requests failed: 5 with status 503", "5 requests failed: 5 with status 503"},
	} {
		own := analysis.Report{Results: []analysis.Result{{Output: "sesame", Reasons: []analysis.Reason{{Code: c.code, Message: c.message}}}}}
		if got := judge.Public(own).Results[0]; got.Reasons[0].Message != c.want || got.Output != "" {
			t.Errorf("got %q and the output %q, want %q", got.Reasons[0].Message, got.Output, c.want)
		}
		if own.Results[0].Reasons[0].Message != c.message {
			t.Error("the run's own report was changed")
		}
	}
}

func TestAPublicReportHasNoPathOfARepository(t *testing.T) {
	for address, stays := range map[string]bool{
		"/home/me/proxy": false, "/srv/a:b": false, "../proxy": false, "proxy": false, "file:///srv/proxy": false, `C:\Users\me`: false, `\\share\proxy`: false,
		"https://example.com/proxy.git": true, "example.com:me/proxy": true, "ssh://example.com/proxy": true,
	} {
		from := result.Source{URL: address, Commit: "abc"}
		side := analysis.Side{Source: from}
		got := judge.Public(analysis.Report{Results: []analysis.Result{{Source: from}}, Pairs: []analysis.Pair{{BaseSide: side, TargetSide: side}}})
		for _, s := range []result.Source{got.Results[0].Source, got.Pairs[0].BaseSide.Source, got.Pairs[0].TargetSide.Source} {
			if (s.URL != "") != stays || s.Commit != "abc" {
				t.Errorf("%s becomes %+v", address, s)
			}
		}
	}
}
