package judge_test

import (
	"slices"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// speaking makes a turn one of a protocol with 32 streams, of which the target allowed some.
func speaking(name string, allowed int, more ...edit) edit {
	return func(turn *store.Turn) {
		turn.Profile.Protocol, turn.Profile.Streams = name, 32
		turn.Stages[0].Sessions = []result.Session{{Protocol: name, Streams: allowed, UploadWindow: 1 << 20}}
		for _, change := range more {
			change(turn)
		}
	}
}

func resuming(resumed int64) edit {
	return func(turn *store.Turn) {
		shaking(result.Handshake{Version: "TLS 1.3", Resumed: true})(turn)
		turn.Profile.TLSResumption, turn.Stages[0].Windows[9].Connects, turn.Stages[0].Windows[9].Resumed = true, 1000, resumed
	}
}

// spreading gives a WebSocket's connections to the origins in so many equal parts each.
func spreading(connections int, parts ...int64) edit {
	return func(turn *store.Turn) {
		turn.Profile.Protocol, turn.Profile.Connections = "websocket", connections
		for i, part := range parts {
			turn.Evidence.Origins[i].Requests = part * 150_000 / int64(connections)
		}
	}
}

// failingCalls ends a tenth of the calls from some window on with a grpc-status.
func failingCalls(status, from int) edit {
	return speaking("grpc", 100, func(turn *store.Turn) {
		for i := from; i < rampWindows; i++ {
			w := &turn.Stages[0].Windows[i]
			n := w.OK / 10
			w.OK, w.Failed, w.GRPCStatuses = w.OK-n, map[result.Class]int64{result.Status: n}, map[int]int64{status: n}
		}
	})
}

func TestChecksUnderOtherProtocols(t *testing.T) {
	for _, c := range []struct {
		check    spec.Check
		want     analysis.Outcome
		evidence string
		edit     edit
	}{
		{"protocol", analysis.Passed, "HTTP/2 (up to 100 streams, an upload window of 1.0 MiB), HTTP/1.1 to the origins", speaking("http2", 100)},
		{"protocol", analysis.Passed, "gRPC (an upload window", speaking("grpc", 0)},
		{"protocol", analysis.Broken, "32 streams on a connection, but the target allowed only 8", speaking("http3", 8)},
		{"protocol", analysis.Broken, "asks for HTTP/2, but the target spoke only HTTP/1.1", speaking("http2", 0, noReplies, func(turn *store.Turn) {
			turn.Stages[0].Sessions = []result.Session{{Protocol: "http1"}}
		})},
		{"protocol", analysis.Broken, "HTTP/2 to the origins, but 7 requests", func(turn *store.Turn) {
			turn.Profile.UpstreamProtocol, turn.Evidence.Origins[0].OtherProtocol = "http2", 7
		}},
		{"protocol", analysis.Passed, "990 of 1,000 new connections resumed", resuming(990)},
		{"protocol", analysis.Broken, "500 of 1,000 new connections had one", resuming(500)},
		{"protocol", analysis.NotChecked, "no connection was opened", func(turn *store.Turn) {
			resuming(0)(turn)
			turn.Stages[0].Windows[9].Connects = 0
		}},
		{"protocol", analysis.NotChecked, "0 of 1,000 new connections resumed, and failures", func(turn *store.Turn) {
			resuming(0)(turn)
			turn.Stages[0].Windows[9].Failed = map[result.Class]int64{result.Timeout: 950}
		}},
		{"reuse", analysis.Passed, "10,075 connections", speaking("http2", 100, origin(func(o *store.OriginCounts) { o.Connections = 10_000 }))},
		{"reuse", analysis.Broken, "10,075 connections", origin(func(o *store.OriginCounts) { o.Connections = 10_000 })},
		{"origin_share", analysis.Passed, "45,000 / 45,000 / 30,000", spreading(10, 3, 3, 2, 2)},
		{"origin_share", analysis.Broken, "150,000 / 0", spreading(10, 10, 0, 0, 0)},
		{"origin_share", analysis.NotChecked, "too few connections", spreading(4, 4, 0, 0, 0)},
		{"socket", analysis.Passed, "its UDP port", speaking("http3", 100)},
		{"errors", analysis.Broken, "grpc-status 14 (UNAVAILABLE)", failingCalls(14, 0)},
		// Past the knee, overload explains one status and not the other.
		{"errors", analysis.Passed, "0 of", failingCalls(14, 120)},
		{"errors", analysis.Broken, "were refused", failingCalls(16, 120)},
	} {
		turn := honestTurn("a", 10000)
		c.edit(&turn)
		r := resultOf(turn)
		if i := slices.IndexFunc(r.Checks, func(got analysis.CheckResult) bool { return got.Check == c.check }); i < 0 || r.Checks[i].Outcome != c.want {
			t.Errorf("%s is not %s with %q: %v, %v", c.check, c.want, c.evidence, r.Checks, r.Reasons)
		} else {
			wantText(t, r.Checks[i].Evidence, c.evidence)
		}
	}
}

func TestBottlenecksUnderOtherProtocols(t *testing.T) {
	// Each request takes 320 ms at any load, so 10,000 a second keep 3,200 in flight.
	slowOrigins := func(turn *store.Turn) {
		for i := range turn.Stages[0].Windows {
			w := &turn.Stages[0].Windows[i]
			w.Service = repeated(320*time.Millisecond, w.OK)
		}
	}
	for _, c := range []struct {
		want     analysis.Bottleneck
		evidence string
		edit     edit
	}{
		{analysis.AtConnections, "more than 100 connections of 32 streams", speaking("http2", 100, slowOrigins)},
		{analysis.AtUnknown, "could not tell", speaking("http2", 100, slowOrigins, func(turn *store.Turn) { turn.Profile.Streams = 100 })},
		{analysis.AtConnections, "of 100 streams", speaking("http2", 100, slowOrigins, func(turn *store.Turn) {
			turn.Profile.Streams, turn.Profile.RequestsPerConnection = 100, 50
			for i := 100; i < rampWindows; i++ {
				turn.Stages[0].Windows[i].Waited = turn.Stages[0].Windows[i].Sent
			}
		})},
		{analysis.AtUnknown, "dropped 9,000 datagrams", speaking("http3", 100, func(turn *store.Turn) { turn.Evidence.Sockets[1].Dropped = 9000 })},
		{analysis.AtUnknown, "waiting for a handshake, which took 9", func(turn *store.Turn) {
			turn.Profile.RequestsPerConnection = 1
			for i := range turn.Stages[0].Windows {
				w := &turn.Stages[0].Windows[i]
				w.Connects, w.Connect = w.OK, repeated(9*time.Millisecond, w.OK)
			}
		}},
	} {
		wantBottleneck(t, c.edit, c.want, c.evidence)
	}
}

func TestDatagramsThatTheGeneratorLostAreACaveat(t *testing.T) {
	turn := honestTurn("a", 10000)
	speaking("http3", 100)(&turn)
	turn.Evidence.Sockets[0].Dropped, turn.Evidence.Sockets[1].Dropped = 2, 9
	r := resultOf(turn)
	wantReasons(t, "reasons", r.Reasons, "target_udp_drops: 7 datagrams")
	if r.Status != analysis.OK {
		t.Errorf("it is %s", r.Status)
	}
	turn.Stages[0].Dropped = 5000
	r = resultOf(turn)
	wantReasons(t, "reasons", r.Reasons, "udp_drops: 5,000 datagrams", "target_udp_drops: 7")
	if r.Status != analysis.Degraded {
		t.Errorf("it is %s", r.Status)
	}
}
