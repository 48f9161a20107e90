//go:build linux

package sampler

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"
)

// A builder makes a profile of names alone. Addresses would reveal the kernel's layout, and paths the host's.
type builder struct {
	profile   *profile.Profile
	names     names
	mappings  map[string]*profile.Mapping
	functions map[string]*profile.Function
	locations map[string]*profile.Location // by file and functions
	located   map[frame]*profile.Location
}

func encode(stacks *stacks, names names, started time.Time, duration time.Duration) ([]byte, error) {
	cpu := &profile.ValueType{Type: "cpu", Unit: "nanoseconds"}
	b := builder{
		profile: &profile.Profile{
			SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}, cpu},
			PeriodType: cpu, Period: int64(period), TimeNanos: started.UnixNano(), DurationNanos: int64(duration),
		},
		names:    names,
		mappings: map[string]*profile.Mapping{}, functions: map[string]*profile.Function{},
		locations: map[string]*profile.Location{}, located: map[frame]*profile.Location{},
	}
	if main := mainProgram(stacks); main != nil {
		b.mapping(main)
	}
	for stack, count := range stacks.all() {
		b.add(stack, count)
	}
	var file bytes.Buffer
	// Compacting merges the stacks that differ only in their addresses.
	if err := b.profile.Compact().Write(&file); err != nil {
		return nil, fmt.Errorf("encode the profile: %w", err)
	}
	return file.Bytes(), nil
}

// mainProgram is the one that was seen most. The first process may be a mere wrapper.
func mainProgram(stacks *stacks) *file {
	seen := map[*file]int64{}
	for stack, count := range stacks.all() {
		if at := slices.IndexFunc(stack, func(f frame) bool { return f.file.isProgram() }); at >= 0 {
			seen[stack[at].file] += count
		}
	}
	if len(seen) == 0 {
		return nil
	}
	return slices.MaxFunc(slices.Collect(maps.Keys(seen)), func(a, b *file) int { return cmp.Compare(seen[a], seen[b]) })
}

func (b *builder) add(stack []frame, count int64) {
	sample := &profile.Sample{Value: []int64{count, count * int64(period)}}
	var last *profile.Location
	for _, f := range stack {
		if b.located[f] == nil {
			b.located[f] = b.location(f)
		}
		if b.located[f] != last || b.names[f] != nil {
			last = b.located[f]
			sample.Location = append(sample.Location, last)
		}
	}
	b.profile.Sample = append(b.profile.Sample, sample)
}

func (b *builder) location(f frame) *profile.Location {
	functions := b.names[f]
	if functions == nil {
		functions = []string{f.file.placeholder()}
	}
	key := f.file.name + "\x00" + strings.Join(functions, "\x00")
	if b.locations[key] == nil {
		location := &profile.Location{ID: uint64(len(b.locations) + 1), Mapping: b.mapping(f.file)}
		for _, name := range functions {
			location.Line = append(location.Line, profile.Line{Function: b.function(name)})
		}
		b.locations[key], b.profile.Location = location, append(b.profile.Location, location)
	}
	return b.locations[key]
}

func (b *builder) mapping(f *file) *profile.Mapping {
	if b.mappings[f.name] == nil {
		mapping := &profile.Mapping{ID: uint64(len(b.mappings) + 1), File: f.name, HasFunctions: true, HasInlineFrames: true}
		b.mappings[f.name], b.profile.Mapping = mapping, append(b.profile.Mapping, mapping)
	}
	return b.mappings[f.name]
}

// function sets no system name, since pprof would then simplify the name again.
func (b *builder) function(name string) *profile.Function {
	if b.functions[name] == nil {
		function := &profile.Function{ID: uint64(len(b.functions) + 1), Name: name}
		b.functions[name], b.profile.Function = function, append(b.profile.Function, function)
	}
	return b.functions[name]
}
