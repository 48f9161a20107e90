// Package workload names the kinds of work that figures and checks apply to. It imports nothing.
package workload

// Kind is one kind of work, or a set of kinds.
type Kind int

// The kinds.
const (
	Profile  Kind = 1 << iota // the load of a profile, or of bench load
	Scenario                  // the load of a suite's scenario
	Task                      // the timed runs of a suite's scenario

	Load  = Profile | Scenario
	Suite = Scenario | Task
	Any   = Load | Task
)

// In reports whether k is one of a set.
func (k Kind) In(set Kind) bool { return k&set != 0 }
