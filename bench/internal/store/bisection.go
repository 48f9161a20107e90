package store

import "time"

// Bisection makes a Turn a note on the search for a commit. Such a turn has no stages. The first of a search says
// what is searched. One with an Ending says why the search did not go on, which a later run may still do.
type Bisection struct {
	// Began tells the search from every other.
	Began time.Time `json:"began"`
	// Question is a digest of all that must be the same for a later run to resume the search.
	Question string `json:"question,omitzero"`
	Good     string `json:"good,omitzero"`
	Bad      string `json:"bad,omitzero"`
	// Commits has Bad first, and every commit before its parents. It reaches back to where the merged branches began.
	Commits    []Commit `json:"commits,omitempty"`
	MinEffect  float64  `json:"min_effect,omitzero"`
	CPUProfile bool     `json:"cpu_profile,omitzero"`
}

// Commit is one of a git repository.
type Commit struct {
	ID      string   `json:"id"`
	Parents []string `json:"parents,omitempty"`
	Subject string   `json:"subject"`
	// Reverts has the IDs, whole or short, of the commits that its message says it reverts.
	Reverts []string `json:"reverts,omitempty"`
}

// Step is the place of a pair in a bisection. The rounds of all pairs of one step count together.
type Step struct {
	// Search is the bisection's Began, in nanoseconds since 1970.
	Search int64  `json:"search"`
	Base   string `json:"base"`
	Commit string `json:"commit"`
	// Attempt counts from 0. A search that is not confirmed begins again, with new rounds.
	Attempt int `json:"attempt,omitzero"`
}
