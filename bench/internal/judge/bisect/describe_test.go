package bisect

import (
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

func TestTheSentenceClaimsNoMoreThanWasMeasured(t *testing.T) {
	added := func(name string, us float64) analysis.Move {
		return analysis.Move{Function: analysis.Function{Name: name}, Base: 60, Target: 60 + us}
	}
	const since = "mine is 25% slower since commit abc"
	for _, c := range []struct {
		moved    []analysis.Move
		regained bool
		want     string
	}{
		{[]analysis.Move{added("audit", 30)}, false, since + ", and the time went to audit"},
		{[]analysis.Move{added("audit", 5)}, false, since},
		{[]analysis.Move{added("dispatch", 90), added("route", -60)}, false, since + ", and the time went to dispatch"},
		{[]analysis.Move{added("route", -60), added("dispatch", 50), added("audit", 40)}, false, since},
		{nil, true, "mine got 25% slower with commit abc. Other commits won some of that back, so its loss is now 10%"},
	} {
		b := analysis.Bisection{
			Target: "mine", Outcome: analysis.Found, Suspects: []analysis.Commit{{ID: "abc"}},
			Loss: analysis.Interval{Change: new(-0.1)}, Confirmation: analysis.Interval{Change: new(-0.25)},
			CPU: &analysis.CPUDiff{Base: analysis.CPUUse{Total: new(90.0)}, Moved: c.moved},
		}
		if got := describe(b, c.regained); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestTheCaveatsOfItsStepsAreToldOnce(t *testing.T) {
	degraded := analysis.Side{Status: analysis.Degraded, Reasons: []analysis.Reason{{Code: "limits_unenforced"}}}
	fine := analysis.Side{Status: analysis.OK, Reasons: []analysis.Reason{{Code: "cleanup"}}}
	s := Search{pairs: []*pair{
		{shown: &analysis.Pair{BaseSide: fine, TargetSide: degraded}},
		{shown: &analysis.Pair{BaseSide: degraded, TargetSide: degraded}},
	}}
	if got := s.caveats([]judged{{}}); len(got) != 1 || got[0].Code != "limits_unenforced" {
		t.Errorf("got %v", got)
	}
}
