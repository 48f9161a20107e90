package store

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// SetProgress publishes progress to other processes. It is overwritten in
// place and never synced: a reader that catches it half written tries again.
func (s *Store) SetProgress(p result.Progress) error {
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.dir, progressFile), data, fileMode)
}

// ReadProgress returns the progress of the run in dir, and when it was written.
func ReadProgress(dir string) (result.Progress, time.Time, error) {
	path := filepath.Join(dir, progressFile)
	info, err := os.Stat(path)
	if err != nil {
		return result.Progress{}, time.Time{}, err
	}
	p, err := readJSON[result.Progress](path)
	return p, info.ModTime(), err
}
