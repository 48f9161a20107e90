package engine

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/cli/calibrate/model"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// behaviours makes a server of the given capacity, which the ramp passes at the given time.
var behaviours = map[string]func(capacity float64, passed time.Duration) model.Server{
	"queues":  func(c float64, _ time.Duration) model.Server { return model.Queue(c) },
	"refuses": func(c float64, _ time.Duration) model.Server { return model.Refuse(c) },
	"refuses after a burst": func(c float64, _ time.Duration) model.Server {
		tokens, last := 0.0, time.Duration(0)
		return func(at time.Duration) (time.Duration, int) {
			tokens, last = min(tokens+c*(at-last).Seconds(), c/10), at
			if tokens < 1 {
				return at, 503
			}
			tokens--
			return at, 200
		}
	},
	"slows to a quarter": func(c float64, at time.Duration) model.Server {
		return model.Switch(model.Delay(time.Millisecond), at, model.Queue(c/4))
	},
	"slows to four fifths": func(c float64, at time.Duration) model.Server {
		return model.Switch(model.Delay(time.Millisecond), at, model.Refuse(c*0.8))
	},
	"stops": func(_ float64, at time.Duration) model.Server {
		return model.Switch(model.Delay(time.Millisecond), at, model.Delay(time.Hour))
	},
	"stalls on the way": func(c float64, at time.Duration) model.Server {
		return model.Stall(model.Queue(c), at/4, 700*time.Millisecond)
	},
	"starts late": func(c float64, _ time.Duration) model.Server {
		return model.Stall(model.Queue(c), 0, 800*time.Millisecond)
	},
	"queues behind a slow link": func(c float64, _ time.Duration) model.Server {
		queue := model.Queue(c)
		return func(at time.Duration) (time.Duration, int) {
			answer, status := queue(at)
			return answer + 40*time.Millisecond, status
		}
	},
}

// untilCollapse cuts a load where a turn would have stopped it.
func untilCollapse(l result.Load) result.Load {
	for all, n := l.Windows, 10; n < len(all); n += 5 {
		l.Windows = all[:n]
		if judge.Collapsed(l, time.Second) {
			return l
		}
		l.Windows = all
	}
	return l
}

func TestSustainedRateIsTheCapacity(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, ramp := range []struct {
		length   time.Duration
		draws    int
		capacity [2]float64
	}{{20 * time.Second, 6, [2]float64{500, 2000}}, {300 * time.Second, 1, [2]float64{200, 400}}} {
		if testing.Short() {
			ramp.draws /= 6 // one short ramp, and no long one
		}
		for range ramp.draws {
			capacity := math.Round(ramp.capacity[0] + random.Float64()*(ramp.capacity[1]-ramp.capacity[0]))
			s := result.Schedule{From: math.Round(capacity * 0.3 * random.Float64()), To: math.Round(capacity * (1.3 + 2*random.Float64())), Duration: ramp.length}
			passed := time.Duration((capacity - s.From) / (s.To - s.From) * float64(s.Duration))
			connections := []int{100, 1000}[random.IntN(2)]
			for name, behaviour := range behaviours {
				t.Run(fmt.Sprintf("%s at %g, %g to %g in %v", name, capacity, s.From, s.To, s.Duration), func(t *testing.T) {
					o := simulate(Config{Schedule: s, Connections: connections, Timeout: 10 * time.Second}, func() *sim { return playing(behaviour(capacity, passed)) })
					// A server that collapses delivered its last good second below its capacity.
					lowest := 0.97 * capacity
					if strings.HasPrefix(name, "slows") || name == "stops" {
						lowest -= (s.To - s.From) / s.Duration.Seconds() / 2
					}
					for _, l := range []result.Load{o.Load, untilCollapse(o.Load)} {
						if got, _ := judge.Sustained(l); got.RPS < lowest || got.RPS > 1.03*capacity || !got.Behind {
							t.Errorf("from %d windows: %+v", len(l.Windows), got)
						}
					}
				})
			}
		}
	}
}

func TestSustainedRateWithPoissonArrivals(t *testing.T) {
	for seed := range int64(5) {
		s := result.Schedule{From: 200, To: 4000, Duration: 20 * time.Second, Poisson: true, Seed: seed}
		o := simulate(Config{Schedule: s, Connections: 100}, func() *sim { return playing(model.Queue(2000)) })
		if got, _ := judge.Sustained(o.Load); math.Abs(got.RPS/2000-1) > 0.03 {
			t.Errorf("seed %d: %+v", seed, got)
		}
	}
}

func TestSustainedRateAtTheEdges(t *testing.T) {
	const long = 20 * time.Second
	for name, c := range map[string]struct {
		schedule result.Schedule
		server   model.Server
		want     float64
		behind   bool
	}{
		"the ramp runs out":           {result.Schedule{From: 100, To: 1000, Duration: long}, model.Queue(5000), 977, false},
		"slow replies, and it does":   {result.Schedule{From: 100, To: 1000, Duration: long}, model.Delay(300 * time.Millisecond), 964, false},
		"behind from the start":       {result.Schedule{From: 1000, To: 2000, Duration: long}, model.Queue(500), 500, true},
		"a very steep ramp":           {result.Schedule{To: 10_000, Duration: long}, model.Refuse(1000), 1000, true},
		"a short ramp":                {result.Schedule{From: 100, To: 2000, Duration: 4 * time.Second}, model.Queue(1000), 1000, true},
		"a constant rate, held":       {constant(300, 3*time.Second), model.Queue(5000), 300, false},
		"a constant rate, not held":   {constant(1000, 5*time.Second), model.Refuse(400), 400, true},
		"one request a second":        {constant(1, 5*time.Second), model.Delay(time.Millisecond), 1, false},
		"a closed loop":               {result.Schedule{Closed: true, Duration: 5 * time.Second}, model.Queue(1500), 1500, true},
		"a closed loop, slow replies": {result.Schedule{Closed: true, Duration: long}, model.Delay(2 * time.Second), 250, true},
		"no reply at all":             {result.Schedule{From: 100, To: 1000, Duration: long}, model.Delay(time.Hour), 0, true},
	} {
		o := simulate(Config{Schedule: c.schedule, Connections: 500, Timeout: 5 * time.Second}, func() *sim { return playing(c.server) })
		if got, _ := judge.Sustained(o.Load); math.Abs(got.RPS-c.want) > 0.03*c.want || got.Behind != c.behind {
			t.Errorf("%s: %+v, want %g, behind %t", name, got, c.want, c.behind)
		}
	}
}

func TestARampThatIsKeptUpWithNeverStopsEarly(t *testing.T) {
	o := simulate(Config{Schedule: result.Schedule{From: 1, To: 500, Duration: 30 * time.Second}, Connections: 1000, Timeout: 5 * time.Second}, func() *sim {
		return playing(model.Stall(model.Delay(900*time.Millisecond), 10*time.Second, 3*time.Second))
	})
	if got := untilCollapse(o.Load); len(got.Windows) != len(o.Windows) {
		t.Errorf("stopped after %d windows", len(got.Windows))
	}
}
