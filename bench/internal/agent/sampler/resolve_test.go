//go:build linux

package sampler

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

func TestNamesGoFunctions(t *testing.T) {
	testparts.Root(t)
	const stripped = "spin:main.work[...] spin:main.main spin:runtime.main spin:runtime.goexit "
	for name, c := range map[string]struct{ flags, want string }{
		"with DWARF":              {"", "spin:main.small " + stripped},
		"with symbols":            {"-w", stripped},
		"stripped":                {"-s -w", stripped},
		"stripped, linked by gcc": {"-s -w -linkmode=external", stripped},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("CC", testparts.Program(t, "gcc"))
			t.Setenv("CGO_ENABLED", "1")
			path := filepath.Join(t.TempDir(), "spin")
			run(t, "go", "build", "-buildvcs=false", "-ldflags", c.flags, "-o", path, "./testdata/spin")
			sampleProgram(t, path).want(t, c.want, 0.5)
		})
	}
}

func TestNamesCFunctions(t *testing.T) {
	for name, c := range map[string]struct{ flags, mode, want string }{
		"inlined":          {"-g", "work", "spin:small spin:work "},
		"DWARF 4, not PIE": {"-gdwarf-4 -no-pie", "work", "spin:small spin:work "},
		"mangled":          {"-g0", "mangled", "spin:proxy::Parser::feed "},
		"vdso":             {"-g0", "vdso", "[vdso]:"},
		"JIT":              {"-g0", "jit", "[anonymous]:[anonymous] "},
	} {
		t.Run(name, func(t *testing.T) {
			sampleProgram(t, compile(t, "spin", strings.Fields(c.flags)...), c.mode).want(t, c.want, 0.2)
		})
	}
}

func TestStrippedCodeGoesByItsFile(t *testing.T) {
	library := filepath.Join(t.TempDir(), "libspin.so.1")
	run(t, "gcc", "-O1", "-fno-toplevel-reorder", "-shared", "-fPIC", "-s", "-o", library, "testdata/library.c")
	got := sampleProgram(t, compile(t, "spin", "-s", "-DLIBRARY", library), "library")
	for _, function := range []string{"libspin.so.1:exported ", "libspin.so.1:[libspin.so.1] ", "spin:[spin] "} {
		got.want(t, function, 0.2)
	}
	if got.share("spin:[spin] spin:[spin]") > 0 {
		t.Errorf("frames without names repeat: %v", got.stacks)
	}
	got.wantGap(t, store.NoSymbols, "libspin.so.1 (", " spin (", "-dbgsym")
}

// strip moves a program's tables to a file beside it.
func strip(t *testing.T, program string) (debugFile string) {
	t.Helper()
	debugFile = program + ".debug"
	run(t, "objcopy", "--only-keep-debug", "--compress-debug-sections", program, debugFile)
	run(t, "objcopy", "--strip-all", "--add-gnu-debuglink", debugFile, program)
	return debugFile
}

func TestUsesOnlyADebugFileThatMatches(t *testing.T) {
	for _, id := range []string{"-Wl,--build-id=sha1", "-Wl,--build-id=none"} {
		program := compile(t, "spin", "-g", id)
		debugFile := strip(t, program)
		sampleProgram(t, program, "work").want(t, "spin:small spin:work ", 0.5)

		check(t, os.Rename(strip(t, compile(t, "spin", "-g", "-O2", id)), debugFile))
		check(t, os.Mkdir(filepath.Join(filepath.Dir(program), ".debug"), 0o755))
		check(t, unix.Mkfifo(filepath.Join(filepath.Dir(program), ".debug", "spin.debug"), 0o644))
		sampleProgram(t, program, "work").want(t, "spin:[spin] ", 0.5)
	}
}

