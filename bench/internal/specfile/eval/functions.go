package eval

import (
	"encoding/base64"
	"errors"
	"net/url"
	"sync"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// functions are named as in Terraform. None reads a file, the clock or the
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
