package engine

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/audit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/caps"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/delay"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/network"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/schedule"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// maxThreads is far above any core count, and bounds the memory of a typing mistake.
const maxThreads = 1024

const http2ALPN = "h2"

// Config describes a load. Package load documents what it shares with this.
type Config struct {
	// Protocol is the name of the one to speak.
	Protocol string
	protocol.Request
	audit.Rules
	network.Options
	// Mix, if it has entries, is sent in place of Request, which then only says where the load goes.
	Mix []Entry
	// Delay is that of the embedded origins. Each request's own is drawn from the schedule's seed, and travels in its nonce.
	Delay delay.Distribution

	Schedule, Warmup               result.Schedule
	Connections, Threads           int
	Streams, RequestsPerConnection int
	Timeout, Deadline              time.Duration
	// Shard makes this load one part of a larger one.
	Shard Shard

	OnStart  func(result.Load)
	OnWindow func(result.Window)
	// OnHead is told the status of each reply before its body, on the thread that reads it.
	OnHead func(status int)
}

// Shard is one of Count generators that are given the same Config. Together
// they open its connections and send its schedule, and their windows add up exactly.
type Shard struct {
	Index, Count int
	// Start is called once connected and warm, and returns the instant at which all begin.
	Start func() time.Time
}

// lanes returns this generator's threads.
func (c Config) lanes() []schedule.Lane {
	shards := max(c.Shard.Count, 1)
	lanes := make([]schedule.Lane, min(max(c.Threads, 1), c.Connections/shards))
	for i := range lanes {
		lanes[i] = schedule.Lane{Thread: i*shards + c.Shard.Index, Threads: len(lanes) * shards, Connections: c.Connections}
	}
	return lanes
}

// Completed returns the Config with the settings that follow from others: a ws URL means WebSocket, a
// message has a length and is echoed, and a request that asks for a close is its connection's only one.
func (c Config) Completed() Config {
	if scheme, rest, _ := strings.Cut(c.URL, ":"); (scheme == "ws" || scheme == "wss") && (c.Protocol == "" || c.Protocol == catalog.WebSocket) {
		c.Protocol, c.URL = catalog.WebSocket, strings.Replace(scheme, "ws", "http", 1)+":"+rest
	}
	if c.Protocol == catalog.WebSocket {
		c.Mirror = len(c.Reply.Contains) == 0 && c.Reply.Length == nil && c.Reply.CRC32 == nil
		if c.BodyLength() == 0 {
			c.BodySize = catalog.DefaultMessageSize
		}
	}
	for _, h := range c.Headers {
		if strings.EqualFold(h.Name, "Connection") && httpguts.HeaderValuesContainsToken([]string{h.Value}, "close") {
			c.RequestsPerConnection = 1
		}
	}
	return c
}

// Resolved returns a valid Config with the address of its URL's host among the Peers.
func (c Config) Resolved(ctx context.Context) (_ Config, err error) {
	target, _ := url.Parse(c.URL) // validated
	c.Options, err = c.Resolve(ctx, target, net.DefaultResolver.LookupNetIP)
	return c, err
}

// Processors returns how many of Go's processors the load should have at least. Each event
// loop keeps one, handshakes run beside the loops, and windows must still be collected.
func (c Config) Processors() int {
	loops := len(c.lanes())
	switch {
	case c.Protocol == catalog.HTTP3:
		return loops // none of them keeps a processor, and a spare one would only spin
	case c.RequestsPerConnection > 0:
		return 2*loops + 1
	default:
		return loops + 1
	}
}

// GCPercent returns the setting of Go's collector that the load should have. Only quic-go allocates for every request.
func (c Config) GCPercent() int {
	if c.Protocol == catalog.HTTP3 {
		return 400
	}
	return 100
}

// clientTLS returns the TLS settings for the target, or nil for plain text.
func (c Config) clientTLS(alpn string) *tls.Config {
	target, _ := url.Parse(c.URL) // validated
	if target.Scheme != "https" {
		return nil
	}
	config := cmp.Or(c.TLS, &tls.Config{}).Clone()
	if host, found := c.Header("Host"); found {
		target = &url.URL{Host: host}
	}
	config.ServerName, config.NextProtos = cmp.Or(config.ServerName, target.Hostname()), []string{alpn}
	if alpn == http2ALPN {
		// A server without HTTP/2 then shows what it would speak, and does not only hang up.
		config.NextProtos = append(config.NextProtos, "http/1.1")
	}
	return config
}

// Validate returns why the Config makes no sense, or nil. Run calls it too.
func (c Config) Validate() error {
	c = c.Completed()
	target, err := url.Parse(c.URL)
	if err == nil && (target.Scheme == "ws" || target.Scheme == "wss") {
		return fmt.Errorf("a %s URL is for WebSocket, and the protocol is %s", target.Scheme, c.Protocol)
	}
	if errors.As(err, new(url.EscapeError)) {
		return fmt.Errorf("%q is not a URL: write a percent sign that begins no escape as %%25", scrub.URL(c.URL))
	}
	if err != nil || target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" {
		return fmt.Errorf("%q is not a URL such as http://localhost:8080/", scrub.URL(c.URL))
	}
	return cmp.Or(c.checkLoad(), c.checkRequest(), c.checkProtocol(target), c.Rules.Validate(), c.checkMix())
}

