//go:build linux

package sampler

import (
	"bytes"
	"debug/elf"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

const nearlyAll = 0.9

func (s sampled) wantAllCallers(t *testing.T, callers string) {
	t.Helper()
	s.want(t, callers, nearlyAll)
	if gap := s.gap(store.NoCallers); gap != "" {
		t.Errorf("got the gap %q", gap)
	}
}

func TestUnwindsGo(t *testing.T) {
	testparts.Root(t)
	path := filepath.Join(t.TempDir(), "go")
	run(t, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./testdata/added")
	const outer = "go:main.main go:runtime.main go:runtime.goexit "
	sampleProgram(t, path, "sha512", "shallow").wantAllCallers(t, "go:main.added go:main.nest "+outer)
	sampleProgram(t, path, "frameless", "deep").wantAllCallers(t, "go:main.frameless go:main.added "+strings.Repeat("go:main.nest ", 41)+outer)
	// It is mostly in the vdso, for which the runtime switches stacks.
	sampleProgram(t, path, "clock", "shallow").wantAllCallers(t, outer)

	cut := sampleProgram(t, path, "sha512", "deep")
	cut.want(t, "go:main.added go:main.nest ", nearlyAll)
	if gap := cut.gap(store.NoCallers); strings.Contains(gap, "-fno-omit-frame-pointer") {
		t.Errorf("Go got the advice %q", gap)
	}
}

func compileAdded(t *testing.T, flags ...string) string {
	t.Helper()
	testparts.Root(t)
	dir := t.TempDir()
	library, program := filepath.Join(dir, "libspin.so"), filepath.Join(dir, "c")
	flags = append([]string{"-O2", "-fomit-frame-pointer", "-fno-builtin"}, flags...)
	if slices.Contains(flags, "-static") {
		library = "testdata/library.c"
	} else {
		run(t, "gcc", append(flags, "-shared", "-fPIC", "-s", "-o", library, "testdata/library.c")...)
	}
	run(t, "gcc", append(flags, "-o", program, "testdata/added.c", library)...)
	return program
}

func TestUnwindsCWithoutFramePointers(t *testing.T) {
	const callers = "c:added c:nest c:main "
	program := compileAdded(t)
	for _, mode := range []string{"library", "libc", "kernel", "vdso", "assembly", "scratch"} {
		t.Run(mode, func(t *testing.T) { sampleProgram(t, program, mode, "shallow").wantAllCallers(t, callers) })
	}
	sampleProgram(t, compileAdded(t, "-static"), "libc", "shallow").wantAllCallers(t, callers)
}

func TestSaysWhenCallersAreMissing(t *testing.T) {
	cut := sampleProgram(t, compileAdded(t), "library", "deep")
	cut.want(t, "c:added c:nest ", nearlyAll)
	cut.wantGap(t, store.NoCallers, "outer callers")
	for stack := range cut.stacks {
		if strings.Contains(stack, "c:added ") && !strings.HasSuffix(stack, "c:nest ") {
			t.Errorf("a stack that was cut ends in garbage: %s", stack)
		}
	}
	advised := compileAdded(t, "-fno-omit-frame-pointer")
	sampleProgram(t, advised, "library", "deep").wantAllCallers(t, "c:added "+strings.Repeat("c:nest ", 41)+"c:main ")

	bare := compileAdded(t, "-fno-asynchronous-unwind-tables")
	sampleProgram(t, bare, "library", "shallow").wantGap(t, store.NoCallers, "-fno-asynchronous-unwind-tables")
}

// Nothing recovers from a panic here, unlike in tables.read.
func TestSurvivesMalformedUnwindTables(t *testing.T) {
	program, err := elf.Open(compileAdded(t))
	check(t, err)
	defer program.Close()
	intact, address := sectionData(program, ".eh_frame"), program.Section(".eh_frame").Addr
	noise := rapid.SliceOfN(rapid.Byte(), 0, 200)
	rapid.Check(t, func(t *rapid.T) {
		damaged := slices.Clone(intact)
		for range 8 {
			damaged[rapid.IntRange(0, len(damaged)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		}
		index := newEHFrame(damaged, address)
		inGo := goFrames{table: bytes.NewReader(noise.Draw(t, "table")), index: noise.Draw(t, "index")}
		found := []rule{inGo.rule(rapid.Uint64().Draw(t, "address")), {expression: noise.Draw(t, "expression")}}
		for _, f := range index {
			found = append(found, index.rule(f.start), index.rule(f.end-1))
		}
		stack := noise.Draw(t, "stack")
		for _, r := range found {
			u := userState{stack: stack}
			if cfa, ok := u.cfa(r); ok {
				u.leave(r, cfa)
			}
		}
	})
}
