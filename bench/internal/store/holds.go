package store

import (
	"fmt"
	"path/filepath"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Holds returns the holds that began, in order.
func (t Turn) Holds() []result.Load {
	if t.Hold.Start.IsZero() {
		return nil
	}
	return append([]result.Load{t.Hold}, t.LowerHolds...)
}

// NextHold makes room for a hold, and returns it.
func (t *Turn) NextHold() *result.Load {
	if t.Hold.Start.IsZero() {
		return &t.Hold
	}
	t.LowerHolds = append(t.LowerHolds, result.Load{})
	return &t.LowerHolds[len(t.LowerHolds)-1]
}

// AddLightLoad records a light load that followed the ramp or the latest hold.
func (t *Turn) AddLightLoad(l result.Load) {
	light := LightLoad{Holds: len(t.Holds()), Load: l, Total: result.Merge(l.Windows...)}
	light.Windows = nil
	t.Recovery = append(t.Recovery, light)
}

// lowerHoldFile names the windows of LowerHolds[i].
func lowerHoldFile(i int) string { return fmt.Sprintf("hold-%d.ndjson", i+2) }

// AddHold stores further windows of the first hold.
func (w *TurnWriter) AddHold(windows ...result.Window) error {
	return appendLines(filepath.Join(w.dir, holdFile), windows)
}

// AddLatestHold stores further windows of the hold that NextHold returned last.
func (w *TurnWriter) AddLatestHold(turn *Turn, windows ...result.Window) error {
	if len(turn.LowerHolds) == 0 {
		return w.AddHold(windows...)
	}
	return appendLines(filepath.Join(w.dir, lowerHoldFile(len(turn.LowerHolds)-1)), windows)
}
