package store

import (
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestALongLoadIsCondensedAndLosesNoRequest(t *testing.T) {
	reply := histogramOf(time.Millisecond)
	for windows, span := range map[int]time.Duration{3600: result.WindowLength, 3601: time.Second, 36_013: 2 * time.Second, 150_007: 8 * time.Second} {
		var c Condenser
		for i := range windows + 1 {
			c.Add(result.Window{Index: i, Partial: i == windows, Counts: result.Counts{Scheduled: 1, OK: 1}, Latency: reply})
		}
		var l result.Load
		c.Fill(&l)
		total, last := result.Merge(l.Windows...), len(l.Windows)-1
		if last > maxWindows || l.WindowSpan() != span || !l.Windows[last].Partial || total.OK != int64(windows+1) || total.Latency.Count() != total.OK {
			t.Errorf("%d windows became %d of %v, with %d replies", windows, last, l.WindowSpan(), total.OK)
		}
		for i, w := range l.Windows[:last] {
			if w.Index != i || w.Partial || w.OK != int64(span/result.WindowLength) {
				t.Fatalf("of %d windows, merged window %d is %+v", windows, i, w)
			}
		}
	}
}

func TestACondensedWindowKeepsOnlyTheErrorsThatWereDueBeforeIt(t *testing.T) {
	const lag = 15
	timeout := result.Counts{Failed: map[result.Class]int64{result.Timeout: 1}}
	var c Condenser
	for i := range 36_100 {
		c.Add(result.Window{Index: i, Counts: timeout, DueEarlier: map[int]result.Counts{i - lag: timeout}})
	}
	var l result.Load
	c.Fill(&l)
	for _, w := range l.Windows {
		if start := w.Index * l.Merged; len(w.DueEarlier) != lag || w.DueEarlier[start-1].Errors() != 1 || w.DueEarlier[start-lag].Errors() != 1 {
			t.Fatalf("window %d, which is %d stored ones, has %v", w.Index, l.Merged, w.DueEarlier)
		}
	}
}

func TestThinnedSamplesKeepTheirEndsAndThePeak(t *testing.T) {
	const n = 50_001
	var thinner SampleThinner
	for i := range n {
		s := Sample{Role: spec.TargetRole, Time: start.Add(time.Duration(i) * time.Second), Usage: Usage{CPU: time.Duration(i) * time.Second}}
		if i == 777 {
			s.Memory = 99
		}
		thinner.Add(s)
		thinner.Add(Sample{Role: spec.GeneratorRole, Time: s.Time})
	}
	kept := thinner.hosts[0].kept
	var peak int64
	for i, s := range kept {
		peak = max(peak, s.Memory)
		if s.Time != start.Add(s.CPU) || i > 0 && s.CPU <= kept[i-1].CPU {
			t.Fatalf("sample %d is %+v", i, s)
		}
	}
	if len(thinner.Samples()) > 2*(maxSamples+1) || kept[0].CPU != 0 || kept[len(kept)-1].CPU != (n-1)*time.Second || peak != 99 {
		t.Errorf("%d samples are left, up to %d, with a peak of %d", len(kept), kept[len(kept)-1].CPU, peak)
	}
}
