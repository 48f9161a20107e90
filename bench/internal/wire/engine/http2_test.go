package engine

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	x "golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/http2"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// h2Link is a connection of a simulated HTTP/2 server, which reads and writes frames with x/net's code.
type h2Link struct {
	sim     *sim
	link    *simLink
	nth     int // among the connections, from 1
	in, out bytes.Buffer
	framer  *x.Framer
	greeted bool
}

// h2Request is a request that has come whole.
type h2Request struct {
	*h2Link
	id     uint32
	fields []hpack.HeaderField
	body   int
}

// h2Server sends its settings 10 ms after each connection opens.
type h2Server struct {
	settings []x.Setting
	answer   func(h2Request)
	// onFrame, if set, sees each frame first.
	onFrame func(*h2Link, x.Frame)
}

func (l *h2Link) write(delay time.Duration, frames func(*x.Framer) error) {
	if err := frames(l.framer); err != nil {
		panic(err)
	}
	l.sim.send(l.sim.clock+delay, l.link, l.out.String())
	l.out.Reset()
}

func (r h2Request) headers(delay time.Duration, end bool, pairs ...string) {
	var block bytes.Buffer
	for pair := range slices.Chunk(pairs, 2) {
		_ = hpack.NewEncoder(&block).WriteField(hpack.HeaderField{Name: pair[0], Value: pair[1], Sensitive: true})
	}
	r.write(delay, func(f *x.Framer) error {
		return f.WriteHeaders(x.HeadersFrameParam{StreamID: r.id, BlockFragment: block.Bytes(), EndHeaders: true, EndStream: end, PadLength: 3})
	})
}

func (r h2Request) data(end bool, data string) {
	r.write(0, func(f *x.Framer) error { return f.WriteDataPadded(r.id, end, []byte(data), make([]byte, 2)) })
}

func (r h2Request) reply(delay time.Duration) { r.headers(delay, true, ":status", "200") }

func (r h2Request) reset(code x.ErrCode) {
	r.write(0, func(f *x.Framer) error { return f.WriteRSTStream(r.id, code) })
}

// simulate sends 100 requests in a second over one connection of 32 streams, unless changes say otherwise.
func (server h2Server) simulate(t *testing.T, proto protocol.Protocol, changes ...func(*Config)) outcome {
	s, links, open := &sim{protocol: &proto}, map[*simLink]*h2Link{}, map[*h2Link]map[uint32]*h2Request{}
	s.opened = func(link *simLink) {
		l := &h2Link{sim: s, link: link, nth: len(links) + 1}
		l.framer = x.NewFramer(&l.out, &l.in)
		l.framer.ReadMetaHeaders, l.framer.AllowIllegalWrites = hpack.NewDecoder(4096, nil), true
		links[link], open[l] = l, map[uint32]*h2Request{}
		l.write(10*time.Millisecond, func(f *x.Framer) error { return f.WriteSettings(server.settings...) })
		s.at(s.clock+10*time.Millisecond-1, link, func() { l.greeted = true })
	}
	s.serve = func(link *simLink, data []byte) {
		l := links[link]
		for l.in.Write(bytes.TrimPrefix(data, []byte(x.ClientPreface))); l.in.Len() > 0; {
			frame, err := l.framer.ReadFrame()
			if err != nil {
				t.Fatal(err)
			}
			if server.onFrame != nil {
				server.onFrame(l, frame)
			}
			id, ended := frame.Header().StreamID, false
			switch frame := frame.(type) {
			case *x.MetaHeadersFrame:
				open[l][id], ended = (&h2Request{h2Link: l, id: id, fields: frame.Fields}), frame.StreamEnded()
				if !l.greeted {
					t.Error("a stream was opened before the server's settings")
				}
			case *x.DataFrame:
				open[l][id].body, ended = open[l][id].body+len(frame.Data()), frame.StreamEnded()
			}
			if ended {
				s.arrivals = append(s.arrivals, s.clock)
				server.answer(*open[l][id])
			}
		}
	}
	cfg := Config{Schedule: constant(100, time.Second), Connections: 1, Streams: 32, Timeout: 300 * time.Millisecond}
	for _, change := range changes {
		change(&cfg)
	}
	return simulate(cfg, func() *sim { return s })
}

