package conduct

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/generator"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func TestOutlast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		longer, cancelLonger := outlast(ctx, time.Second)
		defer cancelLonger()
		<-longer.Done()
		if took := time.Since(start); took != time.Minute+time.Second {
			t.Errorf("it ended after %v", took)
		}
	})
}

func TestWindowsOutOfOrderAreAFault(t *testing.T) {
	for name, second := range map[string][2]result.Window{
		"a gap":             {{Index: 1}, {Index: 3}},
		"a repeat":          {{Index: 1}, {Index: 1}},
		"after the partial": {{Index: 1, Partial: true}, {Index: 2}},
	} {
		f := newShares(1)
		if err := f.receive(0, generator.Status{Windows: []result.Window{{}}}); err != nil {
			t.Fatal(err)
		}
		if f.receive(0, generator.Status{Windows: second[:]}) == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestProgressOf(t *testing.T) {
	var windows []result.Window
	for i := range 30 {
		var r result.Recorder
		r.Record(time.Duration(30-i) * time.Microsecond)
		windows = append(windows, result.Window{Index: i, Counts: result.Counts{Scheduled: int64(i), OK: 10}, Latency: r.Take()})
	}
	windows = append(windows, result.Window{Index: 30, Partial: true, Counts: result.Counts{OK: 9999}})
	for n, want := range map[int]result.Progress{
		0:  {Left: 5 * time.Second},
		2:  {Offered: 5, Achieved: 100, P99: 30 * time.Microsecond, Left: 4800 * time.Millisecond},
		30: {Offered: 245, Achieved: 100, P99: 10 * time.Microsecond, Left: 2 * time.Second},
		31: {Offered: 245, Achieved: 100, P99: 10 * time.Microsecond},
	} {
		if got := progressOf(windows[:n], 5*time.Second); got != want {
			t.Errorf("after %d windows: %+v, want %+v", n, got, want)
		}
	}
}