func (c Config) checkProtocol(target *url.URL) error {
	load := catalog.Load{
		Protocol: c.Protocol, Connections: c.Connections, Streams: c.Streams, RequestsPerConnection: c.RequestsPerConnection,
		TLS: target.Scheme == "https", OnlyTLS12: c.TLS != nil && c.TLS.MaxVersion == tls.VersionTLS12, TLSResumption: c.TLSResumption,
		Method: c.Method, BodyLength: c.BodyLength(), Chunked: c.Chunked, Status: c.Expect.Status, Echo: c.Expect.Echo,
	}
	for _, h := range c.Headers {
		load.HeaderNames = append(load.HeaderNames, h.Name)
	}
	switch problems := load.Problems(); {
	case len(problems) > 0:
		setting := strings.NewReplacer("request.chunked", "chunked encoding", "request.", "", "expect.", "expected ", "tls_", "TLS ", "_", " ").Replace(problems[0].Field)
		return fmt.Errorf("the %s %s", setting, problems[0].Text)
	case c.UnixSocket != "" && c.Protocol == catalog.HTTP3:
		return errors.New("HTTP/3 runs on UDP, and cannot use a Unix socket")
	case c.UnixSocket != "" && len(c.Peers)+len(c.Sources) > 0:
		return errors.New("a Unix socket has no addresses: leave out the sources and peers")
	}
	return nil
}

func (c Config) checkLoad() error {
	switch {
	case c.Connections < 1 || c.Connections > caps.Connections:
		return fmt.Errorf("connections must be from 1 to %d, not %d", caps.Connections, c.Connections)
	case c.Threads < 0 || c.Threads > maxThreads:
		return fmt.Errorf("threads must be from 1 to %d, not %d", maxThreads, c.Threads)
	case c.Shard.Index < 0 || c.Shard.Index >= max(c.Shard.Count, 1) || c.Shard.Count > c.Connections:
		return fmt.Errorf("there is no shard %d of %d for %d connections", c.Shard.Index, c.Shard.Count, c.Connections)
	case c.Timeout <= 0 || c.Timeout > caps.Duration:
		return fmt.Errorf("the timeout must be above 0 and at most %v, not %v", caps.Duration, c.Timeout)
	case c.Deadline < 0 || c.Deadline > caps.Duration:
		return fmt.Errorf("the deadline must be from 0 to %v, not %v", caps.Duration, c.Deadline)
	}
	if c.Warmup.Duration != 0 {
		if err := checkSchedule(c.Warmup); err != nil {
			return fmt.Errorf("warm-up: %w", err)
		}
	}
	if err := checkSchedule(c.Schedule); err != nil {
		return err
	}
	if s := c.Schedule; !s.Closed && schedule.Total(s) < 1 {
		return fmt.Errorf("%g requests a second for %v is less than one request: raise the rate or the duration", (s.From+s.To)/2, s.Duration)
	}
	return nil
}

func checkSchedule(s result.Schedule) error {
	switch {
	case s.Requests < 0 || s.Requests > 0 && !s.Closed:
		return errors.New("a number of requests must be positive, and needs a closed loop")
	case s.Duration < 0 || s.Duration > caps.Duration || s.Duration == 0 && s.Requests == 0:
		return fmt.Errorf("the duration must be above 0 and at most %v, not %v", caps.Duration, s.Duration)
	case s.Closed && (s.From != 0 || s.To != 0 || s.Poisson):
		return errors.New("a closed loop has no rate and no arrival pattern")
	case s.Closed:
		return nil
	case s.From > s.To:
		return fmt.Errorf("the ramp falls, from %g to %g: give the lower rate first", s.From, s.To)
	case s.From >= 0 && s.To > 0 && s.To <= caps.Rate:
		return nil
	}
	return fmt.Errorf("the rate must be above 0 and at most %d requests a second", int(caps.Rate))
}

func (c Config) checkRequest() error {
	for _, h := range c.Headers {
		switch name, value := h.Name, h.Value; {
		case !httpguts.ValidHeaderFieldName(name):
			return fmt.Errorf("%q is not a header name", name)
		case !httpguts.ValidHeaderFieldValue(value):
			return fmt.Errorf("the value of header %s holds a control character", name)
		case strings.EqualFold(name, "Content-Length") || strings.EqualFold(name, "Transfer-Encoding"):
			return fmt.Errorf("header %s follows from the body and cannot be set: leave it out", name)
		}
	}
	switch {
	case c.Method != "" && !httpguts.ValidHeaderFieldName(c.Method):
		return fmt.Errorf("%q is not a method", c.Method)
	case len(c.Body) > 0 && c.BodySize != 0:
		return errors.New("a request has a body or a body size, not both")
	case c.BodySize < 0 || c.BodyLength() > caps.BodySize:
		return fmt.Errorf("the body must be from 0 to %d bytes, not %d", int64(caps.BodySize), c.BodyLength())
	case (c.Chunked || c.Expect.Echo != "") && c.BodyLength() == 0:
		return errors.New("chunks and echoes need a request body")
	}
	return nil
}
