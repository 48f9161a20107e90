package websocket

import (
	"bytes"
	"slices"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/teststream"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// begin returns both ends of a connection, and the message that is in flight on it.
func begin(t testing.TB) (protocol.Client, protocol.Server, *teststream.Stream, []byte) {
	c, s := newClients([]protocol.Request{{URL: "http://o/"}}, true)(), newServer(func(protocol.Incoming) protocol.Answer { return protocol.Answer{Proof: 7} })
	if err := c.Feed(teststream.Serve(s, teststream.Drain(c))); err != nil || c.Free() != 1 {
		t.Fatal("no upgrade: ", err)
	}
	stream := new(teststream.Stream)
	c.Begin(stream)
	return c, s, stream, teststream.Drain(c)
}

// FuzzFrames requires that neither side panics, and that each makes the same of its input wherever that is split.
func FuzzFrames(f *testing.F) {
	_, s, _, message := begin(f)
	for _, data := range [][]byte{message, slices.Concat(appendFrame(nil, pingFrame, []byte("p")), teststream.Serve(s, message), appendFrame(nil, closeFrame, normalClosure))} {
		for split := range data {
			f.Add(data, uint(split))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, split uint) {
		split %= uint(len(data) + 1)
		whole, wholeServer, want, _ := begin(t)
		inTwo, server, got, _ := begin(t)
		wantErr, err := whole.Feed(data), inTwo.Feed(data[:split])
		if err == nil {
			err = inTwo.Feed(data[split:])
		}
		if *got != *want || (err == nil) != (wantErr == nil) {
			t.Fatalf("whole: %+v, %v; split: %+v, %v", *want, wantErr, *got, err)
		}
		if want, got := teststream.Serve(wholeServer, data), teststream.Serve(server, data[:split], data[split:]); !bytes.Equal(got, want) {
			t.Fatalf("whole: %x; split: %x", want, got)
		}
	})
}
