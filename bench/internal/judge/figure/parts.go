package figure

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// PartKind is a kind of thing in a result that has figures of its own.
type PartKind string

// The kinds of part, as a sentence calls them.
const (
	OfEntry PartKind = "an entry of the mix"
	OfEvent PartKind = "an event"
)

// Of returns the figure of one part alone.
func (f *Figure) Of(part string) *Figure {
	narrowed := *f
	narrowed.Name, narrowed.Title = f.Name+"."+analysis.Metric(part), f.Title+" ("+part+")"
	narrowed.part, narrowed.Path, narrowed.Default, narrowed.Charted, narrowed.Columns, narrowed.Benchstat = part, f.PartPath, false, false, nil, ""
	holder, narrow := reflect.TypeFor[analysis.Entry](), verdict.Measured.OfEntry
	if f.Part == OfEvent {
		holder, narrow = reflect.TypeFor[analysis.Event](), verdict.Measured.OfEvent
	}
	narrowed.field = fieldAt(holder, f.PartPath)
	narrowed.Derive = func(m verdict.Measured) *analysis.Value { return f.Derive(narrow(m, part)) }
	return &narrowed
}

// ofParts lists the figures that each part of a kind has.
func ofParts(kind PartKind) []*Figure {
	return seq.Filter(all, func(f *Figure) bool { return f.Part == kind })
}

// CheckPart refuses the metric of an entry or an event that none of the results has, since a misspelt one would pass for ever.
func CheckPart(name analysis.Metric, results []analysis.Result) error {
	f := Named(name)
	if f.part == "" {
		return nil
	}
	var known []string
	for _, r := range results {
		known = append(known, f.Part.names(r.Settings.Profile)...)
	}
	if slices.Contains(known, f.part) {
		return nil
	}
	slices.Sort(known)
	return fmt.Errorf("%q in %s is not the name of %s; the run has %s", f.part, name, f.Part, cmp.Or(phrase.List(slices.Compact(known)), "none"))
}

func (k PartKind) names(p spec.Profile) []string {
	if k == OfEvent {
		return seq.Map(p.Events, func(e spec.Event) string { return e.Name })
	}
	return seq.Map(p.Mix, func(e spec.MixEntry) string { return e.Name })
}

// allOf lists every figure, and then those of the result's parts.
func allOf(r analysis.Result) []*Figure {
	figures := slices.Clip(all)
	for _, e := range r.Mix {
		figures = append(figures, seq.Map(ofParts(OfEntry), func(f *Figure) *Figure { return f.Of(e.Name) })...)
	}
	for _, e := range r.Events {
		figures = append(figures, seq.Map(ofParts(OfEvent), func(f *Figure) *Figure { return f.Of(e.Name) })...)
	}
	return figures
}

// narrow leaves a profile only the part of that name, and reports whether it has one.
func (k PartKind) narrow(p *spec.Profile, name string) bool {
	if k == OfEvent {
		p.Events = seq.Filter(p.Events, func(e spec.Event) bool { return e.Name == name })
		return p.Events != nil
	}
	p.Mix = seq.Filter(p.Mix, func(e spec.MixEntry) bool { return e.Name == name })
	return p.Mix != nil
}

// holder is the struct that a figure's field lies in, and its lists of lower bounds.
type holder struct {
	value   reflect.Value
	latency *analysis.Percentiles
	atLeast *[]string
}

// holderIn returns the result, or the figure's part of it. It is false if the result lacks that.
func (f *Figure) holderIn(r *analysis.Result) (holder, bool) {
	if f.part == "" {
		return holder{value: reflect.ValueOf(r).Elem(), latency: r.Latency}, true
	}
	for i := range r.Mix {
		if e := &r.Mix[i]; f.Part == OfEntry && e.Name == f.part {
			return holder{reflect.ValueOf(e).Elem(), e.Latency, &e.AtLeast}, true
		}
	}
	for i := range r.Events {
		if e := &r.Events[i]; f.Part == OfEvent && e.Name == f.part {
			return holder{value: reflect.ValueOf(e).Elem(), atLeast: &e.AtLeast}, true
		}
	}
	return holder{}, false
}
