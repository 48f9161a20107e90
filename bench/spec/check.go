package spec

import "github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"

// Check names a fairness rule, such as "keep_alive". A broken rule is the reason code of an invalid result.
type Check string

// relaxableChecks lists the rules that a profile may relax.
func relaxableChecks() (names []Check) {
	for _, c := range check.All() {
		if c.NeverRelaxed == "" {
			names = append(names, Check(c.Name))
		}
	}
	return names
}

// neverRelaxed says why no profile may relax the rule, or returns "".
func (c Check) neverRelaxed() string { return check.Named(string(c)).NeverRelaxed }
