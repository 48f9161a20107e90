//go:build linux

package sampler

import (
	"bytes"
	"debug/elf"
	"io"
	"math"
)

// maxTableBytes bounds memory. Once the tables are larger, no further file is read.
const maxTableBytes = 256 << 20

type ruleKind uint8

const (
	undescribed ruleKind = iota // no table tells where the caller is
	called                      // the return address is just below the CFA
	chained                     // only the frame pointer leads on, as where Go switches stacks
	outermost                   // there is no caller
)

// elsewhere is the place of a register that cannot be recovered.
const elsewhere = math.MaxInt64

// A rule tells how to find the caller from one instruction.
type rule struct {
	kind    ruleKind
	keepsFP bool // the frame pointer points at the caller's, which the return address follows
	inGo    bool
	// The CFA (canonical frame address) is the caller's stack pointer: the expression, or else register plus offset.
	register, offset uint64
	expression       []byte
	savedFP          int64 // from the CFA; 0 if the caller's frame pointer is still in its register
}

// rules reads a file's tables when a sample first reaches the file.
type rules struct {
	byFrame map[frame]rule
	tables  map[*file]*tables
	size    int
}

func newRules() *rules { return &rules{byFrame: map[frame]rule{}, tables: map[*file]*tables{}} }

func (all *rules) find(f frame) rule {
	r, known := all.byFrame[f]
	if !known {
		r = all.tablesOf(f.file).rule(f.offset)
		all.byFrame[f] = r
	}
	return r
}

func (all *rules) tablesOf(f *file) *tables {
	if all.tables[f] == nil {
		t := &tables{}
		if f == vdso {
			t.read(bytes.NewReader(ownVDSO()))
		} else if f.content != nil && all.size < maxTableBytes {
			t.read(f.content)
		}
		all.tables[f], all.size = t, all.size+t.size
	}
	return all.tables[f]
}

// tables are what one file says of its frames.
type tables struct {
	binary   *elf.File
	ehFrame  ehFrame
	goFrames *goFrames
	size     int
}

func (t *tables) read(content io.ReaderAt) {
	defer func() { _ = recover() }() // debug/elf may panic on a malformed file
	binary, err := elf.NewFile(content)
	if err != nil {
		return
	}
	t.binary = binary
	if data := sectionData(binary, ".eh_frame"); data != nil {
		t.ehFrame, t.size = newEHFrame(data, binary.Section(".eh_frame").Addr), len(data)
	}
	if isGo(binary) {
		t.goFrames = newGoFrames(binary)
	}
	if t.goFrames != nil {
		t.size += len(t.goFrames.index)
	}
}

func (t *tables) rule(offset uint64) rule {
	if t.binary == nil {
		return rule{}
	}
	address, loaded := addressOf(t.binary, offset)
	if !loaded {
		return rule{}
	}
	r := t.ehFrame.rule(address)
	switch {
	case r.kind != undescribed:
		return r
	case t.goFrames != nil:
		return t.goFrames.rule(address)
	case isGo(t.binary):
		return rule{kind: chained, keepsFP: true, inGo: true} // a version of Go with another table
	}
	return r
}
