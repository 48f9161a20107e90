package page

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// listFailures names failed requests: those with a wrong status by its code, and the others by class.
func listFailures(byClass map[result.Class]int64, statuses map[int]int64) string {
	var parts []string
	add := func(n int64, what string) { parts = append(parts, humanize.Comma(n)+" × "+what) }
	for _, code := range mostFrequentFirst(statuses) {
		meaning := http.StatusText(code)
		if code/100 == 3 && code != http.StatusNotModified {
			meaning = "redirect"
		}
		add(statuses[code], textfmt.JoinNonEmpty(" ", strconv.Itoa(code), meaning))
	}
	for _, class := range result.Classes() {
		if byClass[class] > 0 && (class != result.Status || len(statuses) == 0) {
			add(byClass[class], words(class))
		}
	}
	return strings.Join(parts, ", ")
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
