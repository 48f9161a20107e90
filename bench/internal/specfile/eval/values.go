package eval

import (
	"math/big"
	"strconv"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
)

// A weight says what a value costs to work on. It counts a shared part each
// time that it occurs, as everything that walks the value will.
type weight struct {
	steps int64 // to walk it
	// printing is the further steps to spell out its whole numbers.
	printing int64
	// members counts the values whose types cty may compare in pairs.
	members int64
}

// conversionSteps is the price of converting a value to a type that cty has to find first.
func (w weight) conversionSteps() int64 { return w.printing + squared(w.members)/2 }

// weigh charges for a walk through a value, and stops where the budget does.
func (b *Budget) weigh(value cty.Value) weight {
	var w weight
	before := b.spent
	b.walk(value, 0, &w)
	w.steps = b.spent - before
	return w
}

func (b *Budget) walk(value cty.Value, depth int64, w *weight) {
	b.Spend(visitSteps(depth))
	switch ty := value.Type(); {
	case !value.IsKnown() || value.IsNull() || ty.IsCollectionType() && value.LengthInt() == 0:
		b.walkType(ty, depth, w)
	case ty == cty.String:
		b.Spend(textSteps(value.AsString()))
	case ty == cty.Number:
		if number := value.AsBigFloat(); isSmallInteger(number) {
			w.printing += numberSteps(number)
		} else {
			// cty spells out such a number even to compare it.
			b.Spend(numberSteps(number))
		}
	case value.CanIterateElements():
		for it := value.ElementIterator(); !b.Exhausted() && it.Next(); {
			key, item := it.Element()
			if key.Type() == cty.String {
				b.Spend(valueSteps + textSteps(key.AsString()))
			}
			if !ty.IsListType() {
				w.members++
			}
			b.walk(item, depth+1, w)
		}
	}
}

// walkType is for a value that holds nothing, since its type may still be vast.
func (b *Budget) walkType(ty cty.Type, depth int64, w *weight) {
	visit := func(inner cty.Type, name string) bool {
		w.members++
		if b.Spend(visitSteps(depth) + textSteps(name)) {
			b.walkType(inner, depth+1, w)
		}
		return !b.Exhausted()
	}
	switch {
	case ty.IsCollectionType():
		visit(ty.ElementType(), "")
	case ty.IsTupleType():
		for _, inner := range ty.TupleElementTypes() {
			if !visit(inner, "") {
				return
			}
		}
	case ty.IsObjectType():
		for name, inner := range ty.AttributeTypes() {
			if !visit(inner, name) {
				return
			}
		}
	}
}

// visitSteps grows with depth, since cty walks a value again for each collection around it.
func visitSteps(depth int64) int64 { return valueSteps + squared(depth) }

func textSteps(text string) int64 {
	steps := int64(len(text))
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			steps += unicodeSteps
		}
	}
	return steps
}

// numberSteps is the price of spelling out a number, which is quadratic in its digits.
func numberSteps(number *big.Float) int64 {
	exponent := int64(number.MantExp(nil))
	bits := int64(number.Prec()) + max(exponent, -exponent)
	return bits + squared(bits)/150
}

// isSmallInteger reports whether a number is whole, and exact at any precision that cty uses.
func isSmallInteger(number *big.Float) bool { return number.IsInt() && number.MantExp(nil) <= 53 }

// integerToString converts a small whole number to a string, far faster than cty does.
// It leaves any other value as it is.
func integerToString(value cty.Value) cty.Value {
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

// chargeNumberParsing charges for a string that is about to be read as a number.
func (b *Budget) chargeNumberParsing(value cty.Value) {
	text, ok := knownText(value)
	if !ok || !b.Spend(callSteps+squared(len(text))/100) {
		return
	}
	if number, err := cty.ParseNumberVal(text); err == nil {
		b.Spend(numberSteps(number.AsBigFloat()))
	}
}

// chargeUnification charges for bringing two values or more to one type.
func (b *Budget) chargeUnification(operands ...operand) {
	var all weight
	alike := true
	for _, o := range operands {
		all.printing += o.printing
		all.members += o.members
		alike = alike && o.value.Type().Equals(operands[0].value.Type())
	}
	b.Spend(squared(len(operands)))
	if !alike {
		b.Spend(all.conversionSteps())
	}
}

func isPresent(value cty.Value) bool { return value.IsKnown() && !value.IsNull() }

func isSequence(value cty.Value) bool {
	return isPresent(value) && (value.Type().IsTupleType() || value.Type().IsListType())
}

func knownText(value cty.Value) (string, bool) {
	if value.Type() != cty.String || !isPresent(value) {
		return "", false
	}
	return value.AsString(), true
}
