package http2

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"testing"

	x "golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"pgregory.net/rapid"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/teststream"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

func answer(protocol.Incoming) protocol.Answer {
	return protocol.Answer{Found: true, Length: 5, Body: []byte("hello"), Proof: 7}
}

var settings = appendFrameHeader(nil, 0, settingsFrame, 0, 0)

// begin returns a client with three requests in flight, and all that it has written.
func begin(t testing.TB, grpc bool) (protocol.Client, *[3]teststream.Stream, []byte) {
	c := map[bool]protocol.Protocol{false: Protocol, true: GRPC}[grpc].NewClients([]protocol.Request{{URL: "http://o/"}}, true)()
	if err := c.Feed(settings); err != nil {
		t.Fatal(err)
	}
	var streams [3]teststream.Stream
	for i := range streams {
		c.Begin(&streams[i])
	}
	return c, &streams, teststream.Drain(c)
}

// wantFrames holds what a session wrote to x/net's reader.
func wantFrames(t *testing.T, written []byte) {
	framer := x.NewFramer(nil, bytes.NewReader(written))
	framer.ReadMetaHeaders = hpack.NewDecoder(tableSize, nil)
	for {
		if _, err := framer.ReadFrame(); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			t.Fatalf("it wrote %x: %v", written, err)
		}
	}
}

// FuzzClient requires that a client never panics, writes only valid frames, and makes the same of its input wherever that is split.
func FuzzClient(f *testing.F) {
	for _, grpc := range []bool{false, true} {
		_, _, requests := begin(f, grpc)
		replies := teststream.Serve(newServer(answer), requests)
		for split := range replies {
			f.Add(replies, uint(split), grpc)
		}
		f.Add(slices.Concat(appendWord(nil, resetFrame, 3, 7), appendWord(nil, windowFrame, 1, 9), appendGoAway(nil, 1, noError), replies), uint(20), grpc)
	}
	f.Fuzz(func(t *testing.T, data []byte, split uint, grpc bool) {
		split %= uint(len(data) + 1)
		whole, want, _ := begin(t, grpc)
		inTwo, got, _ := begin(t, grpc)
		wantErr, err := whole.Feed(data), inTwo.Feed(data[:split])
		if err == nil {
			err = inTwo.Feed(data[split:])
		}
		if *got != *want || !errors.Is(err, wantErr) {
			t.Fatalf("whole: %+v, %v; split: %+v, %v", *want, wantErr, *got, err)
		}
		wantFrames(t, teststream.Drain(whole))
	})
}

// FuzzServer requires the same of an origin.
func FuzzServer(f *testing.F) {
	for _, grpc := range []bool{false, true} {
		_, _, requests := begin(f, grpc)
		for split := range requests {
			f.Add(requests[len(preface):], uint(split))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, split uint) {
		data = append([]byte(preface), data...)
		split %= uint(len(data) + 1)
		var seen [2][]protocol.Incoming
		for i, pieces := range [][][]byte{{data}, {data[:split], data[split:]}} {
			wantFrames(t, teststream.Serve(newServer(func(r protocol.Incoming) protocol.Answer {
				r.Path = append([]byte{}, r.Path...)
				seen[i] = append(seen[i], r)
				return answer(r)
			}), pieces...))
		}
		if !reflect.DeepEqual(seen[0], seen[1]) {
			t.Fatalf("whole: %+v; split: %+v", seen[0], seen[1])
		}
	})
}

// wantAsXNet decodes blocks in turn, as far as package hpack accepts them.
func wantAsXNet(t rapid.TB, blocks ...[]byte) {
	ours, theirs := decoder{scratch: new(scratch), limit: tableSize}, hpack.NewDecoder(tableSize, nil)
	for _, block := range blocks {
		got, err := ours.decode(block)
		fields, wantErr := theirs.DecodeFull(block)
		// x/net also takes integers that are padded to ten bytes.
		if wantErr != nil || err != nil && bytes.Contains(block, []byte{0x80}) {
			return
		}
		var want head
		want.reset()
		for _, f := range fields {
			want.set(fieldOf([]byte(f.Name)), []byte(f.Value))
		}
		if err != nil || fmt.Sprint(*got) != fmt.Sprint(want) {
			t.Fatalf("%x is %+v, and not %+v, %v", block, want, got, err)
		}
	}
}

func FuzzHPACK(f *testing.F) {
	fields := []protocol.Header{{Name: ":path", Value: "/a?b"}, {Name: "grpc-status", Value: "14"}, {Name: "x", Value: "y"}}
	first, later, plain := encodeHead(fields, fields)
	f.Add(first.bytes, later.bytes)
	f.Add(plain.bytes, plain.bytes)
	f.Fuzz(func(t *testing.T, first, second []byte) { wantAsXNet(t, first, second) })
}

func TestTheTableFollowsXNetsEncoder(t *testing.T) {
	names := []string{":status", ":path", "content-length", "grpc-message", proofField, "date", "x-other"}
	values := rapid.OneOf(rapid.SampledFrom([]string{"200", "", "00000000000000ff"}), rapid.StringMatching("[0-9a-f]{1,16}"), rapid.StringMatching("[ -~]{300}"))
	rapid.Check(t, func(t *rapid.T) {
		var out bytes.Buffer
		var blocks [][]byte
		encoder := hpack.NewEncoder(&out)
		for range 40 {
			if rapid.IntRange(0, 15).Draw(t, "resize") == 15 {
				encoder.SetMaxDynamicTableSize(rapid.SampledFrom([]uint32{0, 200, tableSize}).Draw(t, "size"))
			}
			for _, name := range rapid.SliceOfN(rapid.SampledFrom(names), 1, 5).Draw(t, "names") {
				_ = encoder.WriteField(hpack.HeaderField{Name: name, Value: values.Draw(t, "value")})
			}
			blocks = append(blocks, bytes.Clone(out.Bytes()))
			out.Reset()
		}
		wantAsXNet(t, blocks...)
	})
}

func TestAConnectionEndsWhenItsStreamIDsDo(t *testing.T) {
	c := Protocol.NewClients([]protocol.Request{{URL: "http://o/"}}, false)().(*client)
	c.nextID, c.idsLeft, c.mix[0].later.bytes = c.nextID+2*(c.idsLeft-2), 2, c.mix[0].first.bytes
	var streams [2]teststream.Stream
	err := c.Feed(settings)
	for i := 0; c.Free() > 0; i++ {
		c.Begin(&streams[i])
	}
	err = errors.Join(err, c.Feed(teststream.Serve(newServer(answer), teststream.Drain(c))))
	if err != nil || streams[1].Content != "hello" || streams[1].Failure != "" || !errors.Is(c.Err(), protocol.ErrSpent) || c.nextID != maxStreamID+2 {
		t.Errorf("%v, %v; the next ID is %d, and the streams are %+v", err, c.Err(), c.nextID, streams)
	}
}
