package result

import (
	"time"
)

// Phase is what a run is doing.
type Phase string

// The phases of a turn, in order, and the end of the run.
const (
	Waiting         Phase = "waiting"   // for another run to free the fleet
	Preparing       Phase = "preparing" // a source or images, before the first turn
	Reconnecting    Phase = "reconnecting"
	PlacingFixtures Phase = "fixtures"
	Starting        Phase = "starting"
	Settling        Phase = "settling" // once an application is ready
	Idling          Phase = "idle time"
	SettingUp       Phase = "set-up"
	WarmingUp       Phase = "warm-up"
	Ramping         Phase = "ramp"
	Loading         Phase = "load" // of a scenario
	Timing          Phase = "task"
	Holding         Phase = "hold"
	Recovering      Phase = "recovery" // the light load after a load
	Cooling         Phase = "cooldown"
	Pairing         Phase = "paired rounds"
	Sampling        Phase = "CPU profile"
	Done            Phase = "done"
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
	// Pair is set while Target is measured in paired rounds, which have no rates to show.
	Pair PairProgress `json:"pair,omitzero"`
}

// PairProgress is the ratio of throughput so far. Its shares are as in a report's pair, and nil until there are enough rounds.
type PairProgress struct {
	Base   string   `json:"base"`
	Rounds int      `json:"rounds"`
	Change *float64 `json:"change"`
	Low    *float64 `json:"low"`
	High   *float64 `json:"high"`
}
