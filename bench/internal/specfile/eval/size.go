package eval

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// ParseSize is spec.ParseSize.
func ParseSize(s string) (int64, error) {
	text := strings.ToLower(strings.TrimSpace(s))
	if strings.Contains(text, ",") {
		return 0, fmt.Errorf(`the comma in the size %q is ambiguous; write "1.5GiB" or "1500MiB"`, s)
	}
	unit := strings.TrimLeft(text, "0123456789. ")
	switch unit {
	case "k", "m", "g", "t":
		text += "ib"
	case "", "b":
		if strings.Contains(text, ".") {
			return 0, fmt.Errorf(`the size %q is not a whole number of bytes; add a unit, as in "1.5MiB"`, s)
		}
	}
	n, err := humanize.ParseBytes(text)
	if err != nil || n > math.MaxInt64 {
		return 0, fmt.Errorf(`%q is not a size; write one like "64", "512MB" or "4GiB"`, s)
	}
	return int64(n), nil
}

var toBytes = function.New(&function.Spec{
	Params: []function.Parameter{{Name: "size", Type: cty.String}},
	Type:   function.StaticReturnType(cty.Number),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		n, err := ParseSize(args[0].AsString())
		return cty.NumberIntVal(n), err
	},
})
