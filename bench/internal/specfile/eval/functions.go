package eval

import (
	"encoding/base64"
	"errors"
	"math"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// functions are named as in Terraform, which has all but tobytes. None reads a file, the clock or the
// environment, so a program renders at apply as it did at plan. Every call pays for the
// size of its arguments and its result. One that can build more, or work longer, needs a price.
var functions = map[string]struct {
	function.Function
	price price
}{
	"abs":          {stdlib.AbsoluteFunc, nil},
	"base64decode": {textFunction(base64Decode), nil},
	"base64encode": {textFunction(func(s string) (string, error) { return base64.StdEncoding.EncodeToString([]byte(s)), nil }), nil},
	"can":          {tryfunc.CanFunc, nil},
	"ceil":         {stdlib.CeilFunc, nil},
	"chomp":        {stdlib.ChompFunc, slow(15)},
	"coalesce":     {stdlib.CoalesceFunc, func(b *Budget, args []operand) { b.chargeUnification(args...) }},
	"compact":      {stdlib.CompactFunc, nil},
	"concat":       {stdlib.ConcatFunc, priceConcat},
	"contains":     {stdlib.ContainsFunc, func(b *Budget, args []operand) { b.Spend(times(lengthOf(args[0].value), args[1].steps)) }},
	"distinct":     {stdlib.DistinctFunc, func(b *Budget, args []operand) { b.Spend(times(lengthOf(args[0].value), 2*args[0].steps)) }},
	"element":      {stdlib.ElementFunc, nil},
	"flatten":      {stdlib.FlattenFunc, nil},
	"floor":        {stdlib.FloorFunc, nil},
	"format":       {stdlib.FormatFunc, priceFormat},
	"formatlist":   {stdlib.FormatListFunc, priceFormatList},
	"indent":       {stdlib.IndentFunc, priceIndent},
	"join":         {stdlib.JoinFunc, priceJoin},
	"jsondecode":   {stdlib.JSONDecodeFunc, priceJSONDecode},
	"jsonencode":   {stdlib.JSONEncodeFunc, printing(4)},
	"keys":         {stdlib.KeysFunc, nil},
	"length":       {stdlib.LengthFunc, nil},
	"lookup":       {stdlib.LookupFunc, priceLookup},
	"lower":        {stdlib.LowerFunc, nil},
	"max":          {stdlib.MaxFunc, nil},
	"merge":        {stdlib.MergeFunc, nil},
	"min":          {stdlib.MinFunc, nil},
	"pow":          {stdlib.PowFunc, nil},
	"range":        {stdlib.RangeFunc, priceRange},
	"regex":        {stdlib.RegexFunc, priceRegex},
	"regexall":     {stdlib.RegexAllFunc, priceRegexAll},
	"regexreplace": {stdlib.RegexReplaceFunc, priceRegexReplace},
	"replace":      {stdlib.ReplaceFunc, priceReplace},
	"reverse":      {stdlib.ReverseListFunc, nil},
	"slice":        {stdlib.SliceFunc, nil},
	"sort":         {stdlib.SortFunc, slow(2)},
	"split":        {stdlib.SplitFunc, priceSplit},
	"strlen":       {stdlib.StrlenFunc, slow(2)},
	"substr":       {stdlib.SubstrFunc, slow(5)},
	"tobool":       {stdlib.MakeToFunc(cty.Bool), nil},
	"tobytes":      {toBytes, slow(10)},
	"tonumber":     {stdlib.MakeToFunc(cty.Number), func(b *Budget, args []operand) { b.chargeNumberParsing(args[0].value) }},
	"tostring":     {stdlib.MakeToFunc(cty.String), printing(0)},
	"trim":         {stdlib.TrimFunc, func(b *Budget, args []operand) { b.Spend(times(args[0].steps, args[1].steps) / 100) }},
	"trimprefix":   {stdlib.TrimPrefixFunc, nil},
	"trimspace":    {stdlib.TrimSpaceFunc, nil},
	"trimsuffix":   {stdlib.TrimSuffixFunc, nil},
	"try":          {tryfunc.TryFunc, nil},
	"upper":        {stdlib.UpperFunc, nil},
	"urldecode":    {textFunction(url.QueryUnescape), nil},
	"urlencode":    {textFunction(func(s string) (string, error) { return url.QueryEscape(s), nil }), nil},
	"values":       {stdlib.ValuesFunc, nil},
	"yamlencode":   {yaml.YAMLEncodeFunc, printing(10)},
	"zipmap":       {stdlib.ZipmapFunc, nil},
}

var plainFunctions = sync.OnceValue(func() map[string]function.Function {
	plain := map[string]function.Function{}
	for name, f := range functions {
		plain[name] = f.Function
	}
	return plain
})

// Context returns the context in which an expression sees the variables and every function.
func Context(variables map[string]cty.Value) *hcl.EvalContext {
	return &hcl.EvalContext{Variables: variables, Functions: plainFunctions()}
}

func textFunction(convert func(string) (string, error)) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: "text", Type: cty.String}},
		Type:   function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			text, err := convert(args[0].AsString())
			if err == nil && !utf8.ValidString(text) {
				err = errors.New("the result is not UTF-8 text")
			}
			return cty.StringVal(text), err
		},
	})
}

