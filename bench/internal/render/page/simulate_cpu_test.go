package page

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// simulatedStacks is the frames of a small proxy. The target has gained check_header and lost old_log.
func simulatedStacks() []analysis.Frame {
	frame := func(depth int, name string, layer analysis.Layer, base, total float64) analysis.Frame {
		return analysis.Frame{Function: analysis.Function{Name: name, Layer: layer}, Depth: depth, Base: base, Total: total}
	}
	return []analysis.Frame{
		frame(0, "main", analysis.InProgram, 20, 22),
		frame(1, "old_log", analysis.InProgram, 1, 0),
		frame(1, "parse_request", analysis.InProgram, 5, 8),
		frame(2, "parse_headers", analysis.InProgram, 3, 6),
		frame(3, "check_header<std::string&>", analysis.InProgram, 0, 3),
		frame(4, "memchr", analysis.InLibrary, 0, 1),
		frame(1, "send_reply", analysis.InProgram, 13, 13),
		frame(2, "SSL_write", analysis.InLibrary, 12, 12),
		frame(3, "tcp_sendmsg", analysis.InKernel, 8, 8),
		frame(0, "parse_timer", analysis.InProgram, 2, 2),
	}
}

func simulatedUse(name string, program, libc float64) analysis.CPUUse {
	return analysis.CPUUse{
		Files: []string{"cpu/" + name + ".pprof"}, RPS: 30000, Samples: 9800,
		Total: new(program + libc + 12), Program: &program, Libraries: new(libc + 4), Kernel: new(8.0),
		ByLibrary: []analysis.LibraryCost{{Name: "libssl.so.3", Self: 4}, {Name: "libc.so.6", Self: libc}},
	}
}

func simulatedProfile(res analysis.Result) analysis.CPUProfile {
	p := analysis.CPUProfile{Target: res.Target, Profile: res.Profile, Limits: res.Limits, CPUUse: simulatedUse(res.Target, 12, 1)}
	for _, f := range simulatedStacks() {
		f.Base = 0
		if f.Total > 0 {
			p.Flame = append(p.Flame, f)
		}
	}
	for _, f := range []struct {
		frame int
		self  float64
	}{{7, 8}, {6, 4}, {2, 3}, {1, 2}, {3, 2}, {8, 2}} {
		p.Functions = append(p.Functions, analysis.FunctionCost{Function: p.Flame[f.frame].Function, Self: f.self, Total: p.Flame[f.frame].Total})
	}
	return p
}

func simulatedDiff() *analysis.CPUDiff {
	frames := simulatedStacks()
	return &analysis.CPUDiff{
		Base: simulatedUse("base", 10.5, 0.5), Target: simulatedUse("target", 12, 1), Flame: frames,
		Moved: []analysis.Move{
			{Function: frames[4].Function, Target: 3, Caller: "parse_headers", Callee: "memchr"},
			{Function: frames[1].Function, Base: 1, SelfOnly: true},
		},
	}
}

// Profiled is a run with a whole profile, one without the kernel, and one without figures.
func Profiled() analysis.Report {
	r := rankedBy()
	for _, res := range r.Results {
		r.CPUProfiles = append(r.CPUProfiles, simulatedProfile(res))
	}
	partial, none := &r.CPUProfiles[1], &r.CPUProfiles[2]
	partial.Total, partial.Kernel = new(17.0), nil
	partial.Reasons = []analysis.Reason{{Code: "no_kernel", Message: "the host does not let the kernel be sampled"}}
	none.Total, none.Reasons = nil, []analysis.Reason{{Code: "not_sampled", Message: "it exited before it was sampled"}}
	return r
}

// DiffedPairs has a pair in which functions moved, one in which none did, and one with a side that was not sampled.
func DiffedPairs() analysis.Report {
	r := PairInEachState()
	r.Pairs = r.Pairs[:3]
	for i := range r.Pairs {
		r.Pairs[i].CPU = simulatedDiff()
	}
	r.Pairs[1].CPU.Moved = nil
	r.Pairs[2].CPU = &analysis.CPUDiff{Base: r.Pairs[2].CPU.Base, Reasons: []analysis.Reason{{Code: "not_sampled", Message: "the target exited before it was sampled"}}}
	return r
}

func simulatedCommit(subject string) analysis.Commit {
	return analysis.Commit{ID: fmt.Sprintf("%x", sha256.Sum256([]byte(subject)))[:40], Subject: subject}
}

