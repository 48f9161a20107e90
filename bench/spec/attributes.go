package spec

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/gocty"
)

// attribute reads one attribute. It returns fallback for one that is absent or
// null, and for one that is wrong, which it reports.
func attribute[T any](b block, name string, fallback T, as func(cty.Value) (T, error)) T {
	attr := b.content.Attributes[name]
	if attr == nil {
		return fallback
	}
	value, diags := b.budget.evaluate(attr.Expr, &hcl.EvalContext{Functions: functions})
	if diags.HasErrors() {
		b.diags = append(b.diags, diags...)
		b.muted[b.prefix+name] = true
		return fallback
	}
	if value.IsNull() {
		if slices.Contains(b.schema.required, name) {
			b.refuse(name, "must not be null")
		}
		return fallback
	}
	out, err := as(value)
	if err != nil {
		b.refuse(name, "%v", err)
		return fallback
	}
	return out
}

// The functions below convert a value. Their errors follow the field's name.

func primitive[T any](value cty.Value, ty cty.Type, want string) (T, error) {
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

func inRange(number cty.Value) bool {
	exponent := number.AsBigFloat().MantExp(nil)
	return -maxExponent <= exponent && exponent <= maxExponent
}

func asString(value cty.Value) (string, error) {
	return primitive[string](value, cty.String, "a string")
}

func asBool(value cty.Value) (bool, error) {
	return primitive[bool](value, cty.Bool, "true or false")
}

func asInt(value cty.Value) (int, error) {
	return primitive[int](value, cty.Number, "a whole number in plain digits, such as 1000")
}

func asInt64(value cty.Value) (int64, error) {
	return primitive[int64](value, cty.Number, "a whole number in plain digits, such as 1000")
}

func asFloat(value cty.Value) (float64, error) {
	f, err := primitive[float64](value, cty.Number, "a number in plain digits, such as 1000 or 0.5")
	if math.IsInf(f, 0) {
		return 0, errors.New("is out of range")
	}
	return f, err
}

func asDuration(value cty.Value) (time.Duration, error) {
	text, err := primitive[string](value, cty.String, `a duration, such as "90s"`)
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

func asSize(value cty.Value) (int64, error) {
	text, err := primitive[string](value, cty.String, `a size, such as "4GiB"`)
	if err != nil {
		return 0, err
	}
	n, err := ParseSize(text)
	if err != nil {
		return 0, fmt.Errorf("is wrong: %w", err)
	}
	return n, nil
}

func asStrings(value cty.Value) ([]string, error) {
	if ty := value.Type(); value.IsNull() || !ty.IsTupleType() && !ty.IsListType() && !ty.IsSetType() {
		return nil, errors.New(`must be a list, such as ["a", "b"]`)
	}
	var out []string
	for i, item := range value.AsValueSlice() {
		text, err := asString(item)
		if err != nil {
			return nil, fmt.Errorf("item %d %w", i+1, err)
		}
		out = append(out, text)
	}
	return out, nil
}

// asMap converts a map of values. An empty one is nil, as if it were absent.
func asMap[T any](as func(cty.Value) (T, error)) func(cty.Value) (map[string]T, error) {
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

// pointerTo tells a value that is absent from one that is zero.
func pointerTo[T any](as func(cty.Value) (T, error)) func(cty.Value) (*T, error) {
	return func(value cty.Value) (*T, error) {
		out, err := as(value)
		return &out, err
	}
}
