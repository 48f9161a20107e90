package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

var unsafeInName = regexp.MustCompile(`[^\pL\pN_-]+`)

func (s *Store) nextTurnDir(turn Turn) string {
	s.turns++
	name := fmt.Sprintf("%04d-%.40s", s.turns, turn.Target)
	if turn.Scenario != nil {
		name += fmt.Sprintf("-%.20s", turn.Scenario.Definition.Name)
	}
	return filepath.Join(s.dir, turnsDir, unsafeInName.ReplaceAllString(name, "_"))
}

// TurnWriter stores a turn as it happens, so that one that is cut off at any point still opens.
type TurnWriter struct{ dir string }

// Begin stores a turn's settings.
func (s *Store) Begin(turn Turn) (*TurnWriter, error) {
	w := &TurnWriter{s.nextTurnDir(turn)}
	if err := os.MkdirAll(w.dir, dirMode); err != nil {
		return nil, fmt.Errorf("make the turn's folder: %w", err)
	}
	s.unread = append(s.unread, w.dir)
	return w, w.Update(turn)
}

// Update stores all of a turn but its windows and samples. Of its requests, only what is Publishable is kept.
func (w *TurnWriter) Update(turn Turn) error {
	turn.Format, turn.Fingerprint = Format, turn.Fingerprinted()
	return writeJSON(filepath.Join(w.dir, turnFile), turn.publishable())
}

// AddWindows stores further windows of the last of a turn's stages.
func (w *TurnWriter) AddWindows(stages []Stage, windows ...result.Window) error {
	return appendLines(filepath.Join(w.dir, windowsFileOf(stages, len(stages)-1)), windows)
}

// AddSamples stores further samples.
func (w *TurnWriter) AddSamples(samples ...Sample) error {
	return appendLines(filepath.Join(w.dir, samplesFile), samples)
}

// AddConfig stores the files that the target was started with, by relative name.
func (w *TurnWriter) AddConfig(files map[string]string) error {
	for name, text := range files {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("config file %q is outside its folder", name)
		}
		path := filepath.Join(w.dir, configDir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), dirMode), os.WriteFile(path, []byte(text), fileMode)); err != nil {
			return fmt.Errorf("store the target's config: %w", err)
		}
	}
	return nil
}

// Finish stores the turn's last state, and adds the histograms of its main load to the artifacts.
func (w *TurnWriter) Finish(turn *Turn) (err error) {
	if main := turn.Main(); main.Plan.Capture.Histograms && !main.Start.IsZero() {
		turn.Stages[0].Artifacts, err = exportHistograms(w.dir, main.Start)
	}
	return errors.Join(err, w.Update(*turn))
}

func appendLines[T any](path string, records []T) error {
	if len(records) == 0 {
		return nil
	}
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	for _, record := range records {
		if err := encoder.Encode(record); err != nil {
			return fmt.Errorf("write %s: %w", path, err)
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, fileMode)
	if err != nil {
		return err
	}
	_, err = lines.WriteTo(file)
	return errors.Join(err, file.Close())
}
