package chart

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

func TestScaleTicks(t *testing.T) {
	for name, c := range map[string]struct {
		scale Scale
		want  string
	}{
		"ramp":               {FittedScale(200, 60000, textfmt.Compact), "0|10k|20k|30k|40k|50k|60k"},
		"narrow ramp":        {FittedScale(50000, 52000, textfmt.Compact), "50k|50.5k|51k|51.5k|52k"},
		"one point":          {FittedScale(300, 300, textfmt.Compact), "0|50|100|150|200|250|300"},
		"all zero":           {CountScale(0, 0), "0|0.2|0.4|0.6|0.8|1"},
		"bytes":              {ByteScale(0, 45<<20), "0|10 MiB|20 MiB|30 MiB|40 MiB"},
		"decades":            {LatencyScale(130, 1.9e6), "100 µs|1 ms|10 ms|100 ms|1 s"},
		"few decades":        {LatencyScale(210, 1400), "200 µs|500 µs|1 ms|2 ms"},
		"one latency":        {LatencyScale(1000, 1000), "1 ms|2 ms"},
		"zero latency":       {LatencyScale(0, 0), "1 µs|2 µs"},
		"percentiles":        {PercentileScale(0, Nines(0.999)), "p50|p90|p99|p99.9"},
		"a long tail":        {PercentileScale(0, Nines(0.999999)), "p99|p99.99|p99.9999"},
		"a single quantile ": {PercentileScale(0, 0), "p50|p90"},
	} {
		var labels []string
		for _, tick := range c.scale.Ticks {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, "|"); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestScalesHoldTheirData(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		low := float64(rapid.Int64Range(1, 1e9).Draw(t, "low"))
		high := low + float64(rapid.Int64Range(0, 1e9).Draw(t, "span"))
		for _, s := range []Scale{FittedScale(low, high, textfmt.Compact), CountScale(low, high), ByteScale(low, high), LatencyScale(low, high)} {
			if !s.holds(low) || !s.holds(high) || s.At(s.Low) != 0 || s.At(s.High) != 1 || len(s.Ticks) < 2 {
				t.Fatalf("%+v does not fit %v to %v", s, low, high)
			}
		}
	})
}

func TestPercentilesAreNamedByTheirNines(t *testing.T) {
	for q, want := range map[float64]string{0: "p0", 0.875: "p87.5", 0.9995: "p99.95", 0.99999: "p99.999"} {
		if got := PercentileName(Nines(q)); got != want {
			t.Errorf("%g is named %s, want %s", q, got, want)
		}
	}
}

func TestARatioScaleHasZeroInTheMiddleAndTicksOnBothSides(t *testing.T) {
	for reach := 1.0; reach < 1e6; reach = 1 + (reach-0.999)*1.1 {
		s := RatioScale(reach)
		if n := len(s.Ticks); n < 3 || n > 7 || math.Abs(s.At(1)-0.5) > 1e-9 || s.Ticks[0].Value >= 1 || s.Ticks[n-1].Value <= 1 {
			t.Errorf("up to %g: %+v", reach, s)
		}
	}
}
