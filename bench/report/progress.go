package report

import (
	"io"

	"github.com/rampbench/terraform-provider-bench/bench/internal/render/progress"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Progress returns a function for bench.Options.Progress that shows a run's progress as the command
// does: as one changing line on a terminal, and elsewhere as a line every few seconds.
func Progress(out io.Writer) func(result.Progress) { return progress.NewDisplay(out).Show }
