package agent

import (
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestSidesGetHalfOfTheCPUOverPeriodsThatDiffer(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct {
		cpus                     float64
		period, plain, staggered time.Duration
	}{
		{1, 100 * ms, 100 * ms, 104 * ms},
		{1, time.Second, time.Second, 960 * ms},
		{0.04, 25 * ms, 50 * ms, 52 * ms},
	} {
		for staggered, want := range map[bool]time.Duration{false: c.plain, true: c.staggered} {
			a := Assignment{Mode: store.Together, Staggered: staggered, Limits: spec.Limits{CPUs: c.cpus, CPUPeriod: c.period}}
			if got := a.enforced(); got.CPUs != c.cpus/2 || got.CPUPeriod != want {
				t.Errorf("%v CPUs per %v became %v per %v, want a period of %v", c.cpus, c.period, got.CPUs, got.CPUPeriod, want)
			}
		}
	}
}
