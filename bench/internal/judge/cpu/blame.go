package cpu

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// nearlyAll of a change makes a caller or a callee as good a name for it.
const nearlyAll = 0.9

var (
	// standard matches the names of Go's, C++'s and Rust's own libraries. A Go path is a standard one if it does not begin with a host.
	standard = regexp.MustCompile(`^(?:[a-z\d]+(?:/[\w/.]+)?\.|<?(?:std|core|alloc|__gnu_cxx)::)`)
	// qualifier matches a Go package or an outermost namespace, and nothing of a name in C.
	qualifier = regexp.MustCompile(`^(?:[^:(\[]*/)?[^.:]+(?:\.|::)`)
)

// isOwn reports whether a function may be the work of the target's authors.
func isOwn(f function) bool {
	name := f.Value().Name
	return f.Value().Layer == analysis.InProgram && (strings.HasPrefix(name, "main.") || !standard.MatchString(name))
}

func areNeighbours(a, b function) bool {
	return a.Value().Layer == b.Value().Layer && packageOf(a) == packageOf(b)
}

// packageOf takes a Rust trait's method, as in <a::T as b::U>::f, for code of its type's crate.
func packageOf(f function) string {
	return qualifier.FindString(strings.TrimPrefix(f.Value().Name, "<"))
}

// describe names the change in a subject after the function that its author would look for, and returns whose samples it is of.
// A chain of calls that all carry the same change ties, and is named after the innermost function of the package in which it begins.
func (l ledger) describe(s subject, whole ledger) (analysis.Move, subject) {
	isAlike := func(f function, share float64) bool {
		own, other := l.of[s], l.of[subject{f, false}]
		return share >= nearlyAll && other.score() >= nearlyAll*own.score() && nearlyAll*math.Abs(other.change()) <= math.Abs(own.change())
	}
	visited := []function{s.function}
	follow := func(step int, wanted func(function) bool) {
		for !s.self || step < 0 {
			next, share := l.mostOf(s, beside(s.function, step))
			if share == 0 || slices.Contains(visited, next) || !isAlike(next, share) || !wanted(next) {
				return
			}
			s, visited = subject{next, false}, append(visited, next)
		}
	}
	follow(-1, func(function) bool { return true })
	outermost := s
	visited = []function{s.function}
	follow(1, func(callee function) bool { return !isOwn(s.function) || areNeighbours(s.function, callee) })
	if !isOwn(s.function) {
		s = outermost
	}

	move := analysis.Move{Function: s.Value(), Base: nanos(l.of[s].base), Target: nanos(l.of[s].target), SelfOnly: s.self}
	named := s.function
	// A new function that wraps old work, as middleware does, is known only by the library that it calls.
	if caller, share := l.mostOf(s, beside(named, -1)); share >= nearlyAll && !isOwn(named) && isOwn(caller) && whole.of[subject{caller, false}].base == 0 && move.Change() > 0 {
		named, move.Function, move.SelfOnly, move.Base, move.Target = caller, caller.Value(), false, 0, nanos(move.Change())
	}
	if caller, share := l.mostOf(s, beside(named, -1)); share > 0.5 {
		move.Caller = caller.Value().Name
	}
	if leaf, share := l.mostOf(s, func(st stack) (function, bool) { return st.leaf(), true }); share > 0.5 && leaf != named {
		move.Callee = leaf.Value().Name
	} else if callee, share := l.mostOf(s, beside(named, 1)); share > 0.5 && callee != named {
		move.Callee = callee.Value().Name
	}
	return move, s
}

// beside picks the frame that lies a step inwards, or outwards, from a function's outermost one.
func beside(f function, step int) func(stack) (function, bool) {
	return func(s stack) (function, bool) {
		if at := slices.Index(s.frames, f); at >= 0 && at+step >= 0 && at+step < len(s.frames) {
			return s.frames[at+step], true
		}
		return function{}, false
	}
}

// mostOf divides a subject's change by the function that pick takes from each stack, and returns the one with the largest share.
func (l ledger) mostOf(of subject, pick func(stack) (function, bool)) (most function, share float64) {
	shares := map[function]float64{}
	for _, s := range l.samples {
		if f, found := pick(s.stack); found && of.covers(s.stack) {
			shares[f] += s.change() / l.of[of].change()
		}
	}
	for f, own := range shares {
		if own > share || own == share && own > 0 && byName(f.Value(), most.Value()) < 0 {
			most, share = f, own
		}
	}
	return most, math.Min(share, 1)
}
