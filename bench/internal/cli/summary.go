package cli

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/progress"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/engine"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// summary is what bench load prints. Its JSON is a public contract.
type summary struct {
	Engine      string                 `json:"engine"`
	Threads     int                    `json:"threads"`
	Connections int                    `json:"connections"`
	Seconds     float64                `json:"elapsed_s"`
	Scheduled   int64                  `json:"scheduled"`
	Sent        int64                  `json:"sent"`
	OK          int64                  `json:"ok"`
	Failed      map[result.Class]int64 `json:"failed"`
	Statuses    map[int]int64          `json:"statuses"`
	Messages    map[string]string      `json:"messages"`
	Waited      int64                  `json:"waited_for_connection"`
	Reconnects  int64                  `json:"reconnects"`
	BytesIn     int64                  `json:"body_bytes_in"`
	BytesOut    int64                  `json:"body_bytes_out"`
	// Status is null for a load that is not judged.
	Status     *analysis.Status     `json:"status"`
	Reasons    []analysis.Reason    `json:"reasons"`
	ErrorRate  *float64             `json:"error_rate"`
	Bottleneck *analysis.Bottleneck `json:"bottleneck"`
	// Unless FellBehind, SustainedRPS is a lower bound.
	SustainedRPS *float64              `json:"sustained_rps"`
	FellBehind   bool                  `json:"fell_behind"`
	Latency      *analysis.Percentiles `json:"latency_us"`
	Service      *analysis.Percentiles `json:"service_us"`
	SendLag      *analysis.Percentiles `json:"send_lag_us"`
	Hold         *analysis.Hold        `json:"hold"`
	TLS          []result.Handshake    `json:"tls"`
	Notes        []string              `json:"notes"`

	cfg   engine.Config
	total result.Window
	// bound says why the sustained rate is only a lower bound, if it is.
	bound string
}

func summarize(cfg engine.Config, l result.Load) summary {
	t := result.Merge(l.Windows...)
	s := summary{
		Engine: l.Engine, Threads: l.Threads, Connections: cfg.Connections, Seconds: l.Elapsed.Seconds(),
		Scheduled: t.Scheduled, Sent: t.Sent, OK: t.OK, Failed: map[result.Class]int64{}, Statuses: map[int]int64{}, Messages: l.Messages,
		Waited: t.Waited, Reconnects: t.Reconnects, BytesIn: t.BytesIn, BytesOut: t.BytesOut,
		Latency: judge.Summarize(t.Latency), Service: judge.Summarize(t.Service), SendLag: judge.Summarize(t.Lag),
		TLS: l.TLS, Notes: []string{}, Reasons: []analysis.Reason{}, cfg: cfg, total: t,
	}
	maps.Copy(s.Failed, t.Failed)
	maps.Copy(s.Statuses, t.Statuses)
	if capacity, found := judge.Sustained(l); found && t.OK > 0 {
		s.SustainedRPS, s.FellBehind = new(math.Round(capacity.RPS*100)/100), capacity.Behind
	}
	note := func(when bool, format string, args ...any) {
		if when {
			s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
		}
	}
	// Whatever was never sent was waiting for a connection too.
	stuck := t.Waited + t.Scheduled - t.Sent - t.Failed[result.Connect]
	lag, _ := t.Lag.Quantile(0.9)
	note(l.Connected < cfg.Connections, "only %d of %d connections were open at the start", l.Connected, cfg.Connections)
	note(l.Connected > 0 && stuck > t.Scheduled/100, "%s of %s requests found no free connection, and their latency includes the wait; more connections would keep more in flight",
		humanize.Comma(stuck), humanize.Comma(t.Scheduled))
	note(lag > 5*time.Millisecond, "the generator sent one request in ten over %s late although connections were free: it needs more threads or a quieter machine", progress.Latency(lag))
	note(t.Latency.Clamped() > 0, "%d latencies were clamped to %v", t.Latency.Clamped(), result.MaxLatency)
	return s
}

// addVerdict lets a verdict decide the sustained rate, or else takes only what it measured.
func (s *summary) addVerdict(r analysis.Result, judged bool) {
	s.ErrorRate, s.Bottleneck, s.Hold = r.ErrorRate, r.Bottleneck, r.Hold
	if judged {
		s.Status, s.Reasons, s.SustainedRPS = &r.Status, r.Reasons, r.SustainedRPS
	}
	// A server that failed over its budget, or failed a hold, has not kept up.
	s.FellBehind = s.FellBehind || r.Status == analysis.Invalid || r.Bottleneck != nil && *r.Bottleneck != analysis.AtNone
	if r.CollapsedToRPS != nil {
		s.Notes = append(s.Notes, fmt.Sprintf("past its knee the server collapsed, to %s req/s", humanize.Commaf(*r.CollapsedToRPS)))
	}
	if r.Bottleneck != nil && *r.Bottleneck == analysis.AtNone {
		s.bound = "the server kept up"
	} else if figure.Sustained.AtLeast(r) {
		s.bound = "the bottleneck is " + string(*r.Bottleneck)
		s.Notes = append(s.Notes, strings.TrimSuffix(r.BottleneckEvidence, "."))
	}
}

