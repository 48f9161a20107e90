package analysis

// Gate is what a run must meet. Whatever it says, a failed or invalid result fails it, and so does a run without figures.
type Gate struct {
	// Require names targets that must be present, with figures.
	Require    []string
	Thresholds []Threshold
	// MaxRegression is the largest loss, as a share, that passes. If it is 0, a
	// pair's throughput is judged by the pair's MinEffect, and all else by 0.05.
	MaxRegression float64
	// Metrics is what regressions are judged on; empty is those of the default ones that a result has.
	Metrics []Metric
	// Controls names targets that are taken not to change. Each other target
	// is then judged by its ratio to them, which cancels the luck of the machine.
	Controls []string
	// RequireEvidence fails the gate where there is too little to judge by.
	RequireEvidence bool
}

// Threshold is an absolute bound on a metric, which only a figure can meet. An empty name matches every result.
type Threshold struct {
	Target, Profile, Scenario, Limits string
	Metric                            Metric
	Min, Max                          *float64
}

// Ruling is what a gate made of a run.
type Ruling struct {
	// Failures is empty if the run passed.
	Failures []Reason `json:"failures"`
	// Doubts says what there was too little evidence to judge.
	Doubts  []Reason `json:"doubts"`
	Changes []Change `json:"changes"`
	// Notes says how a run could be judged better. They fail no gate.
	Notes []Reason `json:"notes,omitempty"`
}

// Passed reports whether nothing failed.
func (r Ruling) Passed() bool { return len(r.Failures) == 0 }
