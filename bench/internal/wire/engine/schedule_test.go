package engine

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rampbench/terraform-provider-bench/bench/internal/cli/calibrate/model"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/schedule"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func instants(s result.Schedule, threads, connections int) []time.Duration {
	var all []time.Duration
	for thread := range threads {
		for c := schedule.NewCursor(s, schedule.Lane{Thread: thread, Threads: threads, Connections: connections}); c.At != never; c.Advance() {
			all = append(all, c.At)
		}
	}
	slices.Sort(all)
	return all
}

func drawSchedule(t *rapid.T) result.Schedule {
	from := float64(rapid.IntRange(0, 500).Draw(t, "from"))
	return result.Schedule{
		From: from, To: from + float64(rapid.IntRange(0, 1000).Draw(t, "rise")),
		Duration: time.Duration(rapid.IntRange(1, 3000).Draw(t, "ms")) * time.Millisecond,
		Poisson:  rapid.Bool().Draw(t, "poisson"), Seed: rapid.Int64().Draw(t, "seed"),
	}
}

func TestThreadsShareOneSchedule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSchedule(t)
		connections := rapid.IntRange(1, 40).Draw(t, "connections")
		threads := rapid.IntRange(1, connections).Draw(t, "threads")
		alone := instants(s, 1, 1)
		if integral := (s.From + s.To) / 2 * s.Duration.Seconds(); math.Abs(float64(len(alone))-integral) > 0.5 {
			t.Fatalf("%d requests for an integral of %g", len(alone), integral)
		}
		if len(alone) > 0 && (alone[0] < 0 || alone[len(alone)-1] >= s.Duration) {
			t.Fatalf("requests fall due from %v to %v", alone[0], alone[len(alone)-1])
		}
		if !slices.Equal(instants(s, threads, connections), alone) {
			t.Fatal("the threads together do not make the schedule of one")
		}
	})
}

func TestShardsShareOneSchedule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg := Config{Schedule: drawSchedule(t), Connections: rapid.IntRange(3, 20).Draw(t, "connections"), Threads: rapid.IntRange(1, 4).Draw(t, "threads")}
		want := simulate(cfg, instant).arrivals()
		var got []time.Duration
		connections := 0
		for cfg.Shard.Count = rapid.IntRange(2, 3).Draw(t, "shards"); cfg.Shard.Index < cfg.Shard.Count; cfg.Shard.Index++ {
			o := simulate(cfg, instant)
			got = append(got, o.arrivals()...)
			for _, s := range o.sims {
				connections += s.dials
			}
		}
		slices.Sort(got)
		if !slices.Equal(got, want) || connections != cfg.Connections {
			t.Fatalf("%d requests on %d connections, want the same %d as from one generator", len(got), connections, len(want))
		}
	})
}

func TestEvenArrivalsFollowTheIntegral(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSchedule(t)
		s.Poisson = false
		for i, at := range instants(s, 1, 1) {
			seconds := at.Seconds()
			if integral := s.From*seconds + (s.To-s.From)/s.Duration.Seconds()*seconds*seconds/2; math.Abs(integral-float64(i)-0.5) > 1e-3 {
				t.Fatalf("request %d is due where the integral is %g", i, integral)
			}
		}
	})
}

func TestPoissonGapsAreExponentialAndSeeded(t *testing.T) {
	s := result.Schedule{From: 1000, To: 1000, Duration: 100 * time.Second, Poisson: true, Seed: 7}
	all := instants(s, 1, 1)
	for _, multiple := range []float64{0.1, 1, 3} {
		longer := 0
		for i := 1; i < len(all); i++ {
			if (all[i] - all[i-1]).Seconds() > multiple/1000 {
				longer++
			}
		}
		if got, want := float64(longer)/float64(len(all)), math.Exp(-multiple); math.Abs(got-want) > 0.005 {
			t.Errorf("%.4f of gaps are over %g times the mean, want %.4f", got, multiple, want)
		}
	}
	s.Seed++
	if slices.Equal(all, instants(s, 1, 1)) {
		t.Error("another seed gives the same arrivals")
	}
}

func instant() *sim { return playing(model.Delay(0)) }

func TestThreadsSendNoBursts(t *testing.T) {
	arrivals := simulate(Config{Schedule: constant(100, 2*time.Second), Connections: 100, Threads: 4}, instant).arrivals()
	for i := 1; i < 200; i++ {
		if gap := arrivals[i] - arrivals[i-1]; (gap - 10*time.Millisecond).Abs() > time.Microsecond {
			t.Fatalf("request %d came %v after the last", i, gap)
		}
	}
}

func TestCountIsTheIntegral(t *testing.T) {
	for name, c := range map[string]struct {
		cfg  Config
		want int64
	}{
		"rate 1, four threads":            {Config{Schedule: constant(1, 5*time.Second), Connections: 10, Threads: 4}, 5},
		"three connections, four threads": {Config{Schedule: constant(100, time.Second), Connections: 3, Threads: 4}, 100},
		"a ramp from 0":                   {Config{Schedule: result.Schedule{To: 100, Duration: 3 * time.Second}, Connections: 5, Threads: 2}, 150},
		"closed loop by count":            {Config{Schedule: result.Schedule{Closed: true, Requests: 1001}, Connections: 7, Threads: 3}, 1001},
	} {
		o := simulate(c.cfg, func() *sim { return playing(model.Delay(time.Millisecond)) })
		if got := []int64{o.total.Scheduled, o.total.Sent, o.total.OK, int64(len(o.arrivals()))}; slices.Max(got) != c.want || slices.Min(got) != c.want {
			t.Errorf("%s: scheduled, sent, ok and served are %v, want %d", name, got, c.want)
		}
	}
}
