package cli

import (
	"context"
	"testing"
)

func TestInterruptWhileReadingTheSpec(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, args := range [][]string{
		{"validate"},
		{"list"},
		{"doctor"},
		{"destroy"},
		{"up", "--target", "reference"},
		{"run", "--target", "reference", "--profile", "quick", "--out", t.TempDir()},
	} {
		var c call
		c.run(ctx, t, exitFailed, args...)
		says(t, c.stderr.String(), "interrupted while reading the spec")
	}
}
