package cli

import (
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/progress"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func percentile(h result.Histogram, percent float64) string {
	if !supports(h, percent) {
		return "-"
	}
	value, atLeast := h.Quantile(percent / 100)
	if atLeast {
		return ">=" + progress.Latency(value)
	}
	return progress.Latency(value)
}

// writeText follows wrk's layout, so that its users find each figure where they look for it.
func (s summary) writeText(out io.Writer, spectrum, uncorrected bool) error {
	var b strings.Builder
	s.writeHeading(&b)
	row := func(cells ...any) { fmt.Fprintf(&b, "    %-9s %10s %10s %10s %10s %10s\n", cells...) }
	row("", "50%", "90%", "99%", "99.9%", "Max")
	for i, h := range []result.Histogram{s.total.Latency, s.total.Service, s.total.Lag, s.total.Connect} {
		if !h.IsZero() {
			row([]string{"Latency", "Service", "Send lag", "Connect"}[i], percentile(h, 50), percentile(h, 90), percentile(h, 99), percentile(h, 99.9), percentile(h, 100))
		}
	}
	if spectrum {
		writeDistribution(&b, "Latency Distribution", s.total.Latency)
	}
	if uncorrected {
		writeDistribution(&b, "Uncorrected Latency (service time, which leaves out any wait before the send)", s.total.Service)
	}
	fmt.Fprintf(&b, "  %s requests in %.2fs, %s ok, %s read\n", humanize.Comma(s.Scheduled), s.Seconds, humanize.Comma(s.OK), wrkBytes(float64(s.BytesRead)))
	s.writeFailures(&b)
	s.writeRates(&b)
	for _, note := range s.Notes {
		fmt.Fprintf(&b, "Note: %s.\n", note)
	}
	_, err := io.WriteString(out, b.String())
	return err
}

func writeDistribution(b *strings.Builder, title string, h result.Histogram) {
	if h.IsZero() {
		return
	}
	fmt.Fprintf(b, "  %s\n", title)
	for _, percent := range []float64{50, 75, 90, 99, 99.9, 99.99, 99.999, 100} {
		if supports(h, percent) {
			fmt.Fprintf(b, "  %7.3f%% %10s\n", percent, percentile(h, percent))
		}
	}
}

// wrkBytes writes a size as wrk does, in which a KB is 1,024 bytes.
func wrkBytes(n float64) string {
	units := []string{"B", "KB", "MB", "GB", "TB"}
	for ; n >= 1024 && len(units) > 1; units = units[1:] {
		n /= 1024
	}
	return fmt.Sprintf("%.2f%s", n, units[0])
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
	opening, where := "Ran", scrub.URL(s.cfg.URL)
	if s.Interrupted {
		opening = fmt.Sprintf("Interrupted after %.2fs of a", s.Seconds)
	}
	if target, _ := url.Parse(s.cfg.URL); target.Host != s.Address { // validated
		where += " (" + textfmt.Printable(s.Address) + ")"
	}
	each := textfmt.When(s.Streams > 1, fmt.Sprintf(" of %d streams", s.Streams)) +
		textfmt.When(s.cfg.RequestsPerConnection > 0, " for "+textfmt.Plural(s.cfg.RequestsPerConnection, "request")+" each")
	fmt.Fprintf(b, "%s %s test @ %s\n  %d threads and %d connections%s, %s, %s engine\n", opening, length, where, s.Threads, s.Connections, each, pace, s.Engine)
	for _, shake := range s.TLS {
		fmt.Fprintf(b, "  %s\n", textfmt.JoinNonEmpty(", ", shake.Version, shake.Cipher, shake.KeyExchange, fmt.Sprintf("ALPN %q", shake.ALPN), textfmt.When(shake.Resumed, "resumed")))
	}
	for _, session := range s.Sessions {
		fmt.Fprintf(b, "  %s\n", check.DescribeSession(session))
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
	for _, status := range slices.Sorted(maps.Keys(s.GRPCStatuses)) {
		fmt.Fprintf(b, "  %s: %s\n", catalog.CallStatus(status), humanize.Comma(s.GRPCStatuses[status]))
	}
	if s.RefusedStreams > 0 {
		fmt.Fprintf(b, "  Refused streams: %s\n", humanize.Comma(s.RefusedStreams))
	}
	if s.cfg.RequestsPerConnection > 0 {
		fmt.Fprintf(b, "  New connections: %s%s\n", humanize.Comma(s.Connects), textfmt.When(s.cfg.TLSResumption, ", "+humanize.Comma(s.Resumed)+" of them resumed"))
	}
	if s.Reconnects > 0 {
		fmt.Fprintf(b, "  Reconnects: %s\n", humanize.Comma(s.Reconnects))
	}
}

func (s summary) writeRates(b *strings.Builder) {
	if s.Seconds > 0 {
		fmt.Fprintf(b, "Requests/sec: %10.2f\nTransfer/sec: %10s\n", float64(s.OK)*s.perSecond, wrkBytes(float64(s.BytesRead)*s.perSecond))
		if s.BytesOut > 0 {
			fmt.Fprintf(b, "Upload/sec:   %10s\n", wrkBytes(float64(s.BytesOut)*s.perSecond))
		}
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
