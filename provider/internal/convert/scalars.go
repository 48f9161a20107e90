package convert

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// String is the codec of a plain string.
var String = word[string]()

// Duration is the codec of a string such as "1m30s".
var Duration = formatted(formatDuration, parseDuration)

var (
	size = formatted(formatSize, spec.ParseSize)

	// words is a list as one line, since the time that Terraform takes for a list grows with the square of its length.
	words = formatted(func(list []string) string { return strings.Join(list, " ") }, func(text string) ([]string, error) {
		return strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || r == '\n' }), nil // a path may hold a space outside ASCII
	})

	boolean = Codec[bool]{
		Type:   types.BoolType,
		Encode: func(b bool) attr.Value { return types.BoolValue(b) },
		decode: func(_ *decoder, _ path.Path, value attr.Value, into *bool) { *into = value.(types.Bool).ValueBool() },
	}

	number = Codec[float64]{
		Type:   types.NumberType,
		Encode: encodeNumber,
		decode: func(d *decoder, at path.Path, value attr.Value, into *float64) {
			*into, _ = value.(types.Number).ValueBigFloat().Float64()
			if math.IsInf(*into, 0) {
				d.refuse(at, "is out of range")
			}
		},
	}
)

// encodeNumber converts a float as Terraform would read its shortest decimal form,
// so that 0.001 equals the literal 0.001, before a trip through state and after.
func encodeNumber(f float64) attr.Value {
	return types.NumberValue(cty.MustParseNumberVal(strconv.FormatFloat(f, 'g', -1, 64)).AsBigFloat())
}

func integer[T int | int64]() Codec[T] {
	return Codec[T]{
		Type:   types.NumberType,
		Encode: func(n T) attr.Value { return types.NumberValue(new(big.Float).SetInt64(int64(n))) },
		decode: func(d *decoder, at path.Path, value attr.Value, into *T) {
			given := value.(types.Number).ValueBigFloat()
			n, accuracy := given.Int64()
			*into = T(n)
			switch {
			case !given.IsInt():
				d.refuse(at, "must be a whole number")
			case accuracy != big.Exact || int64(*into) != n:
				d.refuse(at, "is out of range")
			}
		},
	}
}

func word[T ~string]() Codec[T] {
	return formatted(func(w T) string { return string(w) }, func(s string) (T, error) { return T(s), nil })
}

// formatted returns the codec of a value that Terraform holds as a string.
func formatted[T any](format func(T) string, parse func(string) (T, error)) Codec[T] {
	return Codec[T]{
		Type:   types.StringType,
		Encode: func(value T) attr.Value { return types.StringValue(format(value)) },
		decode: func(d *decoder, at path.Path, value attr.Value, into *T) {
			var err error
			if *into, err = parse(value.(types.String).ValueString()); err != nil {
				d.refuse(at, err.Error())
			}
		},
	}
}

// formatDuration drops trailing zero units: "5m", not "5m0s". Its output is in
// users' state, so a change to it, or to formatSize, would replace their runs.
func formatDuration(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

func parseDuration(s string) (time.Duration, error) {
	d, err := time.ParseDuration(s)
	if err != nil {
		return 0, fmt.Errorf(`%q is not a duration such as "250ms" or "30s"`, s)
	}
	return d, nil
}

// formatSize uses the largest unit that leaves no remainder.
func formatSize(bytes int64) string {
	units := []struct {
		name  string
		bytes int64
	}{
		{"TiB", 1 << 40}, {"TB", 1e12}, {"GiB", 1 << 30}, {"GB", 1e9},
		{"MiB", 1 << 20}, {"MB", 1e6}, {"KiB", 1 << 10}, {"kB", 1e3},
	}
	for _, unit := range units {
		if bytes != 0 && bytes%unit.bytes == 0 {
			return fmt.Sprintf("%d%s", bytes/unit.bytes, unit.name)
		}
	}
	return fmt.Sprintf("%dB", bytes)
}

// A request body has two attributes, of which one is null: text, which gives a
// readable diff, and base64, for the bytes that a Terraform string would change.
var (
	textBody = Codec[[]byte]{
		Type: types.StringType,
		Encode: func(body []byte) attr.Value {
			if !isText(body) {
				return types.StringNull()
			}
			return types.StringValue(string(body))
		},
		decode: func(_ *decoder, _ path.Path, value attr.Value, into *[]byte) {
			*into = []byte(value.(types.String).ValueString())
		},
	}

	// binaryBody must follow textBody in its object, to see a conflict with it.
	binaryBody = Codec[[]byte]{
		Type: types.StringType,
		Encode: func(body []byte) attr.Value {
			if isText(body) {
				return types.StringNull()
			}
			return types.StringValue(base64.StdEncoding.EncodeToString(body))
		},
		decode: func(d *decoder, at path.Path, value attr.Value, into *[]byte) {
			if *into != nil {
				d.refuse(at, "conflicts with body; set one of them to null")
				return
			}
			var err error
			if *into, err = base64.StdEncoding.DecodeString(value.(types.String).ValueString()); err != nil {
				d.refuse(at, err.Error())
			}
		},
	}
)

// isText reports whether a body is fit to print and survives Terraform, which
// takes only UTF-8 and normalises it to NFC.
func isText(body []byte) bool {
	unprintable := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t' }
	return utf8.Valid(body) && !bytes.ContainsFunc(body, unprintable) && cty.NormalizeString(string(body)) == string(body)
}
