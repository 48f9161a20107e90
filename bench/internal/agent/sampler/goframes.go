//go:build linux

package sampler

import (
	"bytes"
	"debug/elf"
	"io"
	"sort"
)

// goFrames reads the sizes of frames from Go's table of functions. debug/gosym does not give them.
// The layouts are pcHeader, functab and _func in Go's runtime.
type goFrames struct {
	table             io.ReaderAt
	text              uint64
	functions, values uint64 // offsets into the table
	index             []byte // for each function, its entry and the offset of its _func
}

// newGoFrames returns nil if the table cannot be read.
func newGoFrames(program *elf.File) *goFrames {
	const mostFunctions = 1 << 22
	table, address := goTable(program)
	text, ok := goTextStart(program, address)
	if table == nil || !ok {
		return nil
	}
	header := readAt(table, 0, 72).data
	field := func(at uint64) uint64 { return cursorAt(header, at).fixed(8) }
	count, values, functions := field(8), field(56), field(64)
	if !bytes.HasPrefix(header, goTableHeader) || count > mostFunctions {
		return nil
	}
	return &goFrames{table, text, functions, values, readAt(table, functions, 8*count).data}
}

func (g *goFrames) rule(address uint64) rule {
	const (
		sizesField, flagsField = 16, 41
		topFrame, writesSP     = 1, 2
	)
	word := func(at int) uint64 { return cursorAt(g.index, uint64(at)).fixed(4) }
	after := sort.Search(len(g.index)/8, func(i int) bool { return g.text+word(8*i) > address })
	if after == 0 {
		return rule{}
	}
	entry, function := word(8*after-8), readAt(g.table, g.functions+word(8*after-4), flagsField+1).data
	flags := cursorAt(function, flagsField).fixed(1)
	size, ok := g.value(cursorAt(function, sizesField).fixed(4), address-g.text-entry)
	switch {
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
	const longestList = 4 << 10 // enough for hundreds of return statements
	c := readAt(g.table, g.values+list, longestList)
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
