//go:build linux

package sampler

import (
	"bytes"
	"debug/elf"
	"sort"
)

// goFrames reads the sizes of frames from Go's table of functions. debug/gosym does not give them.
// The layouts are pcHeader, functab and _func in Go's runtime.
type goFrames struct {
	text      uint64
	count     int
	functions []byte // count pairs of an entry and the offset of a _func, then the _funcs
	values    []byte
}

// newGoFrames returns nil if the table cannot be read.
func newGoFrames(program *elf.File) *goFrames {
	data, address := goTable(program)
	text, ok := goTextStart(program, address)
	if !ok || !bytes.HasPrefix(data, goTableHeader) {
		return nil
	}
	field := func(at uint64) uint64 { return cursorAt(data, at).fixed(8) }
	count, values, functions := field(8), cursorAt(data, field(56)).data, cursorAt(data, field(64)).data
	if count > uint64(len(functions)/8) {
		return nil
	}
	return &goFrames{text, int(count), functions, values}
}

func (g *goFrames) rule(address uint64) rule {
	const (
		sizesField, flagsField = 16, 41
		topFrame, writesSP     = 1, 2
	)
	word := func(at uint64) uint64 { return cursorAt(g.functions, at).fixed(4) }
	after := sort.Search(g.count, func(i int) bool { return g.text+word(8*uint64(i)) > address })
	if after == 0 {
		return rule{}
	}
	entry, function := word(8*uint64(after-1)), word(8*uint64(after-1)+4)
	size, ok := g.value(word(function+sizesField), address-g.text-entry)
	switch flags := cursorAt(g.functions, function+flagsField).fixed(1); {
	case !ok:
		return rule{} // C, linked in with cgo
	case flags&topFrame != 0:
		return rule{kind: outermost, inGo: true}
	case flags&writesSP != 0:
		return rule{kind: chained, keepsFP: true, inGo: true}
	case size == 0:
		return rule{kind: called, register: regSP, offset: 8, inGo: true}
	}
	// The assembler saves the frame pointer in every frame, even for code that then overwrites the register.
	return rule{kind: called, register: regSP, offset: size + 8, savedFP: -16, keepsFP: true, inGo: true}
}

// value looks up an offset into a function in a list of pairs: a change of the value, and for how many bytes it holds.
func (g *goFrames) value(list, offset uint64) (uint64, bool) {
	c := cursorAt(g.values, list)
	c.data = c.data[:min(len(c.data), longestEntry)]
	value, end := int64(-1), uint64(0)
	for list != 0 && c.more() {
		zigzag := c.unsigned()
		if zigzag == 0 {
			break
		}
		value += int64(zigzag>>1) ^ -int64(zigzag&1)
		end += c.unsigned()
		if offset < end {
			return uint64(value), value >= 0
		}
	}
	return 0, false
}
