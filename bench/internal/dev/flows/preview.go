package main

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/history"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// preview runs before any machine is paid for. The benchmark this-run is the one that .ci/common.sh writes.
func preview(ctx context.Context, out io.Writer, minutes string, paths []string) error {
	limit, err := strconv.Atoi(minutes)
	if err != nil {
		return fmt.Errorf("read the time limit: %w", err)
	}
	s, err := spec.Load(paths...)
	if err != nil {
		return err
	}
	tonight, err := s.Benchmark("this-run")
	if err != nil {
		return err
	}
	if _, err := history.Open(ctx, tonight.History); err != nil {
		return fmt.Errorf("nothing was started, because the night could not be published: %w", err)
	}
	plan := planOf(tonight)
	if plan.Turns == 0 {
		return nil // Terraform says what is wrong
	}
	fmt.Fprintf(out, "This night takes %s. Ramps that stop early make it shorter.\n", plan)
	if plan.TurnTime+plan.PairTime+plan.BisectTime > time.Duration(limit)*time.Minute {
		fmt.Fprintf(out, "Warning: a night is interrupted after %d minutes, and is then not published. Choose fewer targets or rounds.\n", limit)
	}
	return nil
}
