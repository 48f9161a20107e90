//go:build linux

package sampler

import (
	"encoding/binary"
	"io"
)

// A cursor reads a table that may be malformed. Past the end, it fails and gives zeros.
type cursor struct {
	data   []byte
	failed bool
}

func cursorAt(data []byte, offset uint64) *cursor {
	c := &cursor{data: data}
	c.bytes(offset)
	return c
}

// readAt holds as many of the bytes as can be read.
func readAt(content io.ReaderAt, offset, size uint64) *cursor {
	data := make([]byte, size)
	n, _ := content.ReadAt(data, int64(offset))
	return &cursor{data: data[:n]}
}

func (c *cursor) more() bool { return len(c.data) > 0 }

func (c *cursor) fail() { c.data, c.failed = nil, true }

func (c *cursor) bytes(n uint64) []byte {
	if n > uint64(len(c.data)) {
		c.fail()
		return nil
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

// fixed reads a little-endian number of up to 8 bytes.
func (c *cursor) fixed(size uint64) uint64 {
	var word [8]byte
	copy(word[:], c.bytes(size))
	return binary.LittleEndian.Uint64(word[:])
}

// unsigned reads LEB128, which Go calls a varint.
func (c *cursor) unsigned() uint64 {
	value, size := binary.Uvarint(c.data)
	if size <= 0 {
		c.fail()
		return 0
	}
	c.data = c.data[size:]
	return value
}

// signed reads signed LEB128.
func (c *cursor) signed() int64 {
	before := len(c.data)
	value := c.unsigned()
	unused := max(64-7*(before-len(c.data)), 0)
	return int64(value) << unused >> unused
}
