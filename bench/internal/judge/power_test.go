package judge_test

import (
	"math"
	"slices"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
)

const trials = 1000

// trial plays one comparison, in which the lost metric, if it is one, is 10% worse.
type trial func(lost analysis.Metric) []analysis.Change

// rates returns in how many trials of 100 a loss was caught in the metric that had it,
// and in how many an unchanged target raised an alarm in any metric.
func rates(t *testing.T, play trial) (caught, alarms float64) {
	t.Helper()
	played := trials
	if testing.Short() {
		played /= 10
	}
	for i := range played {
		lost := loadMetrics[i%len(loadMetrics)]
		if slices.ContainsFunc(play(lost), func(c analysis.Change) bool { return c.Metric == lost && c.Finding == analysis.Regressed }) {
			caught += 100 / float64(played)
		}
		if slices.ContainsFunc(play(""), func(c analysis.Change) bool { return c.Finding == analysis.Regressed }) {
			alarms += 100 / float64(played)
		}
	}
	t.Logf("of 100: %.1f losses caught, %.1f false alarms", caught, alarms)
	return caught, alarms
}

func wantPower(t *testing.T, play trial) {
	t.Helper()
	slack := 0.0
	if testing.Short() {
		slack = 3 // a tenth of the trials measures that much less exactly
	}
	if caught, alarms := rates(t, play); caught < 95-slack || alarms > 5+slack {
		t.Error("want at least 95 caught, and at most 5 false alarms")
	}
}

var fivePercent = analysis.Gate{MaxRegression: compare.DefaultMinEffect}

func TestPowerOfCompare(t *testing.T) {
	t.Parallel()
	n := newNoisy(1)
	wantPower(t, func(lost analysis.Metric) []analysis.Change {
		c, err := compare.Runs(night(0, n.result("a", 1, "")), night(0, n.result("a", 1, lost)), compare.DefaultMinEffect)
		if err != nil {
			t.Fatal(err)
		}
		return c.Changes
	})
}

func TestPowerToShowNoChange(t *testing.T) {
	t.Parallel()
	n := newNoisy(8)
	unchanged := func(speed float64) (share float64) {
		for range trials {
			if compared(t, night(0, n.result("a", 1, "")), night(0, n.result("a", speed, ""))).Changes[0].Finding == analysis.Unchanged {
				share += 100.0 / trials
			}
		}
		return share
	}
	same, slower := unchanged(1), unchanged(1-compare.DefaultMinEffect)
	t.Logf("of 100: %.1f equal rates and %.1f that fell by the minimum effect are unchanged", same, slower)
	if same < 60 || slower > 6 {
		t.Error("want at least 60, and about 5 at most")
	}
}

func TestPowerOfTheRoundsThatAreAdvised(t *testing.T) {
	t.Parallel()
	n := newNoisy(9)
	measure := func(rounds int) analysis.Change {
		side := func(level float64) analysis.Report {
			rates := make([]float64, rounds)
			for i := range rates {
				rates[i] = level * (1 + 0.12*n.NormFloat64())
			}
			return night(0, rated("a", rates...))
		}
		return compared(t, side(1000), side(800)).Changes[0]
	}
	var advised, settled int
	for range trials {
		if c := measure(4); c.RoundsNeeded > 0 && c.RoundsNeeded <= 25 {
			advised++
			if measure(c.RoundsNeeded).Finding == analysis.Regressed {
				settled++
			}
		}
	}
	t.Logf("%d of %d inconclusive losses are caught with the rounds that were advised", settled, advised)
	if advised < trials/10 || settled < advised*3/4 {
		t.Error("want three in four")
	}
}

func TestPowerOnTheThirdNight(t *testing.T) {
	t.Parallel()
	n := newNoisy(10)
	measure := func(day int) analysis.Report {
		r := n.result("a", math.Exp(0.12*n.NormFloat64()), "")
		return night(day, having(r, analysis.LatencyP99, 1000*math.Exp(n.NormFloat64())))
	}
	for range trials {
		if ruling := compare.Gate(fivePercent, measure(2), nil, []analysis.Report{measure(0), measure(1)}); !ruling.Passed() || len(ruling.Doubts) == 0 {
			t.Fatalf("nothing changed, and the failures are %v and the doubts %v", ruling.Failures, ruling.Doubts)
		}
	}
}

func TestPowerAgainstABaseline(t *testing.T) {
	t.Parallel()
	n := newNoisy(2)
	wantPower(t, func(lost analysis.Metric) []analysis.Change {
		return compare.Gate(fivePercent, night(1, n.result("a", 1, lost)), new(night(0, n.result("a", 1, ""))), nil).Changes
	})
}

// nightly judges each night against the twenty before it, in which nothing was lost.
func nightly(gate analysis.Gate, measure func(day int, lost analysis.Metric) analysis.Report) trial {
	var history []analysis.Report
	for day := range 20 {
		history = append(history, measure(day, ""))
	}
	day := len(history)
	return func(lost analysis.Metric) []analysis.Change {
		day++
		run := measure(day, lost)
		changes := compare.Gate(gate, run, nil, history).Changes
		if lost == "" {
			history = append(history[1:], run)
		}
		return changes
	}
}

func TestPowerAgainstAHistory(t *testing.T) {
	t.Parallel()
	n := newNoisy(3)
	wantPower(t, nightly(fivePercent, func(day int, lost analysis.Metric) analysis.Report { return night(day, n.result("a", 1, lost)) }))
}

// Each night has another machine, whose speed varies by 12%, and three controls.
func TestPowerOnThrowawayMachines(t *testing.T) {
	t.Parallel()
	controlled := fivePercent
	controlled.Controls = []string{"x", "y", "z"}
	machines := func(seed uint64) func(int, analysis.Metric) analysis.Report {
		n := newNoisy(seed)
		return func(day int, lost analysis.Metric) analysis.Report {
			speed := math.Exp(0.12 * n.NormFloat64())
			return night(day, n.result("a", speed, lost), n.result("x", speed, ""), n.result("y", speed, ""), n.result("z", speed, ""))
		}
	}
	alone := func(day int, lost analysis.Metric, measure func(int, analysis.Metric) analysis.Report) analysis.Report {
		return night(day, measure(day, lost).Results[0])
	}
	t.Run("a baseline blames the target for the machine", func(t *testing.T) {
		measure := machines(4)
		if _, alarms := rates(t, func(lost analysis.Metric) []analysis.Change {
			return compare.Gate(fivePercent, alone(1, lost, measure), new(alone(0, "", measure)), nil).Changes
		}); alarms < 25 {
			t.Error("the machines differ too little to show anything")
		}
	})
	t.Run("a history stays quiet, and misses the loss", func(t *testing.T) {
		measure := machines(5)
		caught, alarms := rates(t, nightly(fivePercent, func(day int, lost analysis.Metric) analysis.Report { return alone(day, lost, measure) }))
		if caught > 25 || alarms > 5 {
			t.Error("want few of either")
		}
	})
	t.Run("a baseline with controls", func(t *testing.T) {
		measure := machines(6)
		wantPower(t, func(lost analysis.Metric) []analysis.Change {
			return compare.Gate(controlled, measure(1, lost), new(measure(0, "")), nil).Changes
		})
	})
	t.Run("a history with controls", func(t *testing.T) {
		wantPower(t, nightly(controlled, machines(7)))
	})
}
