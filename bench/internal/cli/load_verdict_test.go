package cli

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

func TestAStoredLoadThatFailedNeverPassesTheGate(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fails  func(n int) bool
		exit   int
		status analysis.Status
		code   string
	}{
		"every request":      {func(int) bool { return true }, exitFailed, analysis.Invalid, "errors"},
		"one in eight":       {func(n int) bool { return n%8 == 0 }, exitFine, analysis.Invalid, "errors"},
		"all after a moment": {func(n int) bool { return n > 100 }, exitFine, analysis.Failed, "no_recovery"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, dir := newServer(t, func(w http.ResponseWriter, n int) {
				if c.fails(n) {
					w.WriteHeader(http.StatusBadGateway)
				}
			}), t.TempDir()
			p := loadJSON(t, c.exit, s.URL, "-R200", "-d1", "--out", dir)
			if p.Status != c.status || p.Sustained != nil || len(p.Reasons) != 1 || p.Reasons[0].Code != c.code || !strings.Contains(p.Reasons[0].Message, "with status 502") {
				t.Errorf("got %+v", p)
			}
			stdout, stderr := exits(t, exitFailed, "gate", dir)
			says(t, stdout+stderr, "with status 502")
		})
	}
}

func TestAPlainLoadReportsItsErrorRateAndSendsNothingMore(t *testing.T) {
	t.Parallel()
	s := newServer(t, func(w http.ResponseWriter, n int) {
		if n > 192 {
			w.WriteHeader(http.StatusBadGateway)
		}
	})
	if p := loadJSON(t, exitFine, s.URL, "-R200", "-d1"); p.Status != "" || p.ErrorRate == nil || *p.ErrorRate != 0.04 || p.Sustained != nil || len(s.requests()) != 200 {
		t.Errorf("got %+v after %d requests", p, len(s.requests()))
	}
}

func TestTooFewConnectionsAreNotTheServersLimit(t *testing.T) {
	t.Parallel()
	s := newServer(t, func(http.ResponseWriter, int) { time.Sleep(500 * time.Millisecond) })
	stdout, _ := exits(t, exitFine, "load", s.URL, "-Rmax", "-c4", "-d3", "--timeout=20")
	says(t, stdout, "at least: the bottleneck is connections", "Use more than 4 connections")
}

func TestAScheduleWithNoRequestIsRefused(t *testing.T) {
	t.Parallel()
	_, stderr := exits(t, exitUsage, "load", newServer(t, nil).URL, "-R0.1", "-d3")
	says(t, stderr, "less than one request")
}
