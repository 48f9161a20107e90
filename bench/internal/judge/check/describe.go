package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// StatusHint says what a status that was not expected usually means.
func StatusHint(status int) string {
	switch status {
	case 301, 302, 303, 307, 308:
		return "a redirect, as to a login page: check the path and the credentials"
	case 401, 403, 419:
		return "access was denied: check the credentials"
	case 404:
		return "the path is not served: check the request's path and the target's routes"
	case 413:
		return "the body is over the target's size limit: raise that limit"
	case 429:
		return "a rate limiter answered: turn it off"
	}
	return ""
}

// DescribeErrors lists failures by class and status, with a sample message or a hint.
func (f Facts) DescribeErrors(c result.Counts) string {
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(c.Statuses)) {
		if status != f.Status && (f.Status != 0 || status/100 != 2) {
			parts = append(parts, phrase.WithNote(fmt.Sprintf("%s with status %d", phrase.Number(c.Statuses[status]), status), StatusHint(status)))
		}
	}
	for _, class := range result.Classes() {
		if n := c.Failed[class]; n > 0 && class != result.Status {
			parts = append(parts, phrase.WithNote(fmt.Sprintf("%s %s", phrase.Number(n), class), f.Messages[string(class)]))
		}
	}
	return cmp.Or(strings.Join(parts, "; "), "none was sent")
}

// breaches describes those of the given breaches that were seen, or returns "".
func (f Facts) breaches(kinds ...result.Breach) string {
	var parts []string
	for _, kind := range kinds {
		if n := f.Total.Breaches[kind]; n > 0 {
			parts = append(parts, phrase.WithNote(fmt.Sprintf("%s in %s of %s replies", kind, phrase.Number(n), phrase.Number(f.answered())), f.Messages[string(kind)]))
		}
	}
	return strings.Join(parts, "; ")
}
