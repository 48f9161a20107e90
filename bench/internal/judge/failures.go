package judge

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// overloadErrors counts the failures that an honest server shows when it has too much to do.
func overloadErrors(c result.Counts) int64 {
	n := c.Failed[result.Timeout] + c.Failed[result.Reset] + c.Failed[result.Connect] + c.Failed[result.Truncated] + c.Failed[result.Write]
	var serverErrors int64
	for status, count := range c.Statuses {
		if status/100 == 5 {
			serverErrors += count
		}
	}
	return n + min(serverErrors, c.Failed[result.Status])
}

// refusals counts the replies that blame the request: redirects and 4xx.
func (m measured) refusals(c result.Counts) (refused result.Counts, n int64) {
	refused.Statuses = maps.Clone(c.Statuses)
	maps.DeleteFunc(refused.Statuses, func(status int, _ int64) bool {
		return status < 300 || status >= 500 || status == m.Profile.Expect.Status
	})
	for _, count := range refused.Statuses {
		n += count
	}
	return refused, n
}

// unexplained counts the replies of the ramp that no overload explains, even past the knee.
// A proxy may shed load with 408 or 429. An application's rate limiter makes a knee of its own.
func (m measured) unexplained() (refused result.Counts, n int64) {
	all := sum(m.main.Windows)
	if m.Scenario == nil {
		delete(all.Statuses, http.StatusRequestTimeout)
		delete(all.Statuses, http.StatusTooManyRequests)
	}
	return m.refusals(all)
}

// statusHint says what a status that was not expected usually means.
func statusHint(status int) string {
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

// describeErrors lists failures by class and status, with a sample message or a hint.
func (m measured) describeErrors(c result.Counts) string {
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(c.Statuses)) {
		if expected := m.Profile.Expect.Status; status != expected && (expected != 0 || status/100 != 2) {
			parts = append(parts, withNote(fmt.Sprintf("%s with status %d", number(c.Statuses[status]), status), statusHint(status)))
		}
	}
	for _, class := range result.Classes() {
		if n := c.Failed[class]; n > 0 && class != result.Status {
			parts = append(parts, withNote(fmt.Sprintf("%s %s", number(n), class), m.message(string(class))))
		}
	}
	return cmp.Or(strings.Join(parts, "; "), "none was sent")
}

// message returns the sample that the generator kept for a class or a breach.
func (m measured) message(key string) string {
	return cmp.Or(collect(m.loads(), func(l result.Load) string { return l.Messages[key] })...)
}
