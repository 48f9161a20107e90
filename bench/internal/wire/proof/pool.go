package proof

import "hash/crc32"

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
