package figure

import (
	"cmp"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
)

// Derive gives the result of one turn its figures.
func Derive(r *analysis.Result, m verdict.Measured) {
	finished := len(r.Checks) > 0
	for _, f := range allOf(*r) {
		if f.Derive != nil && m.Workload.In(f.For) && (r.Measured() || f.EvenIfInvalid && finished) {
			f.set(r, f.Derive(m))
		}
	}
}

// Combine gives a result the figures of its rounds, and their spread.
func Combine(r *analysis.Result, rounds []analysis.Result) {
	r.Other, r.Spread = nil, map[analysis.Metric]analysis.Spread{}
	for _, f := range allOf(*r) {
		values := seq.Filter(seq.Map(rounds, f.In), func(v *analysis.Value) bool { return v != nil })
		if f.Derive != nil {
			f.set(r, f.combine(values, len(rounds)))
		}
		if each := slices.Concat(seq.Map(rounds, f.rounds)...); (values != nil || f.AbsentIsZero) && len(each) == len(rounds) {
			r.Spread[f.Name] = stats.NewSpread(each)
		}
	}
}

func (f *Figure) combine(values []*analysis.Value, rounds int) *analysis.Value {
	switch {
	case values != nil && f.WorstRound:
		return slices.MinFunc(values, func(a, b *analysis.Value) int { return int(f.Better) * cmp.Compare(a.Value, b.Value) })
	case len(values) < rounds: // the median of the others would flatter a target that sometimes falls short
		return nil
	}
	numbers := seq.Map(values, func(v *analysis.Value) float64 { return v.Value })
	return &analysis.Value{Value: stats.Tidy(stats.Median(numbers)), AtLeast: stats.MedianIsBound(numbers, func(i int) bool { return values[i].AtLeast })}
}

// rounds returns what there is to judge in a result without a spread: a single round, or one that an earlier release rendered.
func (f *Figure) rounds(r analysis.Result) []float64 {
	if f.StandIn != nil {
		if rounds := f.StandIn(r); rounds != nil {
			return rounds
		}
	}
	if value := f.In(r); value != nil {
		return []float64{value.Value}
	} else if f.AbsentIsZero && r.Measured() && f.Applies(r) {
		return []float64{0}
	}
	return nil
}

// Spread returns the rounds that the figure is judged on.
func (f *Figure) Spread(r analysis.Result) (s analysis.Spread, found bool) {
	if stored := r.Spread[f.Name]; len(stored.Rounds) > 0 {
		return stored, r.Measured()
	}
	if rounds := f.rounds(r); rounds != nil {
		return stats.NewSpread(rounds), r.Measured()
	}
	return s, false
}

// Has reports whether there is anything to judge.
func (f *Figure) Has(r analysis.Result) bool {
	_, found := f.Spread(r)
	return found
}

// Overall returns the one value that stands for the rounds: their median, or the worst.
func (f *Figure) Overall(r analysis.Result) (value float64, found bool) {
	s, found := f.Spread(r)
	switch {
	case !f.WorstRound:
		return s.Median, found
	case f.Better == Higher:
		return s.Min, found
	}
	return s.Max, found
}

// AtLeast reports whether a result's figure is only a lower bound.
func (f *Figure) AtLeast(r analysis.Result) bool {
	if f.AtCapacity != nil {
		return r.Bottleneck != nil && *r.Bottleneck != analysis.AtTarget && f.AtCapacity(r)
	}
	value := f.In(r)
	return value != nil && value.AtLeast
}

// OwnPace reports whether a rate, though a lower bound on the target's capacity, is exactly how
// fast the target answered its connections. Under the same load, a fall of it is then the target's doing.
func (f *Figure) OwnPace(r analysis.Result) bool {
	return f.AtCapacity != nil && f.AtLeast(r) &&
		(*r.Bottleneck == analysis.AtConnections || *r.Bottleneck == analysis.AtUnknown && (r.Status == analysis.OK || r.Settings.ClosedLoop))
}

