package conduct

import (
	"errors"
	"maps"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/generator"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/merge"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// shares adds up what the generators say of their shares of one load.
type shares struct {
	// latest is each generator's status, and received counts its whole windows.
	latest   []generator.Status
	received []int
	merger   merge.Merger
	// kept holds the merged windows. Of those, fresh have not been taken yet, and recent show the progress.
	kept          store.Condenser
	fresh, recent []result.Window
}

func newShares(generators int) *shares {
	s := &shares{latest: make([]generator.Status, generators), received: make([]int, generators)}
	s.merger = merge.Merger{Sources: generators, Emit: func(w result.Window) {
		s.kept.Add(w)
		s.fresh, s.recent = append(s.fresh, w), append(s.recent[max(len(s.recent)-recent, 0):], w)
	}}
	return s
}

func (s *shares) ready() bool {
	return !slices.ContainsFunc(s.latest, func(g generator.Status) bool { return !g.Ready })
}

func (s *shares) ended() bool {
	return !slices.ContainsFunc(s.latest, func(g generator.Status) bool { return !g.Ended })
}

// receive merges a generator's windows, which must come in order and without a gap.
func (s *shares) receive(index int, status generator.Status) error {
	for _, w := range status.Windows {
		if w.Index != s.received[index] {
			return errors.New("some of its measurements did not reach the controller. Run again")
		}
		s.merger.Add(w)
		if !w.Partial {
			s.received[index]++
		}
	}
	s.latest[index] = status
	return nil
}

// take returns the whole load so far, condensed, and the windows that are new since the last call.
func (s *shares) take() (sum result.Load, fresh []result.Window) {
	sum.Messages = map[string]string{}
	for _, status := range s.latest {
		if share := status.Load; share != nil {
			sum.Engine, sum.Elapsed = share.Engine, max(sum.Elapsed, share.Elapsed)
			sum.Threads, sum.Connected = sum.Threads+share.Threads, sum.Connected+share.Connected
			sum.Warmup.Add(share.Warmup)
			maps.Copy(sum.Messages, share.Messages)
			sum.Generations = merge.Generations(sum.Generations, share.Generations)
			sum.BytesRead, sum.Dropped = sum.BytesRead+share.BytesRead, sum.Dropped+share.Dropped
			sum.TLS, sum.Sessions = union(sum.TLS, share.TLS), union(sum.Sessions, share.Sessions)
		}
	}
	s.kept.Fill(&sum)
	fresh, s.fresh = s.fresh, nil
	return sum, fresh
}

func union[T comparable](a, b []T) []T {
	return append(a, slices.DeleteFunc(slices.Clone(b), func(item T) bool { return slices.Contains(a, item) })...)
}
