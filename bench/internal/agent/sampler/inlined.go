//go:build linux

package sampler

import (
	"debug/dwarf"
	"debug/elf"
	"slices"
	"strings"
)

// inlinedCalls names the functions that were inlined at each of the sorted addresses, outermost first.
func inlinedCalls(binary *elf.File, addresses []uint64) map[uint64][]string {
	if len(addresses) == 0 {
		return nil
	}
	data, err := readDWARF(binary)
	if err != nil {
		return nil
	}
	calls := map[uint64][]string{}
	var inSampledFunction bool
	for reader := data.Reader(); ; {
		entry, err := reader.Next()
		if entry == nil || err != nil {
			return calls
		}
		switch entry.Tag {
		case dwarf.TagCompileUnit:
			if len(covered(data, entry, addresses)) == 0 {
				reader.SkipChildren()
			}
		case dwarf.TagSubprogram:
			hits := covered(data, entry, addresses)
			for _, address := range hits {
				delete(calls, address) // several units may describe one C++ function
			}
			// One without code may be declared inside the function that is being read.
			if entry.Val(dwarf.AttrLowpc) != nil || entry.Val(dwarf.AttrRanges) != nil {
				inSampledFunction = len(hits) > 0
			}
		case dwarf.TagInlinedSubroutine:
			if !inSampledFunction {
				continue
			}
			for _, address := range covered(data, entry, addresses) {
				if name := functionName(data, entry); name != "" {
					calls[address] = append(calls[address], name)
				}
			}
		}
	}
}

// readDWARF leaves out the lines and the variables' locations, which elf.File.DWARF would unpack too.
func readDWARF(binary *elf.File) (*dwarf.Data, error) {
	section := func(name string) []byte { return sectionData(binary, ".debug_"+name) }
	data, err := dwarf.New(section("abbrev"), nil, nil, section("info"), nil, nil, section("ranges"), section("str"))
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"addr", "line_str", "rnglists", "str_offsets"} {
		if err := data.AddSection(".debug_"+name, section(name)); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// covered picks the sorted addresses that are in an entry's code.
func covered(data *dwarf.Data, entry *dwarf.Entry, addresses []uint64) []uint64 {
	ranges, _ := data.Ranges(entry) // what cannot be read covers nothing
	var hits []uint64
	for _, r := range ranges {
		from, _ := slices.BinarySearch(addresses, r[0])
		to, _ := slices.BinarySearch(addresses, r[1])
		// Code that the linker discarded is left at zero.
		if r[0] != 0 && from < to {
			hits = append(hits, addresses[from:to]...)
		}
	}
	return hits
}

// functionName follows a call to its function's declaration. It prefers the mangled name, which has the namespace.
func functionName(data *dwarf.Data, entry *dwarf.Entry) string {
	const mostHops = 8 // a malformed file may go in circles
	var plain string
	reader := data.Reader()
	for range mostHops {
		if mangled, ok := entry.Val(dwarf.AttrLinkageName).(string); ok {
			return mangled
		}
		if name, ok := entry.Val(dwarf.AttrName).(string); ok {
			plain = name
		}
		next, ok := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		if !ok {
			next, ok = entry.Val(dwarf.AttrSpecification).(dwarf.Offset)
		}
		if !ok {
			break
		}
		reader.Seek(next)
		if entry, _ = reader.Next(); entry == nil {
			break
		}
	}
	// Template arguments can hold the path of a source file.
	if at := strings.IndexByte(plain, '<'); at > 0 && strings.HasSuffix(plain, ">") && !strings.HasPrefix(plain, "operator<") {
		return plain[:at]
	}
	return plain
}
