package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

const cpuProfileFile = "cpu.pprof"

// Sampling makes a Turn one in which the target's CPU is sampled. Such a turn is no result, and no round of its pair.
type Sampling struct {
	Gaps []Gap `json:"gaps,omitempty"`
	// Profile is the pprof file, if there is one, and File its path from the run's folder. Only reading a turn sets them.
	Profile []byte `json:"-"`
	File    string `json:"-"`
}

// AddCPUProfile stores a pprof file.
func (w *TurnWriter) AddCPUProfile(profile []byte) error {
	if err := os.WriteFile(filepath.Join(w.dir, cpuProfileFile), profile, fileMode); err != nil {
		return fmt.Errorf("store the CPU profile: %w", err)
	}
	return nil
}

func (s *Sampling) read(turnDir string) (err error) {
	if s.Profile, err = os.ReadFile(filepath.Join(turnDir, cpuProfileFile)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	s.File = path.Join(turnsDir, filepath.Base(turnDir), cpuProfileFile)
	return err
}
