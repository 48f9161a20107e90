package analysis

// Bisection is a search for the commit that made a target slower.
type Bisection struct {
	Target  string        `json:"target"`
	Profile string        `json:"profile"`
	Limits  string        `json:"limits"`
	Good    Commit        `json:"good"`
	Bad     Commit        `json:"bad"`
	Outcome BisectOutcome `json:"outcome"`
	// FirstBad is the whole ID of the commit. It is nil unless the outcome is Found.
	FirstBad *string `json:"first_bad"`
	// Suspects lists the commits in which the loss lies, oldest first: just one if it was found, and none if no loss was shown.
	Suspects []Commit `json:"suspects"`
	// Description gives the outcome in a sentence, as in "mine is 8% slower since commit 3f2a1c9d0e, and the time went to parseHeaders".
	Description string `json:"description"`
	// Loss is the throughput of Bad against Good.
	Loss Interval `json:"loss"`
	// Confirmation is that of the last suspect against the commit before the first.
	Confirmation Interval `json:"confirmation"`
	// Partial is set if the commits before or after the suspects are measured to lose throughput too.
	Partial bool `json:"partial"`
	// Reasons says why no commit is named, and what else a reader must know.
	Reasons []Reason `json:"reasons"`
	// Commits counts those after Good up to Bad, with those of merged branches.
	Commits int `json:"commits"`
	// Steps has each pair of commits that was measured, in the order of history.
	Steps []BisectStep `json:"steps"`
	// CPU is what the confirmed commits changed in the CPU profile.
	CPU *CPUDiff `json:"cpu,omitzero"`
	// MinEffect is the smallest loss, as a share, that is searched for.
	MinEffect float64 `json:"min_effect"`
	// Seconds is how long the pairs were measured, without the builds.
	Seconds  float64  `json:"seconds"`
	Settings Settings `json:"settings"`
}

// Commit is one of a git repository. Its subject is its author's text.
type Commit struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
}

// Short returns the start of the ID.
func (c Commit) Short() string { return c.ID[:min(len(c.ID), 10)] }

// BisectOutcome is how a bisection ended.
type BisectOutcome string

// The outcomes.
const (
	Found        BisectOutcome = "found"        // one commit, confirmed against its parent
	Hidden       BisectOutcome = "range"        // commits that cannot be measured hide which of the suspects it is
	Gradual      BisectOutcome = "gradual"      // the loss builds up over the suspects
	NoLoss       BisectOutcome = "no_loss"      // the bad end is not shown to be slower than the good one
	Unconfirmed  BisectOutcome = "unconfirmed"  // twice, the search ended at a commit that is no slower than its parent
	Unmeasurable BisectOutcome = "unmeasurable" // an end cannot be measured, or the history between them cannot be read
	Unfinished   BisectOutcome = "unfinished"   // it was stopped, or its time ran out
)

// BisectStep is the throughput of one commit against another.
type BisectStep struct {
	Commit
	// Against is the whole ID of the base: the good end, the commit that a merged branch began at, or a suspect's parent.
	Against string `json:"against"`
	Interval
	Rounds  int         `json:"rounds"`
	Verdict StepVerdict `json:"verdict"`
	// Reason says why the commit or its base has no figures, and Output is the end of what that one's build or program printed.
	Reason *Reason `json:"reason,omitzero"`
	Output string  `json:"output,omitzero"`
}

// StepVerdict is what a step showed.
type StepVerdict string

// The verdicts on a step.
const (
	StepGood    StepVerdict = "good"    // it has less than half of the loss that is being searched for
	StepBad     StepVerdict = "bad"     // it has more than half
	StepBetween StepVerdict = "between" // it has a part of the change, so there are several causes
	StepSkipped StepVerdict = "skipped" // it does not build, start or pass the checks
	StepOpen    StepVerdict = "open"    // its rounds decide nothing yet
)
