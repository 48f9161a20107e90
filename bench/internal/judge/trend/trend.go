// Package trend follows figures over the runs of a history, and finds their lasting shifts.
// It imports analysis, spec, compare, figure and judge's helpers.
package trend

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Series is the results of many runs that can be compared with each other.
type Series struct {
	Key
	// CPUModels is what its runs ran on. Those on other models form other trends with the same key.
	CPUModels compare.CPUModels
	// Machine counts from 0 among the trends with this key, in the order of their first figures. Machines is how many there are.
	Machine, Machines int
	// Steps has one for each run that took part, oldest first.
	Steps []Step
	// Targets are in the order of their first appearance.
	Targets []Target
}

// Key is what the results of a trend have in common.
type Key struct {
	Profile, Suite, Scenario, Limits, Fingerprint string
	Shared                                        bool
}

// Step is a run's place in a trend.
type Step struct {
	// Run is an index into the digests.
	Run int
	// AfterPause is set if a run was due before this one, and did not come.
	AfterPause bool
}

// Target is one target's part in a trend.
type Target struct {
	Name string
	Kind spec.Kind
	// Results has one for each step, which is nil where the target was not run.
	Results []*DigestResult
	Lines   map[analysis.Metric]Line
	// Upgrades lists each change of version or build between results with figures.
	Upgrades []Upgrade
}

// Upgrade holds the last step of one version or build, and the first of the next.
type Upgrade struct{ From, To int }

// Line is one metric of one target.
type Line struct {
	Points []Point
	Shifts []Shift
}

// Point is a figure at a step.
type Point struct {
	Step int
	DigestFigure
	// AfterGap is set if no line may join this point to the one before.
	AfterGap bool
}

// Group sorts the results of runs, given oldest first, into trends. One without any figure is left out.
func Group(runs []Digest) []Series {
	var all []*Series
	families := map[Key]*family{}
	// A run that several reports have gathered was still measured only once.
	type measurement struct {
		Key
		target string
		run    int64
	}
	firstIn := map[measurement]int{}
	for i, run := range runs {
		for j := range run.Results {
			r := &run.Results[j]
			key := Key{r.Profile, r.Suite, r.Scenario, r.Limits, r.Fingerprint, r.Shared}
			m := measurement{key, r.Target, cmp.Or(r.Run, run.Started).UnixNano()}
			if first, seen := firstIn[m]; seen && first != i {
				continue
			}
			firstIn[m] = i
			if families[key] == nil {
				families[key] = &family{}
			}
			f := families[key]
			at := slices.IndexFunc(f.trends, func(t *Series) bool { return t.CPUModels.Like(r.CPUModels) })
			if at < 0 {
				at, f.trends = len(f.trends), append(f.trends, &Series{Key: key, CPUModels: compare.CPUModels{}})
				all = append(all, f.trends[at])
			}
			f.add(f.trends[at], i, r)
		}
	}
	var drawn []Series
	for _, t := range all {
		f := families[t.Key]
		if t.connect(f.timetable(t, runs)) {
			t.Machine, t.Machines = slices.Index(f.measured, t), len(f.measured)
			drawn = append(drawn, *t)
		}
	}
	return drawn
}

// GroupPaired is Group for only the results that were paired. A ratio cancels the machine, so models of CPU do not part them.
func GroupPaired(runs []Digest) []Series {
	paired := make([]Digest, len(runs))
	for i, run := range runs {
		paired[i].Started = run.Started
		for _, r := range run.Results {
			if r.Paired() {
				r.CPUModels = nil
				paired[i].Results = append(paired[i].Results, r)
			}
		}
	}
	return Group(paired)
}

// family is the trends with one key, which differ in their machines.
type family struct {
	// measured holds those of the trends that have figures, in the order in which they got their first.
	trends, measured []*Series
	// runs holds an index into the digests for each run that took part in any.
	runs []int
}

func (f *family) add(t *Series, run int, r *DigestResult) {
	if len(f.runs) == 0 || f.runs[len(f.runs)-1] != run {
		f.runs = append(f.runs, run)
	}
	if len(r.Figures) > 0 && !slices.Contains(f.measured, t) {
		f.measured = append(f.measured, t)
	}
	maps.Copy(t.CPUModels, r.CPUModels)
	t.add(run, r)
}

