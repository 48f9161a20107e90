package eval

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/gocty"
)

// A Converter turns a value into a T. Its errors follow the name of the field.
type Converter[T any] func(cty.Value) (T, error)

// Primitive converts a value to a string, number or bool. Its error says that it must be want.
func Primitive[T any](value cty.Value, ty cty.Type, want string) (T, error) {
	var out T
	if value.IsNull() {
		return out, fmt.Errorf("must be %s, not null", want)
	}
	if value.Type() == cty.Number && value.IsKnown() && !inRange(value) {
		return out, errors.New("is out of range")
	}
	// Reading digits takes quadratic time.
	if text, _ := knownText(value); ty == cty.Number && len(text) > maxWordLength {
		return out, fmt.Errorf("must be %s", want)
	}
	converted, err := convert.Convert(value, ty)
	if err != nil || gocty.FromCtyValue(converted, &out) != nil {
		return out, fmt.Errorf("must be %s", want)
	}
	return out, nil
}

// AsString converts a string.
func AsString(value cty.Value) (string, error) {
	return Primitive[string](value, cty.String, "a string")
}

// AsBool converts true or false.
func AsBool(value cty.Value) (bool, error) {
	return Primitive[bool](value, cty.Bool, "true or false")
}

// AsInt converts a whole number.
func AsInt(value cty.Value) (int, error) {
	return Primitive[int](value, cty.Number, "a whole number in plain digits, such as 1000")
}

// AsInt64 is AsInt for a number that may be large.
func AsInt64(value cty.Value) (int64, error) {
	return Primitive[int64](value, cty.Number, "a whole number in plain digits, such as 1000")
}

// AsFloat converts a finite number.
func AsFloat(value cty.Value) (float64, error) {
	f, err := Primitive[float64](value, cty.Number, "a number in plain digits, such as 1000 or 0.5")
	if math.IsInf(f, 0) {
		return 0, errors.New("is out of range")
	}
	return f, err
}

// AsDuration converts a text such as "90s".
func AsDuration(value cty.Value) (time.Duration, error) {
	text, err := Primitive[string](value, cty.String, `a duration, such as "90s"`)
	if err != nil {
		return 0, err
	}
	text = strings.TrimSpace(text)
	if d, err := time.ParseDuration(text); err == nil {
		return d, nil
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return 0, fmt.Errorf(`has no unit. Did you mean "%[1]ss" or "%[1]sms"?`, text)
	}
	return 0, fmt.Errorf(`must be a duration, such as "250ms", "90s" or "1m30s", not %q`, text)
}

// AsStrings converts a list of strings. An empty one is nil.
func AsStrings(value cty.Value) ([]string, error) {
	if ty := value.Type(); value.IsNull() || !ty.IsTupleType() && !ty.IsListType() && !ty.IsSetType() {
		return nil, errors.New(`must be a list, such as ["a", "b"]`)
	}
	var out []string
	for i, item := range value.AsValueSlice() {
		text, err := AsString(item)
		if err != nil {
			return nil, fmt.Errorf("item %d %w", i+1, err)
		}
		out = append(out, text)
	}
	return out, nil
}

// AsMap converts a map of values. An empty one is nil, as if it were absent.
func AsMap[T any](as Converter[T]) Converter[map[string]T] {
	return func(value cty.Value) (map[string]T, error) {
		if ty := value.Type(); value.IsNull() || !ty.IsObjectType() && !ty.IsMapType() {
			return nil, errors.New(`must be a map, such as { "key" = "value" }`)
		}
		items := value.AsValueMap()
		var out map[string]T
		if len(items) > 0 {
			out = make(map[string]T, len(items))
		}
		for _, key := range slices.Sorted(maps.Keys(items)) {
			item, err := as(items[key])
			if err != nil {
				return nil, fmt.Errorf("entry %q %w", key, err)
			}
			out[key] = item
		}
		return out, nil
	}
}

// PointerTo tells a value that is absent from one that is zero.
func PointerTo[T any](as Converter[T]) Converter[*T] {
	return func(value cty.Value) (*T, error) {
		out, err := as(value)
		return &out, err
	}
}

// OrNull lets null stand for a setting that is left out.
func OrNull[T any](as Converter[T]) Converter[T] {
	return func(value cty.Value) (T, error) {
		if value.IsNull() {
			var none T
			return none, nil
		}
		return as(value)
	}
}

// Checked refuses the values for which ok is false. The format has one verb, for the value.
func Checked[T any](as Converter[T], ok func(T) bool, format string) Converter[T] {
	return func(value cty.Value) (T, error) {
		out, err := as(value)
		if err == nil && !ok(out) {
			var none T
			return none, fmt.Errorf(format, out)
		}
		return out, err
	}
}
