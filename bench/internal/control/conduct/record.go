package conduct

import (
	"errors"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Ending ends a turn before its time. It is the turn's outcome, not a failure of the run.
type Ending struct {
	How   store.Ending
	Cause string
}

func (e Ending) Error() string { return e.Cause }

// storeError is a failure to store results, after which measuring on would be in vain.
type storeError struct{ error }

// Stored marks the error of storing results as one, if there is one.
func Stored(err error) error {
	if err != nil {
		return storeError{err}
	}
	return nil
}

func isStoreError(err error) bool { return errors.As(err, new(storeError)) }

// Writer stores a turn as it happens.
type Writer interface {
	Update(store.Turn) error
	AddWindows([]store.Stage, ...result.Window) error
	AddSamples(...store.Sample) error
	AddCPUProfile([]byte) error
	Finish(*store.Turn) error
}

// Discard is a Writer that stores nothing.
var Discard Writer = discard{}

type discard struct{}

func (discard) Update(store.Turn) error                          { return nil }
func (discard) AddWindows([]store.Stage, ...result.Window) error { return nil }
func (discard) AddSamples(...store.Sample) error                 { return nil }
func (discard) AddCPUProfile([]byte) error                       { return nil }
func (discard) Finish(*store.Turn) error                         { return nil }

// Record is a turn under way. It holds long loads condensed, and Writer gets them whole.
type Record struct {
	store.Turn
	Writer Writer
	// Scrub makes text fit to store that a target or an error may have quoted a secret in.
	Scrub func(string) string
}

func (r *Record) current() *store.Stage { return &r.Stages[len(r.Stages)-1] }

func (r *Record) save() error { return Stored(r.Writer.Update(r.Turn)) }

// Warn notes a clean-up that failed, if it did.
func (r *Record) Warn(err error) {
	if err != nil {
		r.Warnings = append(r.Warnings, r.Scrub("the clean-up failed: "+err.Error()))
	}
}

// Completed returns the ending of a turn whose stages have all been played.
func (r *Record) Completed() Ending {
	if slices.ContainsFunc(r.Main().Events, func(e store.Event) bool { return e.Name == store.StoppedEarly }) {
		return Ending{How: store.Collapsed}
	}
	return Ending{How: store.Completed}
}

// Finish stores how the turn ended. If outcome was a failure to store it, that is returned.
func (r *Record) Finish(ending Ending, outcome error) error {
	r.Ending, r.Cause, r.Output = ending.How, r.Scrub(ending.Cause), r.Scrub(r.Output)
	if failure, found := errors.AsType[storeError](outcome); found {
		return errors.Join(failure.error, r.Writer.Update(r.Turn))
	}
	return r.Writer.Finish(&r.Turn)
}
