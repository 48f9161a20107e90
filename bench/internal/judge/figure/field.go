package figure

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// latencyBlock holds the fields that name their lower bounds in Percentiles.AtLeast.
const latencyBlock = "latency_us."

// fieldAt finds the field of analysis.Result that a path of JSON names leads to. There must be one.
func fieldAt(path string) (index []int) {
	t := reflect.TypeFor[analysis.Result]()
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

// Whole reports whether the figure's field holds an integer.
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
	field, err := reflect.ValueOf(r).FieldByIndexErr(f.field)
	if err != nil || !reflect.Indirect(field).IsValid() { // its block, or the field itself, is nil
		return nil
	}
	level, isLatency := strings.CutPrefix(f.Path, latencyBlock)
	return &analysis.Value{
		Value:   reflect.Indirect(field).Convert(reflect.TypeFor[float64]()).Float(),
		AtLeast: isLatency && slices.Contains(r.Latency.AtLeast, level),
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
	field, err := reflect.ValueOf(r).Elem().FieldByIndexErr(f.field)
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
	if level, isLatency := strings.CutPrefix(f.Path, latencyBlock); isLatency && value.AtLeast {
		r.Latency.AtLeast = append(r.Latency.AtLeast, level)
	}
}
