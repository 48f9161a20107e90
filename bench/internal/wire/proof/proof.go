// Package proof is the arithmetic that the generator and the embedded origins
// share, under a key that the target never sees. A request's nonce decides the
// content of its reply, and the reply's proof covers the nonce, the request
// body that the origin read and the reply's length. It imports nothing of bench.
package proof

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
)

// KeySize is the length of a key in bytes.
const KeySize = 16

// offsets is the number of places in Prover.content at which a reply can begin.
const offsets = 1 << 16

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Digest sums up a request body as it goes by. The zero value is that of no body.
type Digest struct {
	CRC    uint32
	Length int64
}

// Add takes in the next piece of the body.
func (d *Digest) Add(piece []byte) {
	d.CRC = crc32.Update(d.CRC, castagnoli, piece)
	d.Length += int64(len(piece))
}

// Secret is what the key makes of a nonce. It never goes on the wire.
type Secret [2]uint64

// OneIn reports whether the request is in an unpredictable sample of one in n.
func (s Secret) OneIn(n uint64) bool { return s[1]%n == 0 }

// Prover makes and checks proofs, for one goroutine. Copy it for another.
type Prover struct {
	cipher  cipher.Block
	content []byte
	block   [aes.BlockSize]byte // here so that it does not escape to the heap per call
}

// New returns a Prover for replies of up to longest bytes.
func New(key []byte, longest int64) (*Prover, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("proof key: %w", err)
	}
	// Content is public, so its generator is seeded from ciphertext and not from the key.
	var seed [32]byte
	block.Encrypt(seed[:], []byte("content of reply"))
	p := &Prover{cipher: block, content: make([]byte, longest+offsets)}
	_, _ = rand.NewChaCha8(seed).Read(p.content) // never fails
	return p, nil
}

func (p *Prover) encrypt(low, high uint64) Secret {
	binary.LittleEndian.PutUint64(p.block[:], low)
	binary.LittleEndian.PutUint64(p.block[8:], high)
	p.cipher.Encrypt(p.block[:], p.block[:])
	return Secret{binary.LittleEndian.Uint64(p.block[:]), binary.LittleEndian.Uint64(p.block[8:])}
}

// Secret returns the secret of a nonce.
func (p *Prover) Secret(nonce uint64) Secret { return p.encrypt(nonce, 0) }

// Content returns the body of the reply to a request.
func (p *Prover) Content(s Secret, length int64) []byte {
	return p.content[s[0]%offsets:][:length]
}

// Proof returns the tag of the reply to a request: a two-block CBC-MAC, of which the secret is the first round.
func (p *Prover) Proof(s Secret, request Digest, replyLength int64) uint64 {
	return p.encrypt(s[0]^uint64(request.Length), s[1]^uint64(request.CRC)<<32^uint64(replyLength))[0]
}

// Pool gives the digest of any slice of some data without reading it, which
// would cost the generator a third as much again as sending it. A CRC is linear,
// so that of a slice follows from those of the prefixes that end at its ends.
type Pool struct {
	prefixes []uint32
	// shifts holds, for each length, x to the power of that many bits, modulo the polynomial.
	shifts map[int64]uint32
}

// NewPool prepares data for slices of the given lengths.
func NewPool(data []byte, lengths ...int64) *Pool {
	p := &Pool{prefixes: make([]uint32, len(data)+1), shifts: map[int64]uint32{}}
	for i := range data {
		p.prefixes[i+1] = crc32.Update(p.prefixes[i], castagnoli, data[i:i+1])
	}
	const one = 1 << 31 // bits are reflected
	for _, length := range lengths {
		p.shifts[length] = ^crc32.Update(^uint32(one), castagnoli, make([]byte, length))
	}
	return p
}

// Add is d.Add for the slice at start, whose length must be one of the pool's.
func (p *Pool) Add(d *Digest, start, length int64) {
	d.CRC = multiply(d.CRC^p.prefixes[start], p.shifts[length]) ^ p.prefixes[start+length]
	d.Length += length
}

// multiply multiplies two polynomials, modulo the CRC's.
func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= b & -(a >> 31)
		b = b>>1 ^ crc32.Castagnoli&-(b&1)
	}
	return product
}
