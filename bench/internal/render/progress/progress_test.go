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
	want := `[1/2] a  waiting for another run to free the fleet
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
