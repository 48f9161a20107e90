package progress

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func TestALogGetsALinePerPhaseAndInterval(t *testing.T) {
	var out strings.Builder
	d := NewDisplay(&out)
	p := result.Progress{Target: "a", Turn: 1, Turns: 2, Phase: result.Waiting}
	d.Show(p)
	p.Phase, p.Offered, p.Achieved, p.P99, p.Left = result.Ramping, 12000, 11500, 1500*time.Microsecond, 61400*time.Millisecond
	d.Show(p)
	d.printed = time.Now().Add(time.Hour)
	d.Show(p)
	d.printed, p.Left = time.Now().Add(-plainInterval), time.Second
	d.Show(p)
	d.Show(result.Progress{Target: "b", Turn: 2, Turns: 2, Phase: result.Ramping})
	d.Show(result.Progress{Phase: result.Done})
	want := `[1/2] a  waiting for another run, or a bench up, to free the fleet
[1/2] a  ramp  offered 12,000/s  achieved 11,500/s  p99 1.50ms  1m1s left
[1/2] a  ramp  offered 12,000/s  achieved 11,500/s  p99 1.50ms  1s left
[2/2] b  ramp
`
	if out.String() != want {
		t.Errorf("got:\n%s", &out)
	}
}

func TestATerminalGetsOneLineThatFitsAndGivesWay(t *testing.T) {
	var out strings.Builder
	d := &Display{out: &out, width: 12}
	p := result.Progress{Target: "haproxy", Turn: 1, Turns: 2, Phase: result.Starting}
	d.Show(p)
	fmt.Fprint(d.Beside(&out), "one\n")
	fmt.Fprint(d.Beside(&out), "two\n")
	d.Show(p)
	d.Show(result.Progress{Phase: result.Done})
	line := eraseLine + "[1/2] hapro" + eraseLine
	if want := line + "one\ntwo\n" + line; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func TestLatency(t *testing.T) {
	for d, want := range map[time.Duration]string{0: "0us", 999 * time.Microsecond: "999us", time.Millisecond: "1.00ms", 1500 * time.Millisecond: "1.50s"} {
		if got := Latency(d); got != want {
			t.Errorf("%v reads %q, want %q", d, got, want)
		}
	}
}

func TestALogGetsALinePerRoundOfAPair(t *testing.T) {
	var out strings.Builder
	d := NewDisplay(&out)
	for _, pair := range []result.PairProgress{
		{Base: "a"}, {Base: "a", Rounds: 1, Change: new(0.0285)}, {Base: "a", Rounds: 5, Change: new(-0.0001), Low: new(-0.0716), High: new(0.088)},
	} {
		// Turns grow as a ranking finds new neighbours.
		for turns := 3; turns <= 4; turns++ {
			d.printed = time.Time{}
			d.Show(result.Progress{Target: "b", Turn: 3, Turns: turns, Phase: result.Pairing, Left: time.Minute, Pair: pair})
		}
	}
	want := `[3/3] b against a  paired rounds  1m0s left
[3/3] b against a  round 1  +2.9% (no interval yet)  1m0s left
[3/3] b against a  round 5  0% (-7.2% to +8.8%)  1m0s left
`
	if out.String() != want {
		t.Errorf("got:\n%s", &out)
	}
}

func TestLongNamesLeaveRoomForTheInterval(t *testing.T) {
	var out strings.Builder
	long := strings.Repeat("feature/", 10)
	pair := result.PairProgress{Base: long + "old", Rounds: 12, Change: new(-0.022), Low: new(-0.059), High: new(0.016)}
	(&Display{out: &out, width: 80}).Show(result.Progress{Target: long + "new", Turn: 1, Turns: 1, Phase: result.Pairing, Left: time.Minute, Pair: pair})
	if want := "old  round 12  -2.2% (-5.9% to +1.6%)  1m0s left"; !strings.HasSuffix(out.String(), want) {
		t.Errorf("got %q, want %q", &out, want)
	}
}
