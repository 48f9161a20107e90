// Package progress works out where a load stands, and shows it to the user. It imports only result.
package progress

import (
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Recent is how many of the latest windows Of looks at.
const Recent = int(time.Second / result.WindowLength)

// Of returns the rates, p99 and time left of a load of the given length, from its latest windows.
func Of(windows []result.Window, length time.Duration) result.Progress {
	// The partial window holds the whole drain, so it is no evidence of a rate.
	if n := len(windows); n > 0 && windows[n-1].Partial {
		windows, length = windows[:n-1], 0
	}
	if len(windows) == 0 {
		return result.Progress{Left: length}
	}
	windows = windows[max(len(windows)-Recent, 0):]
	sum, seconds := result.Merge(windows...), float64(len(windows))*result.WindowLength.Seconds()
	p99, _ := sum.Latency.Quantile(0.99)
	return result.Progress{
		Offered: float64(sum.Scheduled) / seconds, Achieved: float64(sum.OK) / seconds, P99: p99,
		Left: max(length-time.Duration(sum.Index+len(windows))*result.WindowLength, 0),
	}
}
