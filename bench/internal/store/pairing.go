package store

import "time"

// Pairing makes a Turn one side of a paired round. Such a turn is no result by itself.
type Pairing struct {
	Pair
	// IsBase tells the sides apart, which may be of one target.
	IsBase bool `json:"is_base"`
	Mode   Mode `json:"mode"`
	// TimeUp marks one side of the last round, if the clock ended the pair and neither its figures nor the user did.
	TimeUp bool `json:"time_up,omitzero"`
}

// Pair is what all turns of a paired measurement share.
type Pair struct {
	// Began tells the pair from every other.
	Began     time.Time `json:"began"`
	Base      string    `json:"base"`
	Target    string    `json:"target"`
	MinEffect float64   `json:"min_effect"`
	// Ranking marks a pair that is to settle the order of two results.
	Ranking bool `json:"ranking,omitzero"`
	// ByCost marks such a pair under a constant rate, which CPU per request decides.
	ByCost bool `json:"by_cost,omitzero"`
	// Step is set for a pair of a bisection.
	Step Step `json:"step,omitzero"`
}

// Mode is how the sides of a round meet the machine.
type Mode string

// The modes.
const (
	Trial      Mode = "trial"      // each runs alone, which shows whether they can share cores; no ratio is taken from it
	Together   Mode = "together"   // both run at once, each with half of the CPU limit
	Alternated Mode = "alternated" // one runs after the other, each with the whole limit
)

// SharesCores reports whether the turn ran beside its pair's other side.
func (t Turn) SharesCores() bool { return t.Pairing != nil && t.Pairing.Mode == Together }
