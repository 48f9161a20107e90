package delay

import (
	"math"
	"testing"
	"time"
)

func TestADistributionHasItsPercentiles(t *testing.T) {
	const ms = time.Millisecond
	for d, want := range map[Distribution][3]time.Duration{
		{}:                               {},
		{Median: 20 * ms}:                {20 * ms, 20 * ms, 20 * ms},
		{Median: 20 * ms, P99: 120 * ms}: {20 * ms, 120 * ms, 240 * ms},
	} {
		for i, share := range []float64{0.5, 0.99, 0.9999} {
			got := d.Table().Of(Nonce(uint64(share*(1<<stepBits)), math.MaxUint64))
			if (got - want[i]).Abs() > want[i]/200 {
				t.Errorf("%+v waits %v at %v, want %v", d, got, share, want[i])
			}
		}
	}
}
