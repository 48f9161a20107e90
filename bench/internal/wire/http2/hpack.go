package http2

import (
	"bytes"
	"errors"
	"hash/maphash"
	"slices"

	"golang.org/x/net/http2/hpack"
)

const (
	// tableSize is HPACK's default, which browsers keep too.
	tableSize = 4096
	// entryOverhead is what HPACK counts for an entry beside its name and value.
	entryOverhead = 32
)

var seed = maphash.MakeSeed()

var errHPACK = errors.New("malformed HPACK header block")

// entry is a header in a table. Its value is kept only if bench acts on it.
type entry struct {
	field          field
	nameSize, size int
	value          []byte
}

var staticTable = func() (table []entry) {
	for index := byte(1); ; index++ {
		fields, err := hpack.NewDecoder(0, nil).DecodeFull([]byte{0x80 | index})
		if err != nil {
			return table
		}
		table = append(table, entry{field: fieldOf([]byte(fields[0].Name)), nameSize: len(fields[0].Name), value: []byte(fields[0].Value)})
	}
}()

// decoder reads HPACK. Package hpack's own makes a string of every literal, and each reply's proof is one.
type decoder struct {
	*scratch
	// ring holds the count entries of the dynamic table, from the oldest on. Its length is a power of two, and its buffers are reused.
	ring                       []entry
	oldest, count, size, limit int
}

// scratch is what the decoders of one goroutine can share.
type scratch struct {
	head head
	text bytes.Buffer
	// known remembers Huffman strings, since a server that does not index sends the same ones with every reply.
	known [128]struct{ coded, plain []byte }
}

// decode returns a head that is valid until the next call.
func (d *decoder) decode(block []byte) (_ *head, err error) {
	d.head.reset()
	for len(block) > 0 && err == nil {
		switch first := block[0]; {
		case first&0x80 != 0:
			block, err = d.readIndexed(block)
		case first&0x40 != 0:
			block, err = d.readLiteral(block, 6, true)
		case first&0x20 != 0:
			if d.limit, block, err = readInteger(block, 5); d.limit > tableSize {
				err = errHPACK
			}
			d.evictTo(d.limit)
		default:
			block, err = d.readLiteral(block, 4, false)
		}
	}
	return &d.head, err
}

func (d *decoder) readIndexed(block []byte) ([]byte, error) {
	index, rest, err := readInteger(block, 7)
	e := d.at(index)
	if err != nil || e == nil {
		return nil, errHPACK
	}
	d.head.set(e.field, e.value)
	return rest, nil
}

func (d *decoder) readLiteral(block []byte, prefixBits int, indexed bool) ([]byte, error) {
	index, rest, err := readInteger(block, prefixBits)
	var e entry
	switch named := d.at(index); {
	case err != nil || index > 0 && named == nil:
		return nil, errHPACK
	case named != nil:
		e.field, e.nameSize = named.field, named.nameSize
	default:
		var name []byte
		if name, rest, err = d.readString(rest, true); err != nil {
			return nil, err
		}
		e.field, e.nameSize = fieldOf(name), len(name)
	}
	if e.field == otherField && !indexed {
		_, rest, err = cutString(rest)
		return rest, err
	}
	if e.value, rest, err = d.readString(rest, e.field != nonceTag && e.field != proofTag); err != nil {
		return nil, err
	}
	d.head.set(e.field, e.value)
	if indexed {
		d.add(e)
	}
	return rest, nil
}

// readString returns text that is valid until the next call. One that recurs is worth remembering.
func (d *decoder) readString(block []byte, recurs bool) (text, rest []byte, err error) {
	const longestKnown = 256
	coded, rest, err := cutString(block)
	if err != nil || block[0]&0x80 == 0 || len(coded) == 0 {
		return coded, rest, err
	}
	known := &d.known[maphash.Bytes(seed, coded)%uint64(len(d.known))]
	if bytes.Equal(known.coded, coded) {
		return known.plain, rest, nil
	}
	d.text.Reset()
	if _, err := hpack.HuffmanDecode(&d.text, coded); err != nil {
		return nil, nil, errHPACK
	}
	if recurs && len(coded) <= longestKnown {
		known.coded, known.plain = append(known.coded[:0], coded...), append(known.plain[:0], d.text.Bytes()...)
	}
	return d.text.Bytes(), rest, nil
}

func cutString(block []byte) (coded, rest []byte, err error) {
	length, rest, err := readInteger(block, 7)
	if err != nil || length > len(rest) {
		return nil, nil, errHPACK
	}
	return rest[:length], rest[length:], nil
}

func readInteger(block []byte, prefixBits int) (n int, rest []byte, err error) {
	if len(block) == 0 {
		return 0, nil, errHPACK
	}
	full := 1<<prefixBits - 1
	if n = int(block[0]) & full; n < full {
		return n, block[1:], nil
	}
	// Four more bytes hold any length or index that a block can have.
	for i, next := range block[1:min(len(block), 5)] {
		n += int(next&0x7f) << (7 * i)
		if next < 0x80 {
			return n, block[i+2:], nil
		}
	}
	return 0, nil, errHPACK
}

// at returns the entry with an index, or nil.
func (d *decoder) at(index int) *entry {
	switch age := index - len(staticTable); {
	case index == 0 || age > d.count:
		return nil
	case age <= 0:
		return &staticTable[index-1]
	default:
		return &d.ring[(d.oldest+d.count-age)&(len(d.ring)-1)]
	}
}

func (d *decoder) add(e entry) {
	e.size = e.nameSize + len(e.value) + entryOverhead
	d.evictTo(d.limit - e.size)
	if e.size > d.limit {
		return
	}
	if d.count == len(d.ring) {
		d.ring, d.oldest = slices.Concat(d.ring[d.oldest:], d.ring[:d.oldest], make([]entry, max(d.count, 4))), 0
	}
	slot := &d.ring[(d.oldest+d.count)&(len(d.ring)-1)]
	if e.field == otherField {
		e.value = nil
	}
	e.value = append(slot.value[:0], e.value...)
	*slot, d.count, d.size = e, d.count+1, d.size+e.size
}

func (d *decoder) evictTo(size int) {
	for d.size > size && d.count > 0 {
		d.size -= d.ring[d.oldest].size
		d.oldest, d.count = (d.oldest+1)&(len(d.ring)-1), d.count-1
	}
}
