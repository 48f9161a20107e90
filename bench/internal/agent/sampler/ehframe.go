//go:build linux

package sampler

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
)

// longestEntry keeps a malformed table from making every lookup slow.
const longestEntry = 64 << 10

// An ehFrame is the index of an .eh_frame section, whose layout the Linux Standard Base describes.
type ehFrame []fde

// An fde (frame description entry) holds the instructions that give the rules for one function.
type fde struct {
	start, end   uint64
	common       *cie
	instructions []byte
}

// A cie (common information entry) holds what many functions share.
type cie struct {
	codeFactor   uint64
	dataFactor   int64
	instructions []byte
}

// newEHFrame leaves out the entries that it cannot read. address is the section's.
func newEHFrame(data []byte, address uint64) ehFrame {
	var index ehFrame
	commons := map[uint64]*cie{} // by offset
	for section := (cursor{data: data}); section.more(); {
		offset := uint64(len(data) - len(section.data))
		entry := cursor{data: section.bytes(section.fixed(4))}
		if !entry.more() {
			break
		}
		if len(entry.data) > longestEntry {
			continue
		}
		if back := entry.fixed(4); back == 0 {
			commons[offset] = readCIE(&entry)
		} else if common := commons[offset+4-back]; common != nil {
			start := address + offset + 8 + uint64(int32(entry.fixed(4)))
			end := start + entry.fixed(4)
			entry.bytes(entry.unsigned()) // for exceptions
			if !entry.failed && start < end {
				index = append(index, fde{start, end, common, entry.data})
			}
		}
	}
	slices.SortFunc(index, func(a, b fde) int { return cmp.Compare(a.start, b.start) })
	return index
}

// readCIE returns nil unless the entry is of the kind that compilers emit for amd64.
func readCIE(c *cursor) *cie {
	const relative32 = 0x1b // DW_EH_PE_pcrel | DW_EH_PE_sdata4
	c.fixed(1)              // the version
	letters, rest, _ := bytes.Cut(c.data, []byte{0})
	c.data = rest
	common := &cie{codeFactor: c.unsigned(), dataFactor: c.signed()}
	returnRegister := c.unsigned()
	extra := c.bytes(c.unsigned())
	// With R as the last letter, the last byte tells how addresses are encoded. A signal's frame ends in S.
	if !bytes.HasPrefix(letters, []byte("z")) || !bytes.HasSuffix(letters, []byte("R")) ||
		!bytes.HasSuffix(extra, []byte{relative32}) || returnRegister != regPC {
		return nil
	}
	common.instructions = c.data
	return common
}

func (e ehFrame) rule(address uint64) rule {
	after := sort.Search(len(e), func(i int) bool { return e[i].start > address })
	if after == 0 || address >= e[after-1].end {
		return rule{}
	}
	return e[after-1].rule(address)
}
