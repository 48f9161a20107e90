package notify

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/report"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// summaryOf has a result, a failure, a change and a doubt for each name.
func summaryOf(names ...string) report.Summary {
	s := report.Summary{Link: "https://example.com/runs?a=1&b=2"}
	for _, name := range names {
		res := analysis.Result{Target: name, Profile: name, Status: analysis.OK, Figures: analysis.Figures{SustainedRPS: new(1234.0)}}
		res.Settings.Rig.Shared = true
		s.Report.Results = append(s.Report.Results, res)
		s.Ruling.Failures = append(s.Ruling.Failures, analysis.Reason{Message: name + " crashed"})
		s.Ruling.Doubts = append(s.Ruling.Doubts, analysis.Reason{Message: name + " is new"})
		s.Ruling.Changes = append(s.Ruling.Changes, analysis.Change{Subject: res.Subject(), Metric: analysis.SustainedRPS, Finding: analysis.Regressed})
	}
	return s
}

func delivered(t *testing.T, service Service, s report.Summary) string {
	t.Helper()
	c := newChannel(t, service)
	if err := c.Send(t.Context(), s); err != nil {
		t.Fatal(err)
	}
	_, messages := c.heard()
	if len(messages) != 1 {
		t.Fatalf("%s shows %d messages", service.Name, len(messages))
	}
	return messages[0]
}

func TestAMessageKeepsEverySectionInOrderHoweverLargeTheRun(t *testing.T) {
	for _, service := range Services() {
		for _, count := range []int{1, 500} {
			var names []string
			for i := range count {
				names = append(names, fmt.Sprint("proxy-", i))
			}
			shown := delivered(t, service, summaryOf(names...))
			if strings.Contains(shown, " more") != (count > 1) {
				t.Errorf("%s, %d targets: what is left out is not counted:\n%s", service.Name, count, shown)
			}
			rest := shown
			for _, text := range []string{"failed", "proxy-0 crashed", "regressed", "1,234 req/s", "proxy-0 is new", "same machine", "https://example.com/runs?a=1&"} {
				var found bool
				if _, rest, found = strings.Cut(rest, text); !found {
					t.Fatalf("%s, %d targets: %q is missing or out of order:\n%s", service.Name, count, text, shown)
				}
			}
		}
	}
}

func TestNoNameBreaksALimitOrMentionsAnyone(t *testing.T) {
	pieces := []string{"@everyone", "@here", "<!channel>", "<@U123>", "<@&99>", "```", "`", "&", "[a](https://example.com)", "😀", "\u0301", "\n", "\x1b", "\xff", "名"}
	random := rand.New(rand.NewPCG(1, 2))
	link, err := Link("https://example.com/?" + strings.Repeat("&", longestLink-21))
	if err != nil {
		t.Fatal(err)
	}
	runs := 40
	if testing.Short() {
		runs = 8
	}
	for range runs {
		names := make([]string, 1+random.IntN(30))
		for i := range names {
			for range 1 + random.IntN(3) {
				names[i] += strings.Repeat(pieces[random.IntN(len(pieces))], 1+random.IntN(2)*random.IntN(700))
			}
		}
		s := summaryOf(names...)
		s.Link = link
		for _, service := range Services() {
			if shown := delivered(t, service, s); !strings.Contains(shown, "crashed") {
				t.Fatalf("%s shows no failure:\n%s", service.Name, shown)
			}
		}
	}
}

func TestSendWaitsAsToldAndGivesUpInTime(t *testing.T) {
	reply := func(status int, retryAfter, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Retry-After", retryAfter)
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, strings.ReplaceAll(body, "PATH", r.URL.Path), status)
		}
	}
	type replies = []http.HandlerFunc
	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	for name, c := range map[string]struct {
		first      replies
		waits, err string
	}{
		"seconds":       {replies{reply(429, "30", ""), reply(429, "2", "")}, "[30s 2s]", ""},
		"in the body":   {replies{reply(429, "", `{"retry_after": 0.25}`)}, "[250ms]", ""},
		"a past date":   {replies{reply(429, "Mon, 02 Jan 2006 15:04:05 GMT", "")}, "[1s]", ""},
		"a far date":    {replies{reply(429, time.Now().Add(time.Hour).UTC().Format(http.TimeFormat), "")}, "[]", "too long"},
		"nonsense":      {replies{reply(429, "NaN", ""), reply(429, "-4", "")}, "[1s 2s]", ""},
		"passing fault": {replies{hangUp, reply(503, "", "")}, "[1s 2s]", ""},
		"lasting fault": {slices.Repeat(replies{hangUp}, 9), "[1s 2s 4s]", "gave up after 4 attempts"},
		"long waits":    {slices.Repeat(replies{reply(429, "100", "")}, 9), "[1m40s]", "too long"},
		"deleted":       {replies{reply(404, "", "no PATH")}, "[]", "404 Not Found"},
		"moved":         {replies{reply(302, "", "")}, "[]", "302 Found"},
	} {
		for _, service := range Services() {
			channel := newChannel(t, service, c.first...)
			err := channel.Send(t.Context(), summaryOf("mine"))
			requests, messages := channel.heard()
			if text := fmt.Sprint(err); (err == nil) != (c.err == "") || !strings.Contains(text, c.err) || strings.Contains(text, token) {
				t.Errorf("%s, %s: got %v, want %q without the token", name, service.Name, err, c.err)
			}
			if fmt.Sprint(channel.waits) != c.waits || requests != len(channel.waits)+1 || (len(messages) == 1) != (err == nil) {
				t.Errorf("%s, %s: %d requests and %d messages after waits of %v, want waits of %s", name, service.Name, requests, len(messages), channel.waits, c.waits)
			}
		}
	}
}

func TestAnInterruptEndsAWait(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	c := newChannel(t, Services()[0], func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "100")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	c.wait = func(ctx context.Context, d time.Duration) error {
		interrupt()
		return sleep(ctx, d)
	}
	if err := c.Send(ctx, summaryOf("mine")); err == nil || !strings.Contains(err.Error(), "interrupted") {
		t.Errorf("got %v", err)
	}
}

func TestLink(t *testing.T) {
	for text, want := range map[string]string{
		"https://example.com/a%20b?c=1&d#e":               "https://example.com/a%20b?c=1&d#e",
		"http://example.com/é |><!here>":                  "http://example.com/%C3%A9%20%7C%3E%3C!here%3E",
		"example.com":                                     "it must be an http:// or https:// URL",
		"https://me:secret@example.com":                   "it must hold no user or password",
		"https://example.com/" + strings.Repeat("a", 481): "it has 501 characters, and the limit is 500",
	} {
		got, err := Link(text)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%.50s: got %s, want %s", text, got, want)
		}
	}
}
