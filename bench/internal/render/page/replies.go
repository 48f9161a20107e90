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

// unexpectedStatuses lists the codes of a scenario's replies that did not count, the most frequent first.
func unexpectedStatuses(res analysis.Result) []int {
	if res.Counts.Failed[result.Status] == 0 {
		return nil
	}
	seen, wanted := res.Counts.Statuses, res.Settings.Profile.Expect.Status
	if wanted == 0 && res.Settings.Scenario != nil {
		wanted = res.Settings.Scenario.Reply.Status
	}
	codes := slices.DeleteFunc(slices.Sorted(maps.Keys(seen)), func(code int) bool {
		return seen[code] <= 0 || code == wanted || wanted == 0 && code/100 == 2
	})
	slices.SortStableFunc(codes, func(a, b int) int { return cmp.Compare(seen[b], seen[a]) })
	return codes
}

// statusLabel stands in for the figure that replies of this status cost a target.
func statusLabel(code int) string { return "HTTP " + strconv.Itoa(code) }

// failuresOf names what a scenario got instead of throughput.
func failuresOf(res analysis.Result) string {
	var parts []string
	add := func(n int64, what string) { parts = append(parts, humanize.Comma(n)+" × "+what) }
	for _, code := range unexpectedStatuses(res) {
		meaning := http.StatusText(code)
		if code/100 == 3 && code != http.StatusNotModified {
			meaning = "redirect"
		}
		add(res.Counts.Statuses[code], textfmt.JoinNonEmpty(" ", strconv.Itoa(code), meaning))
	}
	for _, class := range result.Classes() {
		if n := res.Counts.Failed[class]; n > 0 && !slices.Contains([]result.Class{result.Status, result.Shed, result.Unfinished}, class) {
			add(n, string(class))
		}
	}
	return strings.Join(parts, ", ")
}