func TestStreamsAboveAGoAwayGoOutAgainOnTheirScheduledInstant(t *testing.T) {
	// The first connection takes 20 requests. It says so 45 ms after the last, when four more are in flight.
	const last = 39
	o := h2Server{answer: func(r h2Request) {
		if r.nth > 1 || r.id <= last {
			r.reply(0)
		}
		if r.nth == 1 && r.id == last {
			r.write(45*time.Millisecond, func(f *x.Framer) error { return f.WriteGoAway(last, x.ErrCodeNo, nil) })
		}
	}}.simulate(t, http2.Protocol)
	wantCounts(t, o.total.Counts, 100, nil)
	// The first of those was due 10 ms after the last, and waited for the GOAWAY and the new settings.
	wantQuantile(t, o.total.Latency, 1, 45*time.Millisecond, false)
	if c := o.total.Counts; c.Reconnects != 1 || c.RefusedStreams != 0 || c.Sent != 100 || len(o.arrivals()) != 104 || o.sims[0].shutdowns != 1 {
		t.Errorf("%d arrivals, with %+v", len(o.arrivals()), c)
	}
}

func TestAServerThatTakesFewRequestsOnEachConnectionLosesNone(t *testing.T) {
	o := h2Server{answer: func(r h2Request) {
		if r.id <= 5 {
			r.reply(0)
		}
		if r.id == 5 {
			r.write(0, func(f *x.Framer) error { return f.WriteGoAway(5, x.ErrCodeNo, nil) })
		}
	}}.simulate(t, http2.Protocol, func(c *Config) { c.Schedule = result.Schedule{Closed: true, Requests: 90} })
	wantCounts(t, o.total.Counts, 90, nil)
}

func TestRefusedStreamsAreCountedByThemselves(t *testing.T) {
	refused := 0
	o := h2Server{answer: func(r h2Request) {
		// The tenth request is refused once, and the twentieth also when it comes again.
		if slices.Contains([]uint32{19, 41, 43}, r.id) {
			refused++
			r.reset(x.ErrCodeRefusedStream)
		} else {
			r.reply(0)
		}
	}}.simulate(t, http2.Protocol)
	wantCounts(t, o.total.Counts, 99, classes{result.Refused: 1})
	if o.total.RefusedStreams != 3 || refused != 3 || o.sims[0].dials != 1 {
		t.Errorf("%d refusals, with %+v", refused, o.total.Counts)
	}
}

func TestFewerStreamsThanAskedForMeanAWaitAndNoMoreConnections(t *testing.T) {
	server := h2Server{settings: []x.Setting{{ID: x.SettingMaxConcurrentStreams, Val: 2}}, answer: func(r h2Request) { r.reply(40 * time.Millisecond) }}
	o := server.simulate(t, http2.Protocol, func(c *Config) { c.Schedule.Duration, c.Timeout = 200*time.Millisecond, time.Second })
	wantCounts(t, o.total.Counts, 20, nil)
	wantQuantile(t, o.total.Service, 1, 40*time.Millisecond, false)
	wantQuantile(t, o.total.Latency, 1, 220*time.Millisecond, false)
	want := []result.Session{{Protocol: "http2", Streams: 2, UploadWindow: 65535, ReplyWindow: 16 << 20}}
	if o.sims[0].dials != 1 || o.total.Waited != 18 || !slices.Equal(o.Sessions, want) {
		t.Errorf("%d connections, %d waited, and the sessions are %+v", o.sims[0].dials, o.total.Waited, o.Sessions)
	}
}

