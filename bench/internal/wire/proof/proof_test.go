package proof

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestProofCoversNonceRequestReplyAndKey(t *testing.T) {
	p, err := New([]byte("0123456789abcdef"), 100)
	other, otherErr := New([]byte("0123456789abcdeF"), 100)
	if err != nil || otherErr != nil {
		t.Fatal(err, otherErr)
	}
	var whole, pieces, altered Digest
	whole.Add([]byte("request body"))
	pieces.Add([]byte("request"))
	pieces.Add([]byte(" body"))
	altered.Add([]byte("request bodY"))
	want := p.Proof(p.Secret(1), whole, 100)
	if got := p.Proof(p.Secret(1), pieces, 100); got != want {
		t.Errorf("the same body in pieces gives %x, not %x", got, want)
	}
	for name, got := range map[string]uint64{
		"nonce":          p.Proof(p.Secret(2), whole, 100),
		"content":        p.Proof(p.Secret(1), altered, 100),
		"request length": p.Proof(p.Secret(1), Digest{whole.CRC, whole.Length + 1}, 100),
		"reply length":   p.Proof(p.Secret(1), whole, 64),
		"key":            other.Proof(other.Secret(1), whole, 100),
	} {
		if got == want {
			t.Errorf("another %s gives the same proof", name)
		}
	}
	if bytes.Equal(p.Content(p.Secret(1), 100), p.Content(p.Secret(2), 100)) {
		t.Error("two nonces get the same content")
	}
}

func TestPoolGivesTheDigestOfItsSlices(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	data := make([]byte, 5000)
	_, _ = random.Read(data)
	pool := NewPool(data, 1000, 1)
	var got, want Digest
	for i := range 200 {
		start, length := int64(random.Uint64()%4001), []int64{1000, 1}[i%2]
		pool.Add(&got, start, length)
		want.Add(data[start:][:length])
		if got != want {
			t.Fatalf("after %d slices: %+v, want %+v", i+1, got, want)
		}
	}
}
