package check

import (
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Proof is the check that a success was real. It counts even for a turn that did not finish.
var Proof = declare(Check{
	Name: "proof", Title: "proof", Order: 10,
	Rule:         "Every successful reply came from an origin, with the right proof, length and content.",
	Advice:       "Forward every request to an origin, so that the target answers none with a page or a redirect of its own. Pass the Bench-Nonce and Bench-Proof headers and both bodies along unchanged.",
	SuiteRule:    "Every successful reply has the expected body, and every run of a task leaves the expected files.",
	SuiteAdvice:  "Make the target do what the scenario asks, or correct what the scenario expects.",
	NeverRelaxed: "a wrong reply is never a result",
	Tasks:        true, StopsLoad: true,
	Test: func(f Facts) Finding {
		if f.Workload == workload.Task {
			return proofOfRuns(f)
		}
		switch seen := f.breaches(result.NoProof, result.WrongProof, result.WrongLength, result.WrongContent, result.WrongEcho); {
		case seen != "":
			return broken("%s", seen)
		case f.Total.OK == 0:
			return noSuccess
		case len(f.Origins) > 0:
			return passed("all %s successful replies carried an origin's proof for their own request", phrase.Number(f.Total.OK))
		case f.Protocol == catalog.WebSocket:
			return passed("all %s messages came back as they were sent", phrase.Number(f.Total.OK))
		case f.Echo != "":
			return passed("all %s successful replies held the %s of their request body", phrase.Number(f.Total.OK), f.Echo)
		case f.ChecksContent:
			return passed("every body that was checked was the expected one")
		case f.Workload == workload.Scenario:
			return unchecked("the scenario checks only the status")
		}
		return f.noOriginCounts()
	},
})

// proofOfRuns counts the discarded run too.
func proofOfRuns(f Facts) Finding {
	if i := slices.IndexFunc(f.Unmet, func(unmet string) bool { return unmet != "" }); i >= 0 {
		return broken("run %d of %d claimed success, but %s", i+1, len(f.Unmet), f.Unmet[i])
	}
	if !f.ChecksContent && f.External {
		return unchecked("only the status was checked, since bench cannot see the files of a server that it did not start")
	} else if !f.ChecksContent {
		return unchecked("the task checks only the status")
	}
	return passed("all %d runs passed the task's check", len(f.Unmet))
}
