package verdict

import (
	"net/http"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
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
func (m Measured) refusals(c result.Counts) (refused result.Counts, n int64) {
	refused.Statuses = map[int]int64{}
	for status, count := range c.Statuses {
		if status >= 300 && status < 500 && status != m.Facts.Status {
			refused.Statuses[status] = count
			n += count
		}
	}
	return refused, n
}

// unexplained counts the replies of the ramp that no overload explains, even past the knee.
// A proxy may shed load with 408 or 429. An application's rate limiter makes a knee of its own.
func (m Measured) unexplained() (refused result.Counts, n int64) {
	all := capacity.Sum(m.main.Windows)
	if m.Workload == workload.Profile {
		delete(all.Statuses, http.StatusRequestTimeout)
		delete(all.Statuses, http.StatusTooManyRequests)
	}
	return m.refusals(all)
}
