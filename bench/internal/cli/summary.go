package cli

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/progress"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/engine"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// summary is what bench load prints. Its JSON is a public contract.
type summary struct {
	Protocol string `json:"protocol"`
	// Address is where the load went: an IP address with its port, or the path of a Unix socket.
	Address        string                 `json:"address"`
	Engine         string                 `json:"engine"`
	Threads        int                    `json:"threads"`
	Connections    int                    `json:"connections"`
	Streams        int                    `json:"streams"`
	Interrupted    bool                   `json:"interrupted"`
	Seconds        float64                `json:"elapsed_s"`
	Scheduled      int64                  `json:"scheduled"`
	Sent           int64                  `json:"sent"`
	OK             int64                  `json:"ok"`
	Failed         map[result.Class]int64 `json:"failed"`
	Statuses       map[int]int64          `json:"statuses"`
	GRPCStatuses   map[int]int64          `json:"grpc_statuses,omitempty"`
	Messages       map[string]string      `json:"messages"`
	Waited         int64                  `json:"waited_for_connection"`
	Reconnects     int64                  `json:"reconnects"`
	Connects       int64                  `json:"connects"`
	Resumed        int64                  `json:"resumed"`
	RefusedStreams int64                  `json:"refused_streams"`
	Dropped        int64                  `json:"dropped_datagrams"`
	BytesRead      int64                  `json:"bytes_read"`
	BytesIn        int64                  `json:"body_bytes_in"`
	BytesOut       int64                  `json:"body_bytes_out"`
	// Status is null for a load that is not judged.
	Status     *analysis.Status     `json:"status"`
	Reasons    []analysis.Reason    `json:"reasons"`
	ErrorRate  *float64             `json:"error_rate"`
	Bottleneck *analysis.Bottleneck `json:"bottleneck"`
	// Unless FellBehind, SustainedRPS is a lower bound.
	SustainedRPS *float64           `json:"sustained_rps"`
	FellBehind   bool               `json:"fell_behind"`
	Latency      *percentiles       `json:"latency_us"`
	Service      *percentiles       `json:"service_us"`
	SendLag      *percentiles       `json:"send_lag_us"`
	Connect      *percentiles       `json:"connect_us"`
	Hold         *analysis.Hold     `json:"hold"`
	TLS          []result.Handshake `json:"tls"`
	Sessions     []result.Session   `json:"sessions,omitempty"`
	Notes        []string           `json:"notes"`

	cfg   engine.Config
	total result.Window
	// perSecond turns a total into a rate.
	perSecond float64
	// bound says why the sustained rate is only a lower bound, if it is.
	bound string
}

// percentiles names, in TooFew, those for which there were too few samples, and which are therefore only the maximum.
type percentiles struct {
	analysis.Percentiles
	TooFew []string `json:"too_few,omitempty"`
}

func percentilesOf(h result.Histogram) *percentiles {
	if h.IsZero() {
		return nil
	}
	p := &percentiles{Percentiles: *judge.Summarize(h)}
	for i, percent := range []float64{90, 95, 99, 99.9} {
		if !supports(h, percent) {
			p.TooFew = append(p.TooFew, []string{"p90", "p95", "p99", "p999"}[i])
		}
	}
	return p
}

// supports reports whether a histogram has a sample above a percentile. The median and the maximum need none.
func supports(h result.Histogram, percent float64) bool {
	return percent <= 50 || percent == 100 || float64(h.Count())*(100-percent) >= 99.99
}