func base64Decode(text string) (string, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	return string(data), err
}

// A price charges for a call before it is made. It gets at least the arguments
// that the function requires, but they may be null, unknown or of the wrong type.
type price func(*Budget, []operand)

// slow prices a function that takes several steps for each step of its first argument.
func slow(factor int) price {
	return func(b *Budget, args []operand) { b.Spend(times(args[0].steps, factor)) }
}

// printing is slow for a function that also spells out numbers.
func printing(factor int) price {
	return func(b *Budget, args []operand) { b.Spend(times(args[0].steps, factor) + args[0].printing) }
}

func priceConcat(b *Budget, args []operand) {
	for _, arg := range args {
		if !arg.value.Type().IsListType() {
			return
		}
	}
	b.chargeUnification(args...)
}

func priceLookup(b *Budget, args []operand) {
	// The default is converted to the type of a map's elements.
	if args[0].value.Type().IsMapType() {
		b.chargeNumberParsing(args[2].value)
		b.Spend(args[2].conversionSteps())
	}
}

func priceIndent(b *Budget, args []operand) {
	spaces := int64(min(max(floatOf(args[0].value), 0), maxBlockSteps))
	b.Spend(times(1+strings.Count(textOf(args[1].value), "\n"), spaces*BuildSteps))
}

func priceJoin(b *Budget, args []operand) {
	separator := textSteps(textOf(args[0].value))
	for _, list := range args[1:] {
		b.Spend(times(lengthOf(list.value), separator*BuildSteps))
	}
}

func priceReplace(b *Budget, args []operand) {
	matches := strings.Count(textOf(args[0].value), textOf(args[1].value))
	b.Spend(times(matches, 1+textSteps(textOf(args[2].value))*BuildSteps))
}

func priceSplit(b *Budget, args []operand) {
	b.Spend(times(strings.Count(textOf(args[1].value), textOf(args[0].value)), 2*valueSteps))
}

func priceRange(b *Budget, args []operand) {
	const most = 1024 // cty refuses a longer range, but only once it has built this much
	bounds := [3]float64{0, 0, 1}
	var each int64
	for i, arg := range args[:min(len(args), len(bounds))] {
		bounds[i] = floatOf(arg.value)
		each += arg.steps
	}
	// The second term covers what a float64 rounds away.
	length := (math.Abs(bounds[1]-bounds[0]) + math.Abs(bounds[0])/(1<<50)) / math.Abs(bounds[2])
	if math.IsNaN(length) || length > most {
		length = most
	}
	b.Spend(times(int(length), callSteps+each))
}