func TestAnUploadKeepsToTheWindowsAndNeverStalls(t *testing.T) {
	const size, window = 200_000, 1000
	connection, streams := 65535, map[uint32]int{}
	o := h2Server{
		settings: []x.Setting{{ID: x.SettingInitialWindowSize, Val: window}},
		onFrame: func(l *h2Link, frame x.Frame) {
			id, n := frame.Header().StreamID, int(frame.Header().Length)
			if frame.Header().Type != x.FrameData {
				return
			}
			if connection, streams[id] = connection-n, streams[id]+n; connection < 0 || streams[id] > window {
				t.Fatalf("stream %d is %d bytes into its window, and the connection has %d left", id, streams[id], connection)
			}
			l.sim.at(l.sim.clock+100*time.Microsecond, l.link, func() {
				connection, streams[id] = connection+n, streams[id]-n
				l.write(0, func(f *x.Framer) error {
					return errors.Join(f.WriteWindowUpdate(0, uint32(n)), f.WriteWindowUpdate(id, uint32(n)))
				})
			})
		},
		answer: func(r h2Request) {
			r.reply(0)
			if r.body != size {
				t.Errorf("a body of %d bytes", r.body)
			}
		},
	}.simulate(t, http2.Protocol, func(c *Config) {
		c.BodySize, c.Streams, c.Schedule = size, 100, result.Schedule{Closed: true, Requests: 100}
	})
	wantCounts(t, o.total.Counts, 100, nil)
}

func TestHeadersArriveWhateverTheirSizeAndTheServersTable(t *testing.T) {
	for _, table := range []uint32{0, 100, 4096} {
		for _, value := range []string{"v", strings.Repeat("0123456789", 300), strings.Repeat("\xff", 40_000)} {
			server := h2Server{settings: []x.Setting{{ID: x.SettingHeaderTableSize, Val: table}}}
			server.onFrame = func(l *h2Link, _ x.Frame) { l.framer.ReadMetaHeaders.SetAllowedMaxDynamicTableSize(table) }
			server.answer = func(r h2Request) {
				var got []string
				for _, f := range r.fields {
					got = append(got, f.Name, f.Value)
				}
				want := []string{":method", "GET", ":scheme", "http", ":authority", "shop", ":path", "/", "x-dup", value, "x-dup", value + "2"}
				r.reply(0)
				if !slices.Equal(got, want) {
					t.Fatalf("stream %d under a table of %d has %.40q", r.id, table, got)
				}
			}
			o := server.simulate(t, http2.Protocol, func(c *Config) {
				c.Schedule = result.Schedule{Closed: true, Requests: 3}
				c.Headers = []protocol.Header{{Name: "X-Dup", Value: value}, {Name: "Host", Value: "shop"}, {Name: "x-dup", Value: value + "2"}}
			})
			wantCounts(t, o.total.Counts, 3, nil)
		}
	}
}