// Bisected has a search that found its commit, one that ended in a long range, and one that measured nothing.
func Bisected() analysis.Report {
	around := func(change float64) analysis.Interval {
		return analysis.Interval{Change: &change, Low: new(change - 0.014), High: new(change + 0.014)}
	}
	good, parent := simulatedCommit("Release 1.4"), simulatedCommit("Rename the timers")
	culprit, bad := simulatedCommit("Check each header for control characters"), simulatedCommit("Release 1.5")
	found := analysis.Bisection{
		Target: "mine", Profile: "c1k", Limits: "one_cpu", Good: good, Bad: bad, Outcome: analysis.Found, FirstBad: &culprit.ID, Suspects: []analysis.Commit{culprit},
		Description: "mine is 8% slower since commit " + culprit.Short() + ", and the time went to check_header",
		Loss:        around(-0.082), Confirmation: around(-0.079), Commits: 40, CPU: simulatedDiff(), MinEffect: 0.03, Seconds: 190, Settings: RampSettings(3),
		Steps: []analysis.BisectStep{
			{
				Commit: simulatedCommit("Split the parser"), Against: good.ID, Verdict: analysis.StepSkipped,
				Reason: &analysis.Reason{Code: "build_failed", Message: "its build failed: exit status 2"}, Output: "parser.c:12: unknown type\n",
			},
			{Commit: parent, Against: good.ID, Interval: around(-0.004), Rounds: 6, Verdict: analysis.StepGood},
			{Commit: culprit, Against: parent.ID, Interval: around(-0.079), Rounds: 9, Verdict: analysis.StepBad},
			{Commit: simulatedCommit("Update the manual"), Against: good.ID, Interval: analysis.Interval{Change: new(-0.06)}, Rounds: 1, Verdict: analysis.StepOpen},
			{Commit: bad, Against: good.ID, Interval: around(-0.082), Rounds: 12, Verdict: analysis.StepBad},
		},
	}
	hidden := found
	hidden.Target, hidden.Outcome, hidden.FirstBad, hidden.Suspects, hidden.CPU, hidden.Steps, hidden.Partial = "yours", analysis.Hidden, nil, nil, nil, found.Steps[:2], true
	hidden.Description, hidden.Reasons = "yours is 8% slower since one of 30 commits", []analysis.Reason{{Code: "skipped", Message: "29 of them do not build"}}
	for i := range 30 {
		hidden.Suspects = append(hidden.Suspects, simulatedCommit(fmt.Sprint("Port the parser, part ", i+1)))
	}
	r := ReportOf()
	r.Bisections = []analysis.Bisection{found, hidden, {
		Target: "theirs", Good: analysis.Commit{ID: "v1"}, Bad: analysis.Commit{ID: "v2"}, Outcome: analysis.Unmeasurable,
		Description: "theirs could not be bisected", Reasons: []analysis.Reason{{Code: "history", Message: "v1 is not an ancestor of v2"}},
	}}
	return r
}

// largestFlame has 1,500 frames, of which the first 130 are one stack. With a base, it is that of a diff.
func largestFlame(random *rand.Rand, name func() string, base float64) (frames []analysis.Frame) {
	const count, deepest = 1500, 130
	layers := []analysis.Layer{analysis.InProgram, analysis.InLibrary, analysis.InKernel}
	var grow func(depth, count int, total float64)
	grow = func(depth, count int, total float64) {
		frames = append(frames, analysis.Frame{Function: analysis.Function{Name: name(), Layer: layers[random.IntN(3)]}, Depth: depth, Total: total, Base: base * total})
		for left := count - 1; left > 0; {
			some := 1 + random.IntN((left+1)/2)
			grow(depth+1, some, total*float64(some)/float64(count))
			left -= some
		}
	}
	for depth := range deepest {
		grow(depth, 1, 5)
	}
	grow(0, count-deepest, 20)
	return frames
}

// largestProfiles has seven targets with a profile and a diff each, in which name gives every function its name.
func largestProfiles(name func() string) analysis.Report {
	random, r := rand.New(rand.NewPCG(1, 1)), manyTargets(7, 3000)
	for _, res := range r.Results {
		profile, pair := simulatedProfile(res), PairInEachState().Pairs[0]
		profile.Flame, profile.Functions, pair.CPU = largestFlame(random, name, 0), nil, simulatedDiff()
		pair.CPU.Flame, pair.CPU.Moved = largestFlame(random, name, 0.9), nil
		for _, f := range profile.Flame[:50] {
			profile.Functions = append(profile.Functions, analysis.FunctionCost{Function: f.Function})
			pair.CPU.Moved = append(pair.CPU.Moved, analysis.Move{Function: f.Function, Target: 1, Caller: name(), Callee: name()})
		}
		r.CPUProfiles, r.Pairs = append(r.CPUProfiles, profile), append(r.Pairs, pair)
	}
	return r
}

// awkwardCPU has awkward text in every string that profiles, diffs and bisections add.
func awkwardCPU() analysis.Report {
	r, long := Profiled(), awkward+strings.Repeat("W", 200)
	r.Pairs, r.Bisections = DiffedPairs().Pairs[:1], Bisected().Bisections
	function, reasons := analysis.Function{Name: long, Layer: analysis.InProgram}, []analysis.Reason{{Code: awkward, Message: long}}
	r.Results[0].Target += awkward
	p := &r.CPUProfiles[0]
	p.Target, p.Files, p.ByLibrary[0].Name, p.Functions[0].Function, p.Flame[0].Function, p.Reasons = r.Results[0].Target, []string{long}, long, function, function, reasons
	diff := &analysis.CPUDiff{Base: p.CPUUse, Target: p.CPUUse, Flame: p.Flame, Reasons: reasons, Moved: []analysis.Move{{Function: function, Caller: long, Callee: long}}}
	r.Pairs[0].CPU = diff
	for i := range r.Bisections {
		b, commit := &r.Bisections[i], analysis.Commit{ID: "<img\x1b", Subject: long}
		b.Target, b.Description, b.Good, b.Bad, b.Suspects, b.Reasons, b.CPU = awkward, long, commit, commit, []analysis.Commit{commit}, reasons, diff
		b.Steps = []analysis.BisectStep{{Commit: commit, Against: awkward, Verdict: analysis.StepSkipped, Reason: &reasons[0], Output: long}, {Commit: commit}}
	}
	return r
}
