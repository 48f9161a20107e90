//go:build linux

package sampler

import (
	"bytes"
	"debug/elf"
	"debug/gosym"
	"encoding/binary"
)

// goTableHeader begins the table of functions since Go 1.20.
var goTableHeader = []byte{0xf1, 0xff, 0xff, 0xff, 0, 0}

func isGo(program *elf.File) bool { return program.Section(".go.buildinfo") != nil }

// goSymbols reads the table that Go's runtime needs, and that stripping therefore leaves.
func goSymbols(program *elf.File) []symbol {
	data, address := goTable(program)
	text, ok := goTextStart(program, address)
	if data == nil || !ok {
		return nil
	}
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

func goTable(program *elf.File) (data []byte, address uint64) {
	for _, name := range []string{".gopclntab", ".data.rel.ro.gopclntab"} {
		if data := sectionData(program, name); data != nil {
			return data, program.Section(name).Addr
		}
	}
	// A C linker merges it into this section, in a position-independent program before Go 1.26.
	const merged = ".data.rel.ro"
	data = sectionData(program, merged)
	if at := bytes.Index(data, goTableHeader); at >= 0 {
		return data[at:], program.Section(merged).Addr + uint64(at)
	}
	return nil, 0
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
