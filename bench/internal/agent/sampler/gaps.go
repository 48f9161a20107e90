//go:build linux

package sampler

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// The shares above which a lack is worth a gap.
const (
	notableLost       = 0.01
	notableUnnamed    = 0.05
	notableCallerless = 0.2
)

// lacks counts samples by what their innermost frame in user space lacks.
type lacks struct {
	unnamed      map[string]int64 // by the file's name
	kernelHidden bool
}

func findLacks(stacks *stacks, names names) lacks {
	l := lacks{unnamed: map[string]int64{}}
	var inKernel, namedKernel bool
	for stack, count := range stacks.all() {
		if stack[0].file == kernel {
			inKernel, namedKernel = true, namedKernel || slices.ContainsFunc(stack, func(f frame) bool { return f.file == kernel && names[f] != nil })
		}
		at := slices.IndexFunc(stack, func(f frame) bool { return f.file != kernel })
		if at < 0 {
			continue
		}
		// No package has more names for the vdso, whose own name says enough.
		if f := stack[at]; names[f] == nil && f.file != vdso {
			l.unnamed[f.file.name] += count
		}
	}
	l.kernelHidden = inKernel && !namedKernel
	return l
}

func findGaps(stacks *stacks, names names, userOnly bool, stackSize int) []store.Gap {
	var gaps []store.Gap
	add := func(code, message string) { gaps = append(gaps, store.Gap{Code: code, Message: message}) }
	l := findLacks(stacks, names)
	if userOnly {
		add(store.NoKernel, "time in the kernel was not sampled, because this host allows that only to root; "+
			"run bench as root, or set the sysctl kernel.perf_event_paranoid=1")
	}
	if reasons := l.missingNames(stacks.total); len(reasons) > 0 {
		add(store.NoSymbols, strings.Join(reasons, "; "))
	}
	if reasons := missingCallers(stacks, stackSize); len(reasons) > 0 {
		add(store.NoCallers, strings.Join(reasons, "; "))
	}
	if lost := share(stacks.lost, stacks.lost+stacks.total); lost > notableLost {
		add(store.LostSamples, "the kernel dropped "+percent(lost)+" of the samples, because bench read them too late or their rate was limited; "+
			"leave bench a core that the target does not use, and keep the sysctl kernel.perf_event_max_sample_rate well above 2000")
	}
	return gaps
}

func missingCallers(stacks *stacks, stackSize int) []string {
	if cut := share(stacks.shortened, stacks.total); cut > notableLost {
		return []string{percent(cut) + " of the samples have no callers, because there were too many different stacks to keep; sample for a shorter time"}
	}
	var inUser int64
	for _, count := range stacks.ended {
		inUser += count
	}
	var reasons []string
	report := func(count int64, reason string) {
		if cut := share(count, inUser); cut > notableCallerless {
			reasons = append(reasons, percent(cut)+" of the stacks "+reason)
		}
	}
	const framePointers = "build C and C++ with -fno-omit-frame-pointer, and Rust with -C force-frame-pointers=yes"
	report(stacks.ended[noFramePointer], "do not show who called the program's function, because its code has no frame pointers; "+framePointers)
	report(stacks.ended[noRule], "end early, in code that has no unwind table that bench can follow: "+
		"assembly, code compiled at run time, or a build that turned the tables off (-fno-asynchronous-unwind-tables)")

	tooDeep := fmt.Sprintf("lack their outer callers, because bench copies only %d bytes of a stack, and no frame pointers lead further", stackSize)
	if stackSize < largestStack {
		tooDeep += "; it copies more if it may lock more memory for each core, so run bench as root, raise ulimit -l, or give the target fewer cores"
	} else if stacks.ended[beyondCopy] > stacks.ended[beyondCopyInGo] {
		tooDeep += "; " + framePointers + ", and their libraries too"
	}
	report(stacks.ended[beyondCopy]+stacks.ended[beyondCopyInGo], tooDeep)
	return reasons
}

func (l lacks) missingNames(total int64) []string {
	var reasons, files []string
	for _, name := range slices.Sorted(maps.Keys(l.unnamed)) {
		switch part := share(l.unnamed[name], total); {
		case part <= notableUnnamed:
		case name == anonymous.name:
			reasons = append(reasons, percent(part)+" of the samples are in code that was compiled at run time, which has no names; turn off the JIT compiler to see more")
		case name == unknown.name:
			reasons = append(reasons, percent(part)+" of the samples are in memory that bench could not trace to a file; run bench as root")
		default:
			files = append(files, fmt.Sprintf("%s (%s of the samples)", name, percent(part)))
		}
	}
	if len(files) > 0 {
		reasons = append(reasons, "functions have no names in "+strings.Join(files, " and ")+
			", because no symbols were found for them; install the debug symbols (on Debian, the -dbgsym package), or do not strip the build")
	}
	if l.kernelHidden {
		reasons = append(reasons, "the kernel's functions have no names, because this host hides their addresses; set the sysctl kernel.kptr_restrict=0")
	}
	return reasons
}

func share(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
