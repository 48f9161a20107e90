//go:build linux

package sampler

import (
	"cmp"
	"debug/elf"
	"os"
	"slices"
	"sort"
	"strconv"
	"strings"
)

type symbol struct {
	start, end uint64
	name       string
}

// symbols are sorted, with one name for each address.
type symbols []symbol

func newSymbols(all []symbol) symbols {
	// Among aliases, the one that people know is the plainest: write, not __libc_write.
	underscores := func(s symbol) int { return len(s.name) - len(strings.TrimLeft(s.name, "_")) }
	slices.SortFunc(all, func(a, b symbol) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return cmp.Or(underscores(a)-underscores(b), len(a.name)-len(b.name), cmp.Compare(a.name, b.name))
	})
	return slices.CompactFunc(all, func(a, b symbol) bool { return a.start == b.start })
}

func (s symbols) find(address uint64) (string, bool) {
	after := sort.Search(len(s), func(i int) bool { return s[i].start > address })
	if after == 0 || address >= s[after-1].end {
		return "", false
	}
	return s[after-1].name, true
}

// elfSymbols reads the functions that a binary exports, and those of the file that describes it.
func elfSymbols(binary, described *elf.File) symbols {
	exported, _ := binary.DynamicSymbols() // either table may be absent
	internal, _ := described.Symbols()
	var all []symbol
	for _, s := range append(internal, exported...) {
		kind := elf.ST_TYPE(s.Info)
		if (kind == elf.STT_FUNC || kind == elf.STT_GNU_IFUNC) && s.Section != elf.SHN_UNDEF && s.Size > 0 && s.Name != "" {
			all = append(all, symbol{s.Value, s.Value + s.Size, s.Name})
		}
	}
	return newSymbols(all)
}

// kernelSymbols is empty where the kernel hides its addresses, by giving them all as zero.
func kernelSymbols() symbols {
	// The list has no sizes. This keeps unlisted code, such as BPF, from taking the name of a distant function.
	const longestFunction = 64 << 10
	text, _ := os.ReadFile("/proc/kallsyms")
	var all []symbol
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		if len(fields) < 3 || !strings.ContainsAny(fields[1], "tTwW") {
			continue
		}
		if start, err := strconv.ParseUint(fields[0], 16, 64); err == nil && start != 0 {
			all = append(all, symbol{start, start + longestFunction, fields[2]})
		}
	}
	return newSymbols(all)
}