// timetable has a time for each step of t. A night on another machine is no missed night, so
// between two steps it counts only the longest time in which the whole family did not run.
func (f *family) timetable(t *Series, runs []Digest) timetable {
	times := timetable{runs[t.Steps[0].Run].Started}
	var longest time.Duration
	for i := slices.Index(f.runs, t.Steps[0].Run) + 1; len(times) < len(t.Steps); i++ {
		longest = max(longest, runs[f.runs[i]].Started.Sub(runs[f.runs[i-1]].Started))
		if f.runs[i] == t.Steps[len(times)].Run {
			times, longest = append(times, times[len(times)-1].Add(longest)), 0
		}
	}
	return times
}

func (t *Series) add(run int, r *DigestResult) {
	if len(t.Steps) == 0 || t.Steps[len(t.Steps)-1].Run != run {
		t.Steps = append(t.Steps, Step{Run: run})
	}
	i := slices.IndexFunc(t.Targets, func(target Target) bool { return target.Name == r.Target })
	if i < 0 {
		i, t.Targets = len(t.Targets), append(t.Targets, Target{Name: r.Target, Kind: r.Kind})
	}
	t.Targets[i].extend(len(t.Steps))
	t.Targets[i].Results[len(t.Steps)-1] = r
}

func (t *Target) extend(steps int) {
	t.Results = append(t.Results, make([]*DigestResult, steps-len(t.Results))...)
}

// connect draws the lines, and reports whether there are any.
func (t *Series) connect(times timetable) bool {
	longestGaps := times.longestGaps()
	missed := func(from, to int) bool { return times[to].Sub(times[from]) > longestGaps[to] }
	for i := 1; i < len(t.Steps); i++ {
		t.Steps[i].AfterPause = missed(i-1, i)
	}
	drawn := false
	for i := range t.Targets {
		target := &t.Targets[i]
		target.extend(len(t.Steps))
		target.Upgrades, target.Lines = target.upgrades(), map[analysis.Metric]Line{}
		for _, f := range figure.Charted() {
			if points := target.points(f.Name, missed); len(points) > 0 {
				line := Line{Points: points}
				if !f.InPoints() { // its ratios mean nothing near 0
					line.Shifts = findShifts(points)
				}
				target.Lines[f.Name], drawn = line, true
			}
		}
	}
	return drawn
}

// points breaks the line where the target ran and got no figure, or missed its
// turn. An extra run of other targets, between two nights, breaks nothing.
func (t *Target) points(metric analysis.Metric, missed func(from, to int) bool) []Point {
	var points []Point
	lacking := false
	for step, r := range t.Results {
		if r == nil {
			continue
		}
		value, ok := r.Figures[metric]
		if ok {
			gap := len(points) > 0 && (lacking || missed(points[len(points)-1].Step, step))
			points = append(points, Point{step, value, gap})
		}
		lacking = !ok
	}
	return points
}

func (t *Target) upgrades() []Upgrade {
	var upgrades []Upgrade
	last := -1
	for step, r := range t.Results {
		if r == nil || len(r.Figures) == 0 || r.Version+r.Build == "" {
			continue
		}
		if last >= 0 && (r.Version != t.Results[last].Version || r.Build != t.Results[last].Build) {
			upgrades = append(upgrades, Upgrade{last, step})
		}
		last = step
	}
	return upgrades
}

// timetable is when the runs of a trend started.
type timetable []time.Time

// longestGaps returns for each run how long before it another may lie, with none
// missed. It follows the nearby intervals, so a nightly may turn into a weekly.
func (t timetable) longestGaps() []time.Duration {
	const (
		nearby = 4
		// Runs that are started by hand keep no schedule, so less than a missed night is no gap.
		least = 36 * time.Hour
	)
	limits := make([]time.Duration, len(t))
	for i := 1; i < len(t); i++ {
		var intervals []time.Duration
		for j := max(i-nearby, 1); j <= min(i+nearby, len(t)-1); j++ {
			intervals = append(intervals, t[j].Sub(t[j-1]))
		}
		slices.Sort(intervals)
		limits[i] = max(intervals[(len(intervals)-1)/2]*3/2, least)
	}
	return limits
}
