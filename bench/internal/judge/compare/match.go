package compare

import (
	"cmp"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// match is how well one result stands for another of an earlier run.
type match int

const (
	unrelated  match = iota
	sameTarget       // under another profile or other limits
	sameNames        // whose settings have changed
	sameSettings
	sameInAll
)

// matchOf takes a result of the wanted target.
func matchOf(old analysis.Result, want analysis.Subject, fingerprint string) match {
	switch named, set := old.Subject() == want, old.Fingerprint == fingerprint; {
	case old.Scenario != want.Scenario:
		return unrelated
	case named && set:
		return sameInAll
	case set:
		return sameSettings
	case named:
		return sameNames
	}
	return sameTarget
}

// closest returns the index of the result that best stands for r, if that were of the given target.
// Where a report gathers runs of several machines, it prefers a like one.
func closest(r analysis.Report, target string, to analysis.Result) (index int, best match) {
	want := to.Subject()
	want.Target = target
	for i := range r.Results {
		if r.Results[i].Target != target {
			continue
		}
		l := matchOf(r.Results[i], want, to.Fingerprint)
		if l > best || l == best && l >= sameSettings && onLikeMachine(&to, &r.Results[i]) && !onLikeMachine(&to, &r.Results[index]) {
			index, best = i, l
		}
	}
	return index, best
}

// differing names what gives two results different fingerprints.
func differing(old, now analysis.Result) string {
	return cmp.Or(phrase.List(seq.Map(analysis.Differences(old.Settings, now.Settings), analysis.Difference.String)), "the request's header values or body")
}
