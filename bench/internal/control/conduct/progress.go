package conduct

import (
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Progress tells where a turn stands, and remembers its phase for messages.
type Progress struct {
	Show  func(result.Progress)
	Phase result.Phase
}

// Tell shows p.
func (t *Progress) Tell(p result.Progress) {
	t.Phase = p.Phase
	t.Show(p)
}

// recent is how many of the latest windows show a load's progress.
const recent = int(time.Second / result.WindowLength)

// progressOf returns the rates, p99 and time left of a load of the given length, from its latest windows.
func progressOf(windows []result.Window, length time.Duration) result.Progress {
	// The partial window holds the whole drain, so it is no evidence of a rate.
	if n := len(windows); n > 0 && windows[n-1].Partial {
		windows, length = windows[:n-1], 0
	}
	if len(windows) == 0 {
		return result.Progress{Left: length}
	}
	windows = windows[max(len(windows)-recent, 0):]
	sum, seconds := result.Merge(windows...), float64(len(windows))*result.WindowLength.Seconds()
	p99, _ := sum.Latency.Quantile(0.99)
	return result.Progress{
		Offered: float64(sum.Scheduled) / seconds, Achieved: float64(sum.OK) / seconds, P99: p99,
		Left: max(length-time.Duration(sum.Index+len(windows))*result.WindowLength, 0),
	}
}