func quantile(h result.Histogram, q float64) string {
	value, atLeast := h.Quantile(q)
	if atLeast {
		return ">=" + progress.Latency(value)
	}
	return progress.Latency(value)
}

// writeText follows wrk's layout, so that its users find each figure where they look for it.
func (s summary) writeText(out io.Writer, spectrum bool) error {
	var b strings.Builder
	s.writeHeading(&b)
	row := func(cells ...any) { fmt.Fprintf(&b, "    %-9s %10s %10s %10s %10s %10s\n", cells...) }
	row("", "50%", "90%", "99%", "99.9%", "Max")
	for i, h := range []result.Histogram{s.total.Latency, s.total.Service, s.total.Lag} {
		if !h.IsZero() {
			row([]string{"Latency", "Service", "Send lag"}[i], quantile(h, 0.5), quantile(h, 0.9), quantile(h, 0.99), quantile(h, 0.999), quantile(h, 1))
		}
	}
	if spectrum && s.Latency != nil {
		b.WriteString("  Latency Distribution\n")
		for _, percent := range []float64{50, 75, 90, 99, 99.9, 99.99, 99.999, 100} {
			fmt.Fprintf(&b, "  %7.3f%% %10s\n", percent, quantile(s.total.Latency, percent/100))
		}
	}
	fmt.Fprintf(&b, "  %s requests in %.2fs, %s ok, %s read\n", humanize.Comma(s.Scheduled), s.Seconds, humanize.Comma(s.OK), humanize.IBytes(uint64(s.BytesIn)))
	s.writeFailures(&b)
	s.writeRates(&b)
	for _, note := range s.Notes {
		fmt.Fprintf(&b, "Note: %s.\n", note)
	}
	_, err := io.WriteString(out, b.String())
	return err
}

func (s summary) writeHeading(b *strings.Builder) {
	schedule := s.cfg.Schedule
	length, pace := schedule.Duration.String(), humanize.Commaf(schedule.To)+" req/s"
	if schedule.Duration == 0 {
		length = humanize.Comma(schedule.Requests) + "-request"
	}
	if schedule.Closed {
		pace = "closed loop"
	} else if schedule.From < schedule.To {
		pace = humanize.Commaf(schedule.From) + " to " + pace
	}
	fmt.Fprintf(b, "Ran %s test @ %s\n  %d threads and %d connections, %s, %s engine\n", length, scrub.URL(s.cfg.URL), s.Threads, s.Connections, pace, s.Engine)
	for _, shake := range s.TLS {
		fmt.Fprintf(b, "  %s, %s, ALPN %q\n", shake.Version, shake.Cipher, shake.ALPN)
	}
}

func (s summary) writeFailures(b *strings.Builder) {
	for _, class := range result.Classes() {
		if n := s.Failed[class]; n > 0 {
			fmt.Fprintf(b, "  Failed, %s: %s", class, humanize.Comma(n))
			if message := s.Messages[string(class)]; message != "" {
				fmt.Fprintf(b, " (%s)", message)
			}
			b.WriteByte('\n')
		}
	}
	if s.Failed[result.Status] > 0 {
		b.WriteString("  Statuses:")
		for _, status := range slices.Sorted(maps.Keys(s.Statuses)) {
			fmt.Fprintf(b, "  %d x %s", status, humanize.Comma(s.Statuses[status]))
		}
		b.WriteByte('\n')
	}
	if s.Reconnects > 0 {
		fmt.Fprintf(b, "  Reconnects: %s\n", humanize.Comma(s.Reconnects))
	}
}

func (s summary) writeRates(b *strings.Builder) {
	if s.Seconds > 0 {
		fmt.Fprintf(b, "Requests/sec: %10.2f\nTransfer/sec: %10s\n", float64(s.OK)/s.Seconds, humanize.IBytes(uint64(float64(s.BytesIn+s.BytesOut)/s.Seconds)))
	}
	if s.SustainedRPS != nil {
		fmt.Fprintf(b, "Sustained/sec:%10.2f", *s.SustainedRPS)
		if s.bound != "" {
			b.WriteString(" at least: " + s.bound)
		}
		b.WriteByte('\n')
	}
	if s.Hold != nil {
		fmt.Fprintf(b, "Hold/sec:     %10.2f, %s\n", s.Hold.AchievedRPS, map[bool]string{true: "held", false: "not held"}[s.Hold.Held])
	}
	if s.Status != nil {
		fmt.Fprintf(b, "Status: %s\n", *s.Status)
	}
	for _, reason := range s.Reasons {
		fmt.Fprintf(b, "  %s: %s\n", reason.Code, reason.Message)
	}
}
