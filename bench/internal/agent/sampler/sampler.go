//go:build linux

// Package sampler makes a CPU profile of a running process tree, in a container or not, with no
// help from it and nothing installed. It works only on Linux. Of bench it imports store and process.
//
// The kernel writes samples, and news of threads and mapped files, to a ring for each core:
//
//	events -> rings -> records -> tracker -> unwinding -> stacks -> symbols -> pprof
//
// On amd64 a sample holds the top of the user's stack, which is unwound by .eh_frame and by Go's
// table, since frame pointers alone lose callers. Elsewhere it holds only the chain of frame pointers.
//
// Names are looked up only in Stop, so that it takes no CPU time from the measurement.
package sampler

import (
	"errors"
	"math"
	"sync"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

const (
	// period is the CPU time between samples. It divides no usual timer's interval.
	period = 491 * time.Microsecond
	// drainEvery is about a fifth of the time in which a busy core fills its ring.
	drainEvery = 20 * time.Millisecond
	// backlog is how many records may wait while the tracker reads a large file's tables.
	backlog = 4096
)

var errClosed = errors.New("the sampler has been closed")

// A Capture is a gzipped pprof file, and what it lacks.
type Capture struct {
	Profile []byte
	Gaps    []store.Gap
}

// A Sampler samples until Stop or Close.
type Sampler struct {
	events  *events
	tracker *tracker
	started time.Time
	quit    chan struct{}
	workers sync.WaitGroup

	finished sync.Once
	capture  Capture
	err      error
}

// Start samples the processes, all their threads, and whatever they start.
// cpus are the cores that they may run on (empty: all online).
func Start(pids, cpus []int) (*Sampler, error) {
	events, err := newEvents(cpus)
	if err != nil {
		return nil, err
	}
	s := &Sampler{events: events, tracker: newTracker(pids), started: time.Now(), quit: make(chan struct{})}
	if err := s.attach(pids); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	queue := make(chan record, backlog)
	s.workers.Go(func() { s.drain(queue) })
	s.workers.Go(func() {
		for r := range queue {
			s.tracker.apply(r)
		}
	})
	return s, nil
}

func (s *Sampler) drain(queue chan<- record) {
	defer close(queue)
	ticker := time.NewTicker(drainEvery)
	defer ticker.Stop()
	for {
		select {
		case <-s.quit:
			return
		case <-ticker.C:
			// A newer record may depend on one that reaches its ring just after that ring was read.
			settled := s.events.newest
			s.events.read()
			for _, r := range s.events.take(settled) {
				queue <- r
			}
		}
	}
}

// Stop ends sampling, frees everything and resolves symbols. A second call returns the same.
func (s *Sampler) Stop() (Capture, error) {
	s.finished.Do(func() {
		s.events.disable()
		duration := time.Since(s.started)
		s.halt()
		s.events.read()
		s.tracker.apply(s.events.take(math.MaxUint64)...)

		stacks := s.tracker.stacks
		names := resolve(stacks.frames)
		s.capture.Gaps = findGaps(stacks, names, s.events.userOnly, s.events.stackSize)
		s.capture.Profile, s.err = encode(stacks, names, s.started, duration)
		s.err = errors.Join(s.err, s.free())
	})
	return s.capture, s.err
}

// Close ends sampling and frees everything, without a profile. After Stop it does nothing.
func (s *Sampler) Close() error {
	var err error
	s.finished.Do(func() {
		s.halt()
		s.err, err = errClosed, s.free()
	})
	return err
}

func (s *Sampler) halt() {
	close(s.quit)
	s.workers.Wait()
}

func (s *Sampler) free() error {
	err := errors.Join(s.events.close(), s.tracker.files.close())
	s.events, s.tracker = nil, nil
	return err
}