// Flawless reports whether the figure is as good as the load allows, and so is no loss whatever came before.
func (f *Figure) Flawless(r analysis.Result) bool {
	spread, found := f.Spread(r)
	return found && (f.InPoints() && f.Better == Lower && spread.Median <= f.Floor || f.AtCapacity != nil && KeptUp(r) && f.AtCapacity(r))
}

// KeptUp reports whether the load ended before the target reached any limit.
func KeptUp(r analysis.Result) bool { return r.Bottleneck != nil && *r.Bottleneck == analysis.AtNone }

// exact returns a value that is no bound.
func exact[T int64 | float64](value T) *analysis.Value { return &analysis.Value{Value: float64(value)} }

// ifRead is exact for a reading that may be missing.
func ifRead[T int64 | float64](value *T) *analysis.Value {
	if value == nil {
		return nil
	}
	return exact(*value)
}

func always(analysis.Result) bool { return true }

func because(reason string) func(analysis.Result) string {
	return func(analysis.Result) string { return reason }
}

// latencyBlock holds the fields that name their lower bounds in Percentiles.AtLeast.
const latencyBlock = "latency_us."

// fieldAt finds the field of a struct that a path of JSON names leads to. There must be one.
func fieldAt(t reflect.Type, path string) (index []int) {
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		fields := reflect.VisibleFields(t)
		field := fields[slices.IndexFunc(fields, func(f reflect.StructField) bool { return strings.Split(f.Tag.Get("json"), ",")[0] == name })]
		index, t = append(index, field.Index...), field.Type
	}
	return index
}

// boundsIn returns the list that names the figure if it is a lower bound, or nil, and its name there.
func (f *Figure) boundsIn(h holder) (list *[]string, name string) {
	if level, isLatency := strings.CutPrefix(f.Path, latencyBlock); isLatency {
		return &h.latency.AtLeast, level
	}
	return h.atLeast, f.Path
}

// Whole reports whether the field of a figure that is not narrowed holds an integer.
func (f *Figure) Whole() bool {
	t := reflect.TypeFor[analysis.Result]().FieldByIndex(f.field).Type
	return t == reflect.TypeFor[int64]() || t == reflect.TypeFor[*int64]()
}

// In returns the value that a result holds, or nil.
func (f *Figure) In(r analysis.Result) *analysis.Value {
	if f.field == nil {
		if value, found := r.Other[f.Name]; found {
			return &value
		}
		return nil
	}
	h, found := f.holderIn(&r)
	if !found {
		return nil
	}
	field, err := h.value.FieldByIndexErr(f.field)
	if err != nil || !reflect.Indirect(field).IsValid() { // its block, or the field itself, is nil
		return nil
	}
	bounds, name := f.boundsIn(h)
	return &analysis.Value{
		Value:   reflect.Indirect(field).Convert(reflect.TypeFor[float64]()).Float(),
		AtLeast: bounds != nil && slices.Contains(*bounds, name),
	}
}

// set stores a value, or its absence. The block that the field lies in must be the result's own, or nil.
func (f *Figure) set(r *analysis.Result, value *analysis.Value) {
	if f.field == nil {
		if value != nil {
			other := map[analysis.Metric]analysis.Value{f.Name: *value}
			maps.Copy(other, r.Other)
			r.Other = other
		}
		return
	}
	h, _ := f.holderIn(r)
	field, err := h.value.FieldByIndexErr(f.field)
	switch {
	case err != nil:
		return
	case value == nil:
		field.SetZero()
		return
	case field.Kind() == reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	if field.CanInt() {
		field.SetInt(int64(math.Round(value.Value)))
	} else {
		field.SetFloat(value.Value)
	}
	if bounds, name := f.boundsIn(h); bounds != nil && value.AtLeast {
		*bounds = append(*bounds, name)
	}
}
