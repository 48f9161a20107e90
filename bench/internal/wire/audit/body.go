package audit

import (
	"crypto/rand"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

const (
	// blockSize is long because every write can wake the peer, which costs more than the copy.
	blockSize = 1 << 20
	// variants is the number of requests after which a generated body can repeat.
	variants = 1 << 20
)

// body is the body of every request, as a series of blocks.
type body struct {
	data   []byte
	length int64
	// generated says that data is random, and that each request takes different blocks from it.
	generated bool
	// pool gives the digests of a generated body, and fixed is that of any other.
	pool  *proof.Pool
	fixed proof.Digest
}

func newBody(r protocol.Request) body {
	b := body{data: r.Body, length: r.BodyLength(), generated: r.BodySize > 0}
	if b.generated {
		b.data = make([]byte, variants+min(blockSize, b.length))
		_, _ = rand.Read(b.data) // never fails
	}
	return b
}

// locate returns where in data a request's body goes on from offset, and how much is left of that block.
func (b *body) locate(offset int64, serial uint64) (start, length int64) {
	start = offset
	if b.generated {
		// An odd multiplier visits every start before it repeats one.
		start = int64((serial*0x9e3779b1+uint64(offset/blockSize)*0x85ebca6b)%variants) + offset%blockSize
	}
	return start, min(blockSize-offset%blockSize, b.length-offset)
}

func (b *body) from(offset int64, serial uint64) []byte {
	if offset == b.length {
		return nil
	}
	start, length := b.locate(offset, serial)
	return b.data[start:][:length]
}

func (b *body) prepareDigests() {
	if b.generated {
		b.pool = proof.NewPool(b.data, min(blockSize, b.length), b.length%blockSize)
	} else {
		b.fixed.Add(b.data)
	}
}

func (b *body) digest(serial uint64) proof.Digest {
	digest := b.fixed
	for offset := int64(0); b.generated && offset < b.length; offset += blockSize {
		start, length := b.locate(offset, serial)
		b.pool.Add(&digest, start, length)
	}
	return digest
}
