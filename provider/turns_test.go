package provider_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// storedTurn is what the tests read of a turn's folder, as docs/results.md describes it.
type storedTurn struct {
	Target, Ending, Cause string
	Started               time.Time
	Profile               spec.Profile
	Limits                spec.Limits
	Scenario              struct{ Definition spec.Scenario }
	Stages                []result.Load
	// windows are those of the first stage.
	windows []result.Window
}

func readTurns(dir string) (turns []storedTurn, err error) {
	paths, _ := filepath.Glob(filepath.Join(dir, "turns", "*", "turn.json"))
	for _, path := range paths {
		var turn storedTurn
		text, err := os.ReadFile(path)
		if err = errors.Join(err, json.Unmarshal(text, &turn)); err != nil {
			return nil, err
		}
		// A turn that sent nothing has no such file, and one under way may be writing its last line.
		lines, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "windows.ndjson"))
		for line := range bytes.Lines(lines) {
			var w result.Window
			if json.Unmarshal(line, &w) == nil {
				turn.windows = append(turn.windows, w)
			}
		}
		turns = append(turns, turn)
	}
	return turns, nil
}

// turns returns the turns in a folder, of which there must be n.
func (w workspace) turns(dir string, n int) []storedTurn {
	w.Helper()
	turns, err := readTurns(dir)
	w.check(err)
	if len(turns) != n {
		w.Fatalf("%s holds %d turns, want %d", dir, len(turns), n)
	}
	return turns
}
