package events

import (
	"maps"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

var (
	// ofConnections are the failures of a connection, which a reload causes sooner than an origin does.
	ofConnections = []result.Class{result.Connect, result.Reset, result.Refused, result.Truncated, result.Write}
	// ofWaiting are those that show only a while after their cause.
	ofWaiting = []result.Class{result.Timeout, result.Shed, result.Unfinished}
	// explainable leaves out a wrong reply and a malformed one, which no event excuses.
	explainable = slices.Concat(ofConnections, ofWaiting, []result.Class{result.Status})
)

// ownerOf returns the firing that explains a class of failure in a window, or nil.
func (a *Analysis) ownerOf(window int, class result.Class) *Firing {
	candidates := [...]*Firing{a.originEvent[window], a.reload[window]}
	if slices.Contains(ofConnections, class) {
		slices.Reverse(candidates[:])
	}
	for _, f := range candidates {
		if f != nil && slices.Contains(explainable, class) && (window <= f.last || slices.Contains(ofWaiting, class)) {
			return f
		}
	}
	return nil
}

// countRaces finds the requests of each window that crossed the close of an idle connection: the target was closing
// others at the time, and had not read them. One that it had read is at most a suspect, since it may have been dropped.
func (a *Analysis) countRaces(lostAtOrigins int64) {
	all := a.stage.Windows
	a.races, a.suspects = make([]int64, len(all)), make([]int64, len(all))
	total := capacity.Sum(all)
	// A target can also reset a connection on purpose, after it has forwarded the request.
	unread, unforwarded := min(total.Unread, max(total.Failures()-lostAtOrigins, 0)), max(total.ClosedAtOnce-lostAtOrigins, 0)
	for i, w := range all {
		if w.Unread+w.ClosedAtOnce > 0 && capacity.Sum(all[max(i-1, 0):min(i+2, len(all))]).IdleCloses > 0 {
			a.races[i], a.suspects[i] = min(w.Unread, unread), min(w.ClosedAtOnce, unforwarded)
			unread, unforwarded = unread-a.races[i], unforwarded-a.suspects[i]
		}
	}
}

// attribute gives each firing its failures and its closes, and takes them out of the excused windows.
func (a *Analysis) attribute() {
	a.Excused, a.explained = slices.Clone(a.Excused), make([]bool, len(a.Excused))
	var lastReload *Firing
	for i := range a.Excused {
		w := &a.Excused[i]
		a.attributeFailures(w, i)
		closer := a.ownerOf(i, result.Reset)
		if closer != nil && closer.isReload() {
			lastReload = closer
			closer.Races, closer.MaybeRaces = closer.Races+a.races[i], closer.MaybeRaces+a.suspects[i]
		}
		// An old process may keep a connection until that has served its next request.
		if closer == nil {
			closer = lastReload
		}
		if closer != nil {
			// More would be no part of the event: each connection may move twice, and go with a failure.
			room := 2*int64(a.stage.Plan.Connections) + closer.Lost.Failures() - closer.Closed
			closed := min(w.Reconnects, max(room, 0))
			closer.Closed, w.Reconnects = closer.Closed+closed, w.Reconnects-closed
		}
	}
	a.noteOverlaps()
}

func (a *Analysis) attributeFailures(w *result.Window, index int) {
	seen := w.Counts
	w.Failed = maps.Clone(seen.Failed)
	for class, n := range seen.Failed {
		owner := a.ownerOf(index, class)
		if owner == nil {
			continue
		}
		lost := result.Counts{Failed: map[result.Class]int64{class: n}}
		if class == result.Status {
			lost.Unexpected, lost.GRPCStatuses = seen.WrongStatuses(a.status), seen.GRPCStatuses
			w.Statuses, w.Unexpected, w.GRPCStatuses = nil, nil, nil
		}
		owner.Lost.Add(lost)
		delete(w.Failed, class)
		w.OK, a.explained[index] = w.OK+n, true
	}
}

// AddLateFailures gives a reload that the load's end cut off the failures of a light load that followed.
func (a Analysis) AddLateFailures(light result.Counts) {
	for _, f := range slices.Backward(a.Firings) {
		if f.CutOff {
			lost := result.Counts{Failed: maps.Clone(light.Failed), Unexpected: light.WrongStatuses(a.status), GRPCStatuses: light.GRPCStatuses}
			maps.DeleteFunc(lost.Failed, func(class result.Class, _ int64) bool { return !slices.Contains(explainable, class) })
			f.Lost.Add(lost)
			return
		}
	}
}

// noteOverlaps names the events that fired during each other, so that a failure may have been put down to the wrong one.
func (a *Analysis) noteOverlaps() {
	end := func(f *Firing) int { return a.windowAt(max(f.Done, f.At+f.Recovery.Length)) }
	for i, f := range a.Firings {
		for _, later := range a.Firings[i+1:] {
			if later.first > end(f) {
				break
			}
			if later.Name != f.Name {
				f.Overlaps, later.Overlaps = append(f.Overlaps, later.Name), append(later.Overlaps, f.Name)
			}
		}
	}
}
