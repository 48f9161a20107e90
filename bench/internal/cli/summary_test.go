package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/engine"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func TestTheWaitForTheLastTimeoutsIsInNoRate(t *testing.T) {
	l := result.Load{Offered: result.Schedule{From: 500, To: 500, Duration: 3 * time.Second}, Elapsed: 13 * time.Second}
	for i := range 30 {
		l.Windows = append(l.Windows, result.Window{Index: i, Counts: result.Counts{Scheduled: 50, Sent: 50, OK: 50}})
	}
	l.Windows[0].OK -= 6
	l.Windows = append(l.Windows, result.Window{Index: 30, Partial: true, Counts: result.Counts{Failed: map[result.Class]int64{result.Timeout: 6}}})
	s := summarize(engine.Config{}, l)
	s.addVerdict(analysis.Result{Status: analysis.OK, Figures: analysis.Figures{Bottleneck: new(analysis.AtNone)}}, false)
	var text strings.Builder
	s.writeRates(&text)
	says(t, text.String(), "Requests/sec:     498.00", "498.00 at least: the server kept up, apart from 6 requests that failed")
}
