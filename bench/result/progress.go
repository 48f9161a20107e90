package result

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"
)

// Phase is what a run is doing.
type Phase string

// The phases of a turn, in order, and the end of the run.
const (
	Waiting      Phase = "waiting"   // for another run to free the fleet
	Preparing    Phase = "preparing" // a source or images, before the first turn
	Reconnecting Phase = "reconnecting"
	Furnishing   Phase = "fixtures"
	Starting     Phase = "starting"
	Settling     Phase = "settling" // once an application is ready
	Idling       Phase = "idle time"
	SettingUp    Phase = "set-up"
	WarmingUp    Phase = "warm-up"
	Ramping      Phase = "ramp"
	Loading      Phase = "load" // of a scenario
	Timing       Phase = "task"
	Holding      Phase = "hold"
	Recovering   Phase = "recovery" // the light load after a load
	Cooling      Phase = "cooldown"
	Done         Phase = "done"
)

// Progress is where a run stands. Rates and P99 are over the last second of load.
type Progress struct {
	Target string `json:"target"`
	// Scenario is set while one of a suite runs.
	Scenario string `json:"scenario,omitzero"`
	// Turn counts from 1 to Turns.
	Turn     int           `json:"turn"`
	Turns    int           `json:"turns"`
	Phase    Phase         `json:"phase"`
	Offered  float64       `json:"offered"`
	Achieved float64       `json:"achieved"`
	P99      time.Duration `json:"p99_ns"`
	// Left is the time until the run ends if no ramp stops early.
	Left time.Duration `json:"left_ns"`
}

// SetProgress publishes progress to other processes. It is overwritten in
// place and never synced: a reader that catches it half written tries again.
func (s *Store) SetProgress(p Progress) error {
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.dir, progressFile), data, fileMode)
}

// ReadProgress returns the progress of the run in dir, and when it was written.
func ReadProgress(dir string) (Progress, time.Time, error) {
	path := filepath.Join(dir, progressFile)
	info, err := os.Stat(path)
	if err != nil {
		return Progress{}, time.Time{}, err
	}
	p, err := readJSON[Progress](path)
	return p, info.ModTime(), err
}
