package page

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// failureWords has, for each class of failure, how a sentence names it and what it means.
var failureWords = map[result.Class]struct{ with, meaning string }{
	result.Status:     {"an unexpected status", "The reply was complete, but its status was not the expected one."},
	result.Mismatch:   {"a wrong reply", "The reply claimed success, but its proof, length or content was wrong."},
	result.Timeout:    {"a timeout", "No complete reply came within the timeout."},
	result.Connect:    {"no connection", "No connection could be made."},
	result.Reset:      {"a closed connection", "The connection was closed or reset before the reply began."},
	result.Refused:    {"a refused stream", "The target refused the request's stream, also when it was sent again."},
	result.Truncated:  {"a truncated reply", "The connection was closed or reset in the middle of the reply."},
	result.Write:      {"a write error", "The request could not be written whole."},
	result.Protocol:   {"a protocol error", "The reply broke the protocol, or had stray bytes."},
	result.Shed:       {"a missed deadline", "The request was never sent, because its deadline passed while it waited. This is usual once the load is past the knee."},
	result.Unfinished: {"no reply by the end", "The request was still waiting to be sent or answered when the load ended. A ramp that goes past the knee usually leaves such a backlog."},
}

var breachMeanings = map[result.Breach]string{
	result.NoProof:      "The reply had no proof that it came from an origin.",
	result.WrongProof:   "The reply had the proof of another request, as a cached reply does.",
	result.WrongLength:  "The reply was not as long as the origin's.",
	result.WrongContent: "The reply did not have the origin's bytes.",
	result.WrongEcho:    "The reply did not show that the request's body had arrived.",
	result.Compressed:   "The reply was compressed, although the request did not ask for that.",
	result.EarlySuccess: "The reply came before the whole request had been sent.",
}

// outcomes explains each class of failure and each breach that a group's counts have.
func (g group) outcomes() []fact {
	var all result.Counts
	for _, res := range g.Results {
		all.Add(res.Counts)
	}
	var l factList
	for _, class := range slices.Sorted(maps.Keys(all.Failed)) {
		l.add(words(class), textfmt.When(all.Failed[class] > 0, failureWords[class].meaning))
	}
	for _, breach := range slices.Sorted(maps.Keys(all.Breaches)) {
		l.add(words(breach), textfmt.When(all.Breaches[breach] > 0, breachMeanings[breach]))
	}
	return l.Facts
}

// listFailures says how many requests failed and how: those with a wrong status by its code, and the others by class.
func listFailures(byClass map[result.Class]int64, statuses map[int]int64) string {
	var parts []string
	add := func(n int64, with string) {
		parts = append(parts, cmp.Or(textfmt.When(parts == nil, textfmt.Plural(n, "request")+" failed"), humanize.Comma(n))+" with "+with)
	}
	for _, code := range mostFrequentFirst(statuses) {
		add(statuses[code], "status "+strconv.Itoa(code)+textfmt.When(code/100 == 3 && code != http.StatusNotModified, " (a redirect)"))
	}
	for _, class := range result.Classes() {
		if byClass[class] > 0 && (class != result.Status || len(statuses) == 0) {
			add(byClass[class], failureWords[class].with)
		}
	}
	return textfmt.Listed(parts, len(parts))
}

func mostFrequentFirst(statuses map[int]int64) []int {
	return slices.SortedFunc(maps.Keys(statuses), func(a, b int) int { return cmp.Or(cmp.Compare(statuses[b], statuses[a]), a-b) })
}

// scenarioFailures names what a scenario got instead of throughput. The generator's own backlog is not the target's answer.
func scenarioFailures(res analysis.Result) string {
	byClass := maps.Clone(res.Counts.Failed)
	delete(byClass, result.Shed)
	delete(byClass, result.Unfinished)
	return listFailures(byClass, unexpectedStatuses(res))
}

// unexpectedStatuses counts a scenario's replies that had the wrong status.
func unexpectedStatuses(res analysis.Result) map[int]int64 {
	wanted := res.Settings.Profile.Expect.Status
	if wanted == 0 && res.Settings.Scenario != nil {
		wanted = res.Settings.Scenario.Reply.Status
	}
	wrong := res.Counts.WrongStatuses(wanted)
	maps.DeleteFunc(wrong, func(_ int, n int64) bool { return n <= 0 })
	return wrong
}
