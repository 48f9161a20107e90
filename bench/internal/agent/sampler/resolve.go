//go:build linux

package sampler

import (
	"bytes"
	"debug/elf"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/prometheus/procfs"
)

// names holds the functions at each frame: those that were inlined first, then the one that
// holds them. A frame without a symbol is absent.
type names map[frame][]string

// resolve reads one file at a time, so that only one file's tables are in memory.
func resolve(frames []frame) names {
	byFile := map[*file][]frame{}
	for _, f := range frames {
		byFile[f.file] = append(byFile[f.file], f)
	}
	found := names{}
	for file, frames := range byFile {
		switch {
		case file == kernel:
			found.addKernel(frames)
		case file == vdso:
			found.addELF(vdso, bytes.NewReader(ownVDSO()), frames)
		case file.content != nil:
			found.addELF(file, file.content, frames)
		}
	}
	return found
}

func (n names) addKernel(frames []frame) {
	table := kernelSymbols()
	for _, f := range frames {
		if name, ok := table.find(f.offset); ok {
			n[f] = []string{plainName(name)}
		}
	}
}

// ownVDSO reads the agent's own copy, since the kernel gives every process the same. It is nil if that fails.
func ownVDSO() []byte {
	self, err := procfs.Self()
	if err != nil {
		return nil
	}
	memory, err := os.Open("/proc/self/mem")
	if err != nil {
		return nil
	}
	defer memory.Close()
	listed, _ := self.ProcMaps()
	for _, m := range listed {
		if m.Pathname == vdso.name {
			image, _ := io.ReadAll(io.NewSectionReader(memory, int64(m.StartAddr), int64(m.EndAddr-m.StartAddr)))
			return image
		}
	}
	return nil
}

func (n names) addELF(file *file, content io.ReaderAt, frames []frame) {
	// The debug packages may panic on a malformed file. The names found by then are kept.
	defer func() { _ = recover() }()
	binary, err := elf.NewFile(content)
	if err != nil {
		return
	}
	described := binary // the file with the fullest tables
	if separate, content := findDebugFile(file, binary); separate != nil {
		defer content.Close()
		described = separate
	}
	tidy, table := plainName, elfSymbols(binary, described)
	if isGo(binary) {
		tidy = plainGoName
		if described.Section(".symtab") == nil {
			table = newSymbols(append(table, goSymbols(binary)...))
		}
	}

	named := map[uint64]frame{}
	for _, f := range frames {
		address, loaded := addressOf(binary, f.offset)
		if name, ok := table.find(address); ok && loaded {
			n[f], named[address] = []string{tidy(name)}, f
		}
	}
	for address, calls := range inlinedCalls(described, slices.Sorted(maps.Keys(named))) {
		for _, name := range calls {
			n[named[address]] = slices.Insert(n[named[address]], 0, tidy(name))
		}
	}
}

// addressOf turns an offset in the file into the address that its tables use, wherever it was loaded.
func addressOf(binary *elf.File, offset uint64) (uint64, bool) {
	for _, segment := range binary.Progs {
		if segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_X != 0 && offset >= segment.Off && offset-segment.Off < segment.Filesz {
			return offset - segment.Off + segment.Vaddr, true
		}
	}
	return 0, false
}

const largestSection = 1 << 30

// sectionData is nil for a section that is absent, unreadable or too large to hold in memory.
func sectionData(binary *elf.File, name string) []byte {
	section := binary.Section(name)
	if section == nil || section.Size > largestSection {
		return nil
	}
	data, err := section.Data()
	if err != nil {
		return nil
	}
	return data
}
