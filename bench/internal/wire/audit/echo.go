package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"hash/crc32"
	"slices"
	"strconv"
)

// maxEchoReply is how far into a reply the echo is looked for.
const maxEchoReply = 64 << 10

// newEcho returns what works out the echo of a request body, or nil if none is expected.
func newEcho(expect Expect) hash.Hash {
	switch expect.Echo {
	case "crc32":
		return crc32.NewIEEE()
	case "sha256":
		return sha256.New()
	case "tail":
		return &tail{size: expect.TailBytes}
	}
	return nil
}

// holdsEcho reports whether reply holds the echo as raw bytes, in hex of either case or, for a CRC, in decimal.
func holdsEcho(reply []byte, echo hash.Hash, scratch *[]byte) bool {
	text := echo.Sum((*scratch)[:0])
	size := len(text)
	text = hex.AppendEncode(text, text)
	*scratch = text
	if bytes.Contains(reply, text[:size]) || bytes.Contains(reply, text[size:]) {
		return true
	}
	for i, digit := range text[size:] {
		if digit >= 'a' {
			text[size+i] -= 'a' - 'A'
		}
	}
	if bytes.Contains(reply, text[size:]) {
		return true
	}
	crc, isCRC := echo.(hash.Hash32)
	return isCRC && bytes.Contains(reply, strconv.AppendUint(text[:0], uint64(crc.Sum32()), 10))
}

// tail is a hash.Hash whose sum is the last bytes written.
type tail struct {
	size int
	kept []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p[max(len(p)-t.size, 0):]...)
	t.kept = slices.Delete(t.kept, 0, max(len(t.kept)-t.size, 0))
	return len(p), nil
}

func (t *tail) Sum(b []byte) []byte { return append(b, t.kept...) }
func (t *tail) Reset()              { t.kept = t.kept[:0] }
func (t *tail) Size() int           { return t.size }
func (t *tail) BlockSize() int      { return 1 }
