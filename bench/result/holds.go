package result

import "path/filepath"

// AddHold stores further windows of the hold.
func (w *TurnWriter) AddHold(windows ...Window) error {
	return appendLines(filepath.Join(w.dir, holdFile), windows)
}
