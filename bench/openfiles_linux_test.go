package bench_test

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/dustin/go-humanize"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

func TestATargetIsSkippedWhereItCannotOpenEnoughFiles(t *testing.T) {
	var limit syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	have := int64(min(limit.Max, 1<<30))
	// A target that gets as far as starting says so, and fails.
	const block = "target %q {\nprocess {\ncommand = [\"sh\", \"-c\", \"exit 3\"]\nopen_files = %s\n}\n}\n"
	blocks := fmt.Sprintf(block, "fits", fmt.Sprint(have)) + fmt.Sprintf(block, "greedy", fmt.Sprintf("%d + min(1, length(origins), profile.connections)", have))
	results := run(t, trial{blocks: blocks}.options(t, "fits", "greedy"))
	wantNoFigure(t, results["fits"], analysis.Failed, "exit status 3", "start_failed")
	why := fmt.Sprintf("it needs %s open files, and its host allows %s", humanize.Comma(have+1), humanize.Comma(have))
	wantNoFigure(t, results["greedy"], analysis.Skipped, why, "skipped")
}
