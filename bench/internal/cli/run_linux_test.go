package cli

import (
	"encoding/json"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/rounds"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

const briefSpec = `
profile "brief" {
  connections = 4
  timeout     = "10s"
  warmup      = "100ms"
  cooldown    = "0s"
  ramp {
    from     = 100
    to       = 300
    duration = "1s"
  }
}

target "broken" {
  process {
    command = ["sh", "-c", "echo bad config; exit 3"]
  }
}

target "absent" {
  requires = ["no-such-program"]
  process {
    command = ["no-such-program"]
  }
}
`

func TestRunAndReportExitByTheVerdict(t *testing.T) {
	testparts.Slow(t, "it runs real turns")
	t.Parallel()
	path := fileWith(t, "brief.hcl", briefSpec)
	for _, c := range []struct {
		other  string
		status int
		says   []string
	}{
		{"absent", exitFine, []string{"skipped", "no-such-program"}},
		{"broken", exitFailed, []string{"failed", "bad config"}},
	} {
		dir := t.TempDir()
		table, progress := exits(t, c.status, "run", path, "--target", c.other+",reference", "--profile", "brief", "--out", dir)
		says(t, table, append(c.says, "Report: "+store.HTMLPath(dir))...)
		says(t, progress, "[2/2] reference  starting", "[2/2] reference  ramp")
		if again, _ := exits(t, c.status, "report", dir); again != table {
			t.Errorf("run printed:\n%s\nand report:\n%s", table, again)
		}
		var report analysis.Report
		if err := json.Unmarshal([]byte(contentOf(t, store.JSONPath(dir))), &report); err != nil {
			t.Fatal(err)
		}
		if r := report.Results; len(r) != 2 || rounds.TableOf(r[0]) != rounds.TableOf(r[1]) || r[0].SustainedRPS == nil || r[0].Counts.Scheduled != 200 {
			t.Errorf("got %+v", r)
		}
	}
}