func summarize(cfg engine.Config, l result.Load) summary {
	t := result.Merge(l.Windows...)
	s := summary{
		Engine: l.Engine, Threads: l.Threads, Connections: cfg.Connections, Seconds: l.Elapsed.Seconds(),
		Scheduled: t.Scheduled, Sent: t.Sent, OK: t.OK, Failed: map[result.Class]int64{}, Statuses: map[int]int64{}, Messages: l.Messages,
		Waited: t.Waited, Reconnects: t.Reconnects, BytesIn: t.BytesIn, BytesOut: t.BytesOut,
		Latency: percentilesOf(t.Latency), Service: percentilesOf(t.Service), SendLag: percentilesOf(t.Lag), Connect: percentilesOf(t.Connect),
		Protocol: cmp.Or(cfg.Protocol, catalog.HTTP1), Address: cfg.UnixSocket, Streams: max(cfg.Streams, 1), Sessions: l.Sessions, GRPCStatuses: t.GRPCStatuses,
		Connects: t.Connects, Resumed: t.Resumed, RefusedStreams: t.RefusedStreams, Dropped: l.Dropped, BytesRead: l.BytesRead,
		TLS: l.TLS, Notes: []string{}, Reasons: []analysis.Reason{}, cfg: cfg, total: t,
	}
	s.perSecond = perSecond(l, t.OK)
	if len(cfg.Peers) > 0 {
		s.Address = cfg.Peers[0].String()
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
	stuck := t.Waited + min(t.Scheduled-t.Sent-t.Failed[result.Connect], t.Unanswered())
	lag, _ := t.Lag.Quantile(0.9)
	note(l.Connected < cfg.Connections, "only %d of %d connections were open at the start; check how many the server allows", l.Connected, cfg.Connections)
	allowed, slot := check.Facts{Settings: check.Settings{Streams: s.Streams}, Sessions: l.Sessions}.StreamLimit(), "connection"
	if catalog.Multiplexed(s.Protocol) {
		slot = "stream"
	}
	note(allowed < s.Streams, "the server allowed only %d of the %d streams on a connection", allowed, s.Streams)
	note(l.Connected > 0 && stuck > t.Scheduled/100, "%s of %s requests found no free %s, and their latency includes the wait; raise --connections to keep more in flight",
		humanize.Comma(stuck), humanize.Comma(t.Scheduled), slot)
	note(cfg.TLSResumption && 10*t.Resumed < 9*t.Connects, "only %s of %s new connections resumed a TLS session", humanize.Comma(t.Resumed), humanize.Comma(t.Connects))
	note(l.Dropped > 0, "the kernel dropped %s datagrams because the generator's sockets were full: raise net.core.rmem_max", humanize.Comma(l.Dropped))
	note(lag > 5*time.Millisecond, "the generator sent one request in ten over %s late although connections were free: it needs more threads or a quieter machine", progress.Latency(lag))
	note(t.Latency.Clamped() > 0, "%d latencies were too long to record, and count as %v", t.Latency.Clamped(), result.MaxLatency)
	return s
}

// perSecond is one over the time that the load's successes took. A wait for the last timeouts, after the load has ended, is no part of it.
func perSecond(l result.Load, ok int64) float64 {
	last := len(l.Windows) - 1
	if last < 1 || ok == 0 || l.Offered.Requests > 0 || !l.Windows[last].Partial || l.Windows[last].Failed[result.Timeout] == 0 {
		return 1 / l.Elapsed.Seconds()
	}
	return float64(ok-l.Windows[last].OK) / float64(ok) / (time.Duration(last) * l.WindowSpan()).Seconds()
}

// addVerdict lets a verdict decide the sustained rate, or else takes only what it measured.
func (s *summary) addVerdict(r analysis.Result, judged bool) {
	s.ErrorRate, s.Bottleneck, s.Hold = r.ErrorRate, r.Bottleneck, r.Hold
	if judged {
		s.Status, s.Reasons, s.SustainedRPS = &r.Status, r.Reasons, r.SustainedRPS
	}
	if r.Status == analysis.Invalid {
		s.SustainedRPS = nil // a rate at which requests failed was not sustained
	}
	// A server that failed over its budget, or failed a hold, has not kept up.
	s.FellBehind = s.FellBehind || r.Status == analysis.Invalid || r.Bottleneck != nil && *r.Bottleneck != analysis.AtNone
	if r.CollapsedToRPS != nil {
		s.Notes = append(s.Notes, fmt.Sprintf("under overload the server collapsed, to %s req/s", humanize.Commaf(*r.CollapsedToRPS)))
	}
	if r.Bottleneck != nil && *r.Bottleneck == analysis.AtNone {
		s.bound = "the server kept up"
		if failed := s.total.Failures(); failed > 0 {
			s.bound += ", apart from " + textfmt.Plural(int(failed), "request") + " that failed"
		}
	} else if figure.Sustained.AtLeast(r) {
		s.bound = "the bottleneck is " + string(*r.Bottleneck)
		s.Notes = append(s.Notes, strings.TrimSuffix(r.BottleneckEvidence, "."))
	}
}