// priceJSONDecode allows for cty reading each part again for every bracket around it.
func priceJSONDecode(b *Budget, args []operand) {
	text := textOf(args[0].value)
	var depth, digits int64
	quoted, escaped := false, false
	for i := 0; i < len(text) && !b.Exhausted(); i++ {
		steps := 2 * (1 + depth)
		switch c := text[i]; {
		case escaped:
			escaped = false
		case quoted:
			quoted, escaped = c != '"', c == '\\'
		case c >= '0' && c <= '9':
			digits++
			steps += digits / 50
		case c == '"':
			quoted = true
		case c == '[' || c == '{':
			depth++
			fallthrough
		case c == ',' || c == ':':
			digits = 0
			steps += 3 * callSteps
		case c == ']' || c == '}':
			depth = max(depth-1, 0)
		}
		b.Spend(steps)
	}
}

// formatVerb matches a verb's width, precision, argument and letter, or else "%%".
var formatVerb = regexp.MustCompile(`%(?:%|[-+ #0]*(\d*)(?:\.(\d*))?(?:\[(\d+)\])?([a-zA-Z]))`)

func priceFormat(b *Budget, args []operand) { b.chargeFormat(args, 1, false) }

func priceFormatList(b *Budget, args []operand) {
	rows := 1
	for _, arg := range args[1:] {
		rows = max(rows, lengthOf(arg.value))
	}
	for _, arg := range args[1:] {
		if !isSequence(arg.value) {
			b.Spend(times(rows, arg.steps))
		}
	}
	b.chargeFormat(args, rows, true)
}

// chargeFormat charges for applying a format to each of several rows. With
// spread, a list gives one item to each row.
func (b *Budget) chargeFormat(args []operand, rows int, spread bool) {
	format := textOf(args[0].value)
	b.Spend(times(len(format), 10) + times(rows, callSteps+textSteps(format)*BuildSteps))
	for next := int64(1); !b.Exhausted(); {
		verb := formatVerb.FindStringSubmatch(format)
		if verb == nil {
			return
		}
		_, format, _ = strings.Cut(format, verb[0])
		width, precision, position, letter := verb[1], verb[2], verb[3], verb[4]
		b.Spend(callSteps)
		if letter == "" {
			continue
		}
		if position != "" {
			next = countOf(position)
		}
		if next >= int64(len(args)) {
			// cty refuses this, unless the position overflows into another.
			b.Spend(next * 2)
			return
		}
		padding := countOf(width)
		if letter != "s" && letter != "q" {
			padding += countOf(precision)
		}
		b.Spend(times(rows, callSteps+padding*BuildSteps))
		b.chargeVerb(letter, args[next], rows, spread)
		next++
	}
}

func (b *Budget) chargeVerb(letter string, arg operand, rows int, spread bool) {
	items := []cty.Value{arg.value}
	if spread && isSequence(arg.value) {
		items, rows = arg.value.AsValueSlice(), 1
	}
	before := b.spent
	b.Spend(arg.steps * BuildSteps)
	if !strings.ContainsAny(letter, "bdoxX") {
		b.Spend(arg.printing)
	}
	if !strings.ContainsAny(letter, "sqtv") {
		for _, item := range items {
			b.chargeNumberParsing(item)
		}
	}
	b.Spend(times(rows-1, b.spent-before))
}

// countOf reads digits. It is 0 for none, and stops at the size of the budget.
func countOf(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64) // the largest int64, if it is larger
	return min(n, maxBlockSteps)
}

// The functions below return what a function will make of an argument, or zero if it cannot use it.

func textOf(value cty.Value) string {
	converted, err := convert.Convert(value, cty.String)
	if err != nil {
		return ""
	}
	text, _ := knownText(converted)
	return text
}

func floatOf(value cty.Value) float64 {
	converted, err := convert.Convert(value, cty.Number)
	if err != nil || !isPresent(converted) {
		return 0
	}
	f, _ := converted.AsBigFloat().Float64()
	return f
}

func lengthOf(value cty.Value) int {
	if !isSequence(value) {
		return 0
	}
	return value.LengthInt()
}
