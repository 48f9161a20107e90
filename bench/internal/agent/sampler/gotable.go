//go:build linux

package sampler

import (
	"bytes"
	"debug/elf"
	"debug/gosym"
	"encoding/binary"
	"io"
)

// goTableHeader begins the table of functions since Go 1.20.
var goTableHeader = []byte{0xf1, 0xff, 0xff, 0xff, 0, 0}

func isGo(program *elf.File) bool { return program.Section(".go.buildinfo") != nil }

// goSymbols reads the table that Go's runtime needs, and that stripping therefore leaves.
func goSymbols(program *elf.File) []symbol {
	content, address := goTable(program)
	text, ok := goTextStart(program, address)
	if content == nil || !ok || content.Size() > largestSection {
		return nil
	}
	data := readAt(content, 0, uint64(content.Size())).data
	table, err := gosym.NewTable(nil, gosym.NewLineTable(data, text))
	if err != nil {
		return nil
	}
	all := make([]symbol, len(table.Funcs))
	for i, f := range table.Funcs {
		all[i] = symbol{f.Entry, f.End, f.Name}
	}
	return all
}

// goTable finds the table without holding it in memory: it can have tens of megabytes.
func goTable(program *elf.File) (content *io.SectionReader, address uint64) {
	// A C linker merges it into the last, in a position-independent program before Go 1.26.
	const merged = ".data.rel.ro"
	for _, name := range []string{".gopclntab", ".data.rel.ro.gopclntab", merged} {
		section := program.Section(name)
		if section == nil || section.ReaderAt == nil {
			continue
		}
		at, found := uint64(0), true
		if name == merged {
			at, found = findGoTableHeader(section)
		}
		if found {
			return io.NewSectionReader(section, int64(at), int64(section.Size-at)), section.Addr + at
		}
	}
	return nil, 0
}

func findGoTableHeader(content io.ReaderAt) (uint64, bool) {
	const chunk = 1 << 20 // the header is aligned, so it never spans two
	for start := uint64(0); start < largestSection; start += chunk {
		data := readAt(content, start, chunk).data
		if at := bytes.Index(data, goTableHeader); at >= 0 {
			return start + uint64(at), true
		} else if len(data) < chunk {
			break
		}
	}
	return 0, false
}

// goTextStart finds the address from which the table counts. With cgo, it is not the start of .text.
// The runtime's moduledata holds it, and begins with the table's address.
func goTextStart(program *elf.File, table uint64) (uint64, bool) {
	const textField = 22 * 8
	code := program.Section(".text")
	for _, name := range []string{".go.module", ".noptrdata"} {
		data := sectionData(program, name)
		at := bytes.Index(data, binary.NativeEndian.AppendUint64(nil, table))
		if code != nil && at >= 0 && at+textField+8 <= len(data) {
			text := binary.NativeEndian.Uint64(data[at+textField:])
			return text, text >= code.Addr && text < code.Addr+code.Size
		}
	}
	return 0, false
}