func TestReadsFilesInAContainer(t *testing.T) {
	program := compile(t, "spin", "-g", "-Wl,--build-id=0xabcdef0123456789")
	debugFile := strip(t, program)
	decoy := compile(t, "spin", "-O0", "-Dwork=decoy")
	// Only the container has the program at the decoy's path, and a debug file under its ID.
	cmd := exec.Command("sh", "-ec", `"$0" --bind "$1" "$3"; "$0" -t tmpfs none /mnt; mkdir -p /mnt/top/debug/.build-id/ab
		cp "$2" /mnt/top/debug/.build-id/ab/cdef0123456789.debug; "$0" -t overlay -o lowerdir=/mnt/top:/usr/lib none /usr/lib; exec "$3" work`,
		testparts.Program(t, "mount"), program, debugFile, decoy)
	cmd.SysProcAttr = &unix.SysProcAttr{Cloneflags: unix.CLONE_NEWPID, Unshareflags: unix.CLONE_NEWNS}
	cmd.Stderr = os.Stderr
	running := launch(t, cmd)
	running.pid = cmd.Process.Pid // it calls itself 1
	running.sample(t).want(t, "spin:small spin:work ", 0.5)
}

func TestReadsAProgramThatWasReplaced(t *testing.T) {
	program := compile(t, "spin")
	running := launch(t, exec.Command(program, "work"))
	check(t, os.Rename(compile(t, "spin", "-O0", "-Dwork=decoy"), program))
	running.sample(t).want(t, "spin:work ", 0.5)
}

func TestSurvivesMalformedFiles(t *testing.T) {
	whole := read(t, compile(t, "spin", "-g"))
	program := &file{name: "spin", path: "/spin"}
	var frames []frame
	for offset := 0; offset < len(whole); offset += 16 {
		frames = append(frames, frame{program, uint64(offset)})
	}
	rapid.Check(t, func(t *rapid.T) {
		damaged := slices.Clone(whole)
		for range 30 {
			// From the end, where the tables are.
			damaged[len(damaged)-1-rapid.IntRange(0, len(damaged)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		}
		names{}.addELF(program, bytes.NewReader(damaged), frames)
		var found tables
		found.read(bytes.NewReader(damaged))
		for _, f := range frames {
			found.rule(f.offset)
		}
	})
}

func TestPlainNames(t *testing.T) {
	for symbol, want := range map[string]string{
		"parse.constprop.0.isra.0":                          "parse",
		"parse.part.12.cold":                                "parse",
		"memcpy@@GLIBC_2.14":                                "memcpy",
		"_ZN5proxy4PoolIiE3getEv.cold":                      "proxy::Pool::get",
		"_ZZN5proxy3runEiENKUlvE_clEv":                      "proxy::run()::{lambda()#1}::operator()",
		"_RNvNtCs1234_5proxy4http5parse":                    "proxy::http::parse",
		"_RINvNtCs1234_5proxy4http5parsehEB4_":              "proxy::http::parse",
		"_ZN5proxy4http5parse17h0123456789abcdefE.llvm.123": "proxy::http::parse",
	} {
		if got := plainName(symbol); got != want {
			t.Errorf("%s: got %s, want %s", symbol, got, want)
		}
	}
	for symbol, want := range map[string]string{
		"runtime.goexit.abi0":                "runtime.goexit",
		"main.cold":                          "main.cold",
		"main.(*Pool[go.shape.[]uint8]).Get": "main.(*Pool[...]).Get",
	} {
		if got := plainGoName(symbol); got != want {
			t.Errorf("%s: got %s, want %s", symbol, got, want)
		}
	}
}

func TestSaysWhenTheKernelHidesItsNames(t *testing.T) {
	stacks := newStacks()
	stacks.add([]frame{{kernel, 1}})
	got := sampled{Capture: Capture{Gaps: findGaps(stacks, names{}, false, 0)}}
	got.wantGap(t, store.NoSymbols, "kernel.kptr_restrict")
	if len(got.Gaps) != 1 {
		t.Errorf("got %v", got.Gaps)
	}
}
