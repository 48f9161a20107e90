package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
)

// call evaluates the arguments of a call, and charges for the function before it runs.
func (b *Budget) call(e hclsyntax.FunctionCallExpr, ctx *hcl.EvalContext) hclsyntax.Expression {
	b.Spend(callSteps)
	f, ok := functions[e.Name]
	switch {
	case !ok:
		// HCL compares the name with every function's, for a suggestion.
		b.Spend(times(len(functions), valueSteps+10*len(e.Name)))
		fallthrough
	case e.Name == "try" || e.Name == "can":
		// These evaluate their own arguments, and walk the result.
		e.Args = meterAll(e.Args, b.walked)
		return &e
	}

	args := b.arguments(&e, ctx)
	value, answered := b.shortcut(e.Name, args)
	if answered && !e.ExpandFinal {
		return operand{Expression: &e, value: value}
	}
	e.Args = make([]hclsyntax.Expression, len(args))
	params, rest := f.Params(), f.VarParam()
	for i := range args {
		param := rest
		if i < len(params) {
			param = &params[i]
		}
		args[i] = b.argument(args[i], param)
		e.Args[i] = args[i]
	}
	if f.price != nil && len(args) >= len(params) && !b.Exhausted() {
		f.price(b, args)
	}
	return b.unlessExhausted(metered{&e, b.result})
}

// arguments evaluates the arguments of a call, and spreads a final one that has an ellipsis.
// If that is no list, the ellipsis stays, for HCL to report.
func (b *Budget) arguments(e *hclsyntax.FunctionCallExpr, ctx *hcl.EvalContext) []operand {
	args := make([]operand, len(e.Args))
	for i, arg := range e.Args {
		args[i] = b.unwalked(arg, ctx)
	}
	if !e.ExpandFinal {
		return args
	}
	last := args[len(args)-1]
	if !isSequence(last.value) || last.diags.HasErrors() || !b.Spend(times(last.value.LengthInt(), callSteps)) {
		return args
	}
	args, e.ExpandFinal = args[:len(args)-1], false
	for _, item := range last.value.Elements() {
		args = append(args, operand{Expression: last.Expression, value: item})
	}
	return args
}

// argument charges for converting an argument to its parameter's type, and for cty's walks through it.
func (b *Budget) argument(arg operand, param *function.Parameter) operand {
	want := cty.DynamicPseudoType
	if param != nil {
		want = param.Type
	}
	if want == cty.String {
		arg.value = integerToString(arg.value)
	}
	arg.weight = b.weigh(arg.value)
	if !b.Spend(2 * arg.steps) {
		return arg
	}
	switch {
	case want == cty.Number:
		b.chargeNumberParsing(arg.value)
	case want.IsListType():
		b.Spend(arg.steps)
		if want.ElementType() == cty.String {
			arg.value = toStrings(arg.value)
		}
		if !arg.value.Type().IsListType() {
			b.Spend(arg.conversionSteps())
		}
	}
	return arg
}

// result evaluates a call that is paid for, but for the value that it builds.
func (b *Budget) result(call hclsyntax.Expression, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diags := call.Value(ctx)
	b.weigh(value)
	return value, diags
}

// shortcut answers a call that needs one item of a collection, or none. cty
// would walk all of it, in every pass of a loop.
func (b *Budget) shortcut(name string, args []operand) (cty.Value, bool) {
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
		key, ok := knownText(integerToString(args[1].value))
		if !ok || !b.Spend(textSteps(key)) {
			break
		}
		if items.Type().HasAttribute(key) {
			return items.GetAttr(key), true
		}
		return args[2].value, true
	}
	return cty.NilVal, false
}

// toStrings converts a sequence to a list of strings, which takes cty quadratic
// time. It leaves any other value as it is.
func toStrings(value cty.Value) cty.Value {
	if lengthOf(value) == 0 {
		return value
	}
	items := value.AsValueSlice()
	for i, item := range items {
		text, err := convert.Convert(integerToString(item), cty.String)
		if err != nil {
			return value
		}
		items[i] = text
	}
	return cty.ListVal(items)
}
