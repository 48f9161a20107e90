package http3

import (
	"cmp"
	"slices"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/teststream"
)

func read(pieces ...[]byte) (s teststream.Stream) {
	var r reply
	var err error
	for _, piece := range pieces {
		if err == nil {
			err = r.feed(piece, &s)
		}
	}
	s.End(cmp.Or(err, r.end()))
	return s
}

func frameOf(kind uint64, payload string) []byte {
	return append(appendFrameHeader(nil, kind, int64(len(payload))), payload...)
}

// The block refers to ":status: 200" in QPACK's static table.
var ok = slices.Concat(frameOf(headersFrame, "\x00\x00\xd9"), frameOf(0x21, "an extension"), frameOf(dataFrame, "hel"), frameOf(dataFrame, "lo"))

func TestAReplyIsCompleteOnlyBetweenFrames(t *testing.T) {
	for cut := range len(ok) + 1 {
		if got := read(ok[:cut]); (got.Failure == "") != slices.Contains([]int{5, 19, 24, 28}, cut) || cut == len(ok) && got.Content != "hello" {
			t.Errorf("the first %d bytes are %+v", cut, got)
		}
	}
}

// FuzzReply requires that the reader never panics, and makes the same of a stream wherever that is split.
func FuzzReply(f *testing.F) {
	for split := range ok {
		f.Add(ok, uint(split))
	}
	f.Fuzz(func(t *testing.T, data []byte, split uint) {
		split %= uint(len(data) + 1)
		if want, got := read(data), read(data[:split], data[split:]); got != want {
			t.Fatalf("whole: %+v; split: %+v", want, got)
		}
	})
}
