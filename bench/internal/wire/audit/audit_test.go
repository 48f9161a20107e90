package audit

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

func TestTextIsFoundHoweverTheBodyIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		letters := rapid.SliceOfN(rapid.ByteRange('a', 'b'), 1, 6)
		text, pieces := letters.Draw(t, "text"), rapid.SliceOfN(letters, 0, 8).Draw(t, "pieces")
		var c Check
		c.Begin(&Auditor{Rules: Rules{Reply: Reply{Contains: text}}}, 0, 0)
		for _, piece := range pieces {
			c.Body(piece)
		}
		if want := bytes.Contains(bytes.Join(pieces, nil), text); c.found != want {
			t.Fatalf("found is %v", c.found)
		}
	})
}

func TestCheckingAReplyAllocatesNothing(t *testing.T) {
	rules := Rules{Expect: Expect{Echo: "sha256"}, Reply: Reply{Contains: []byte("needle"), CRC32: new(uint32)}}
	a, err := New(rules, protocol.Request{BodySize: 100})
	if err != nil {
		t.Fatal(err)
	}
	var c Check
	piece := make([]byte, 4096)
	if n := testing.AllocsPerRun(100, func() {
		c.Begin(&a, 0, 0)
		c.Sent(len(c.Unsent()))
		c.Body(piece)
		c.Breach(protocol.Head{})
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestTheDigestIsThatOfTheBytesSent(t *testing.T) {
	for _, size := range []int64{1, blockSize, 2 * blockSize, 2*blockSize + 7} {
		b := newBody(protocol.Request{BodySize: size})
		b.prepareDigests()
		var sent proof.Digest
		for piece := b.from(0, 5); len(piece) > 0; piece = b.from(sent.Length, 5) {
			sent.Add(piece[:min(len(piece), 100_000)])
		}
		if sent != b.digest(5) || sent.Length != size {
			t.Errorf("of %d bytes, %+v was sent, and the digest is %+v", size, sent, b.digest(5))
		}
	}
}
