// Package check declares the fairness checks, each in a file of its own. spec reads their names,
// so of this module it imports only result, catalog and judge's phrase, seq and workload.
package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
)

// Check is a fairness rule. A turn that breaks one is invalid.
type Check struct {
	// Name is used in relax, in report.json, and as the reason code of an invalid result.
	Name, Title string
	// Order places it among the others.
	Order int
	// Rule says what it requires. SuiteRule, if set, says that for a scenario.
	Rule, SuiteRule string
	// Advice says what to change if it is broken. SuiteAdvice, if set, says that for a scenario.
	Advice, SuiteAdvice string
	// NeverRelaxed, if set, says why no profile may relax it.
	NeverRelaxed string
	// Every check applies to the load of a target. Tasks and External make it apply to a task, and to the server of bench load, too.
	Tasks, External bool
	// AsItShips is set for a check that is relaxed where a server is measured as it is: in a suite, or by its URL.
	AsItShips bool
	// StopsLoad is set where a breach is a false success, so that no further load is worth sending.
	StopsLoad bool
	// When, if set, says for which workloads it is listed at all.
	When func(Settings) bool
	// Test holds the facts to the rule.
	Test func(Facts) Finding
}

var all []*Check

func declare(c Check) *Check {
	all = append(all, &c)
	slices.SortFunc(all, func(a, b *Check) int { return a.Order - b.Order })
	return &c
}

// All lists the checks in order.
func All() []*Check { return all }

// Named returns a check. Of one that only a later release declares, just the name is known.
func Named(name string) *Check {
	if i := slices.IndexFunc(all, func(c *Check) bool { return c.Name == name }); i >= 0 {
		return all[i]
	}
	return &Check{Name: name, Title: name}
}

// WhyBinding says why no profile can allow the breach that has this evidence. It is empty if one can.
func (c *Check) WhyBinding(evidence string) string {
	if c == Errors && strings.Contains(evidence, noneSucceeded) {
		return "without a success there is nothing to measure"
	}
	return c.NeverRelaxed
}

// Outcome has the values of analysis.Outcome.
type Outcome string

// The outcomes.
const (
	Passed     Outcome = "passed"
	Broken     Outcome = "failed"
	Relaxed    Outcome = "relaxed"
	NotChecked Outcome = "not_checked"
)

// Finding is how a check came out, and what was read or why nothing could be.
type Finding struct {
	Outcome  Outcome
	Evidence string
	// binding marks a breach that counts even if the check is relaxed.
	binding bool
}

func passed(format string, args ...any) Finding {
	return Finding{Outcome: Passed, Evidence: fmt.Sprintf(format, args...)}
}

func broken(format string, args ...any) Finding {
	return Finding{Outcome: Broken, Evidence: fmt.Sprintf(format, args...)}
}

func unchecked(format string, args ...any) Finding {
	return Finding{Outcome: NotChecked, Evidence: fmt.Sprintf(format, args...)}
}

var (
	noSuccess  = unchecked("no request succeeded")
	notStarted = unchecked("bench started no process for this target")
	overloaded = unchecked("the target was overloaded from the first second")
)

// Apply runs the check's test where it applies, and relaxes a breach that the workload allows.
func (c *Check) Apply(f Facts) Finding {
	if f.Workload == workload.Task && !c.Tasks {
		return unchecked("this check does not apply to a task")
	}
	found := c.Test(f)
	allowed := slices.Contains(f.Relax, c.Name) || c.AsItShips && (f.External || f.Workload.In(workload.Suite))
	if found.Outcome == Broken && allowed && c.NeverRelaxed == "" && !found.binding {
		found.Outcome = Relaxed
	}
	return found
}