func TestWhatBefallsOneHTTP2Stream(t *testing.T) {
	const message = "\x00\x00\x00\x00\x02hi"
	call := func(body string, trailers ...string) func(h2Request) {
		return func(r h2Request) {
			r.headers(0, false, ":status", "200", "content-type", "application/grpc+proto")
			r.data(trailers == nil, body)
			if trailers != nil {
				r.headers(0, true, trailers...)
			}
		}
	}
	for name, c := range map[string]struct {
		grpc    bool
		answer  func(h2Request)
		class   result.Class
		message string
	}{
		"an interim reply":  {answer: func(r h2Request) { r.headers(0, false, ":status", "103"); r.reply(0) }},
		"trailers":          {answer: call("hi", "sum", "1")},
		"silence":           {false, func(h2Request) {}, result.Timeout, "no complete reply"},
		"a reset":           {false, func(r h2Request) { r.reset(x.ErrCodeInternal) }, result.Reset, "INTERNAL_ERROR"},
		"a reset, later":    {false, func(r h2Request) { r.headers(0, false, ":status", "200"); r.reset(x.ErrCodeCancel) }, result.Truncated, "CANCEL"},
		"no status":         {false, func(r h2Request) { r.headers(0, true, "a", "b") }, result.Protocol, ":status"},
		"two statuses":      {false, func(r h2Request) { r.headers(0, true, ":status", "500", ":status", "200") }, result.Protocol, "a second :status"},
		"upper case":        {false, func(r h2Request) { r.headers(0, true, ":status", "200", "Server", "x") }, result.Protocol, "upper case"},
		"HTTP/1.1's header": {false, func(r h2Request) { r.headers(0, true, ":status", "200", "transfer-encoding", "chunked") }, result.Protocol, "only HTTP/1.1"},
		"no head":           {false, func(r h2Request) { r.data(true, "hi") }, result.Protocol, "before its head"},
		"a short body": {false, func(r h2Request) {
			r.headers(0, false, ":status", "200", "content-length", "3")
			r.data(true, "hi")
		}, result.Protocol, "2 bytes of body under a content-length of 3"},

		"an error in the trailers": {true, call(message, "grpc-status", "14", "grpc-message", "no%20origin"), result.Status, `grpc-status 14 (UNAVAILABLE): "no origin"`},
		"trailers alone":           {true, func(r h2Request) { r.headers(0, true, ":status", "200", "grpc-status", "12") }, result.Status, "UNIMPLEMENTED"},
		"an HTTP error":            {true, func(r h2Request) { r.headers(0, true, ":status", "502") }, result.Status, "status 502"},
		"a web page": {true, func(r h2Request) {
			r.headers(0, false, ":status", "200", "content-type", "text/html")
			r.data(false, message)
			r.headers(0, true, "grpc-status", "0")
		}, result.Protocol, "content type"},
		"an unnamed compression": {true, call("\x01"+message[1:], "grpc-status", "0"), result.Protocol, "without a grpc-encoding"},
		"no trailers":            {true, call(message), result.Protocol, "no grpc-status"},
		"no message":             {true, call("", "grpc-status", "0"), result.Protocol, "one whole message"},
		"half a message":         {true, call(message[:6], "grpc-status", "0"), result.Protocol, "one whole message"},
		"two messages":           {true, call(message+message, "grpc-status", "0"), result.Protocol, "one whole message"},
	} {
		t.Run(name, func(t *testing.T) {
			resets := 0
			o := h2Server{
				answer: func(r h2Request) {
					map[bool]func(h2Request){true: c.answer, false: call(message, "grpc-status", "0")}[r.id == 21](r)
				},
				onFrame: func(_ *h2Link, frame x.Frame) {
					if frame.Header().Type == x.FrameRSTStream {
						resets++
					}
				},
			}.simulate(t, map[bool]protocol.Protocol{false: http2.Protocol, true: http2.GRPC}[c.grpc])
			if c.class == "" {
				wantCounts(t, o.total.Counts, 100, nil)
				return
			}
			wantCounts(t, o.total.Counts, 99, classes{c.class: 1})
			if got := o.Messages[string(c.class)]; !strings.Contains(got, c.message) || o.sims[0].dials != 1 || c.class == result.Timeout && resets != 1 {
				t.Errorf("%d connections, %d streams cancelled, and the message %q", o.sims[0].dials, resets, got)
			}
		})
	}
}

func TestAGoAwayNamesWhyAConnectionWasLost(t *testing.T) {
	o := h2Server{answer: func(r h2Request) {
		if r.nth > 1 {
			r.reply(0)
			return
		}
		r.write(0, func(f *x.Framer) error { return f.WriteGoAway(r.id, x.ErrCodeEnhanceYourCalm, nil) })
		r.sim.end(r.sim.clock, r.link, io.EOF)
	}}.simulate(t, http2.Protocol)
	wantCounts(t, o.total.Counts, 99, classes{result.Reset: 1})
	if !strings.Contains(o.Messages["reset"], "ENHANCE_YOUR_CALM") {
		t.Errorf("messages: %v", o.Messages)
	}
}

func TestAServerThatAllowsNoStreamIsNamedAndSoonGivenUp(t *testing.T) {
	server := h2Server{settings: []x.Setting{{ID: x.SettingMaxConcurrentStreams}}}
	o := server.simulate(t, http2.Protocol, func(c *Config) { c.Schedule = result.Schedule{Closed: true, Requests: 5000} })
	wantCounts(t, o.total.Counts, 0, classes{result.Connect: 5000})
	if !strings.Contains(o.Messages["connect"], "to allow a stream") || o.Elapsed > 4*time.Second {
		t.Errorf("after %v: %v", o.Elapsed, o.Messages)
	}
}
