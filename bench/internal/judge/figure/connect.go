package figure

import (
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
)

var (
	_ = declare(connectTime("p50", 0.5, Figure{
		Order: 125, Help: "The median time to open a connection at the reference rate, with its handshakes, in microseconds.",
		Columns: []Column{{In: workload.Profile, Title: "Connect", Short: "connect", AtReference: true}},
	}))
	_ = declare(connectTime("p99", 0.99, Figure{Order: 126, Help: "The 99th percentile of the time to open a connection, in microseconds.", Erratic: true}))
)

// connectTime fills in what the percentiles of the connect time share.
func connectTime(level string, quantile float64, f Figure) Figure {
	f.Name, f.Title = analysis.Metric("connect_"+level+"_us"), level+" connect time"
	f.Help += " Null unless the profile has `requests_per_connection`."
	f.Unit, f.Better, f.For, f.WhyAbsent = Micros, Lower, workload.Profile, noReference
	f.When = func(r analysis.Result) bool { return r.Settings.Profile.RequestsPerConnection > 0 }
	f.Derive = func(m verdict.Measured) *analysis.Value {
		if m.Connect.IsZero() {
			return nil
		}
		elapsed, _ := m.Connect.Quantile(quantile)
		return exact(float64(elapsed.Microseconds()))
	}
	return f
}
