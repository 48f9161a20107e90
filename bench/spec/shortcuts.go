package spec

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// cty is slow at some everyday things, and quadratic at others. Each function
// here gives the same answer sooner, so that long lists fit in the budget.

// shortcut answers a call that needs one item of a collection, or none. cty
// would walk all of it, in every pass of a loop.
func (b *budget) shortcut(name string, args []operand) (cty.Value, bool) {
	if len(args) == 0 || slices.ContainsFunc(args, func(arg operand) bool { return !isPresent(arg.value) || arg.diags.HasErrors() }) {
		return cty.NilVal, false
	}
	items := args[0].value
	switch {
	case name == "length" && len(args) == 1 && (isSequence(items) || items.Type().IsMapType()):
		return cty.NumberIntVal(int64(items.LengthInt())), true
	case name == "element" && len(args) == 2 && lengthOf(items) > 0 && args[1].value.Type() == cty.Number:
		if number := args[1].value.AsBigFloat(); isSmallInteger(number) && number.Sign() >= 0 {
			index, _ := number.Int64()
			return items.Index(cty.NumberIntVal(index % int64(items.LengthInt()))), true
		}
	case name == "lookup" && len(args) == 3 && items.Type().IsObjectType():
		key, ok := knownText(spellInteger(args[1].value))
		if !ok || !b.spend(textSteps(key)) {
			break
		}
		if items.Type().HasAttribute(key) {
			return items.GetAttr(key), true
		}
		return args[2].value, true
	}
	return cty.NilVal, false
}

// spellInteger converts a small whole number to a string, and leaves any other value as it is.
func spellInteger(value cty.Value) cty.Value {
	if value.Type() != cty.Number || !isPresent(value) {
		return value
	}
	number := value.AsBigFloat()
	if !isSmallInteger(number) {
		return value
	}
	f, _ := number.Float64()
	return cty.StringVal(strconv.FormatFloat(f, 'f', 0, 64))
}

// toList converts a sequence to a list of strings, or with no element type to a
// list of the type that all its items have. It leaves any other value as it is.
func toList(value cty.Value, element cty.Type) cty.Value {
	if lengthOf(value) == 0 {
		return value
	}
	items := value.AsValueSlice()
	if element == cty.DynamicPseudoType {
		if !haveOneType(items) {
			return value
		}
		return cty.ListVal(items)
	}
	for i, item := range items {
		text, err := convert.Convert(spellInteger(item), element)
		if err != nil {
			return value
		}
		items[i] = text
	}
	return cty.ListVal(items)
}

// alignResults converts the results of a conditional such as `on ? items : []`
// to lists or maps, where HCL would and all their items have one type.
func alignResults(yes, no cty.Value) (cty.Value, cty.Value) {
	lists := isSequence(yes) && isSequence(no)
	objects := isPresent(yes) && isPresent(no) && yes.Type().IsObjectType() && no.Type().IsObjectType()
	if !lists && !objects || yes.LengthInt() == no.LengthInt() {
		return yes, no
	}
	items := slices.Concat(yes.AsValueSlice(), no.AsValueSlice())
	if !haveOneType(items) {
		return yes, no
	}
	alignedYes, alignedNo := toCollection(yes, items[0].Type()), toCollection(no, items[0].Type())
	if !alignedYes.Type().Equals(alignedNo.Type()) {
		return yes, no
	}
	return alignedYes, alignedNo
}

// toCollection makes a list of a tuple, or a map of an object, whose items all have one type.
func toCollection(value cty.Value, element cty.Type) cty.Value {
	switch ty, empty := value.Type(), value.LengthInt() == 0; {
	case ty.IsTupleType() && empty:
		return cty.ListValEmpty(element)
	case ty.IsTupleType():
		return cty.ListVal(value.AsValueSlice())
	case ty.IsObjectType() && empty:
		return cty.MapValEmpty(element)
	case ty.IsObjectType():
		return cty.MapVal(value.AsValueMap())
	}
	return value
}

func haveOneType(items []cty.Value) bool {
	ty := items[0].Type()
	return !ty.HasDynamicTypes() && !slices.ContainsFunc(items, func(item cty.Value) bool { return !item.Type().Equals(ty) })
}

// distinctFunc is cty's distinct, which compares every pair of items.
var distinctFunc = function.New(&function.Spec{
	Params:       stdlib.DistinctFunc.Params(),
	Type:         func(args []cty.Value) (cty.Type, error) { return args[0].Type(), nil },
	RefineResult: (*cty.RefinementBuilder).NotNull,
	Impl: func(args []cty.Value, ty cty.Type) (cty.Value, error) {
		if !args[0].IsWhollyKnown() {
			return cty.UnknownVal(ty), nil
		}
		if args[0].LengthInt() == 0 {
			return args[0], nil
		}
		var kept []cty.Value
		seen := map[string]bool{}
		for _, item := range args[0].Elements() {
			var key strings.Builder
			writeIdentity(&key, item)
			if !seen[key.String()] {
				seen[key.String()] = true
				kept = append(kept, item)
			}
		}
		return cty.ListVal(kept), nil
	},
})

// writeIdentity writes a text that two values of one type share only if they are equal.
func writeIdentity(w *strings.Builder, value cty.Value) {
	switch ty := value.Type(); {
	case value.IsNull():
		w.WriteString("null")
	case ty == cty.String:
		w.WriteString(strconv.Quote(value.AsString()))
	case ty == cty.Bool:
		w.WriteString(strconv.FormatBool(value.True()))
	case ty == cty.Number:
		if number := value.AsBigFloat(); number.IsInt() {
			whole, _ := number.Int(nil)
			w.WriteString(whole.String())
		} else {
			w.WriteString(number.Text('f', -1))
		}
	default:
		w.WriteByte('[')
		for key, item := range value.Elements() {
			writeIdentity(w, key)
			writeIdentity(w, item)
		}
		w.WriteByte(']')
	}
	w.WriteByte(',')
}
