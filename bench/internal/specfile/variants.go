package specfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

const (
	maxVariants = 100
	// rereadSteps is the least that a block costs each time that it is read again, so that the budget bounds their number.
	rereadSteps = 100_000
)

func (d declaration) isVariant() bool { return d.each != cty.NilVal }

// members returns the blocks that a declaration stands for.
func (d declaration) members() []declaration {
	if d.variants != nil {
		return d.variants
	}
	return []declaration{d}
}

func (b Block) chargeForRereading(d declaration) {
	where := d.extent()
	b.Budget.SpendOnReading("this block", d.block.DefRange, rereadSteps+int64(where.End.Byte-where.Start.Byte)*eval.ParsedSteps)
}

// Expand makes the variants of every block of a type that has for_each. It returns their names in order, by the block's name.
func (l *Loader) Expand(kind string) (names map[string][]string) {
	for _, name := range l.Names(kind) {
		d := l.declared[kind][name]
		content, _, _ := d.block.Body.PartialContent(Schema{Optional: []string{"for_each"}}.hcl()) // decoding repeats these errors
		attr := content.Attributes["for_each"]
		if attr == nil || l.Stopped() {
			continue
		}
		if names == nil {
			names = map[string][]string{}
		}
		// A block whose for_each is wrong has no variants, and is not decoded.
		d.variants, names[name] = []declaration{}, nil
		l.charge(d, func(budget *eval.Budget) {
			for _, each := range l.readForEach(attr.Expr, budget) {
				variant := declaration{file: d.file, block: d.block, name: name + "-" + each.GetAttr("key").AsString(), each: each}
				if budget.SpendOnReading("this block", d.block.DefRange, rereadSteps) && l.addVariant(variant, attr.Expr.Range()) {
					d.variants, names[name] = append(d.variants, variant), append(names[name], variant.name)
				}
			}
		})
		l.declared[kind][name] = d
	}
	// Only now, since the loop above still reads them.
	for name := range l.variants[kind] {
		if builtin, found := l.declared[kind][name]; found {
			l.replaced[kind][name] = builtin
			delete(l.declared[kind], name)
		}
	}
	return names
}

func (l *Loader) addVariant(v declaration, where hcl.Range) bool {
	kind := v.block.Type
	other, taken := l.variants[kind][v.name]
	if declared, found := l.declared[kind][v.name]; found && !declared.file.IsBuiltin() {
		other, taken = declared, true
	}
	switch problems := problem.OfName(v.name); {
	case len(problems) > 0:
		l.Errorf(where, "for_each makes a variant whose name %s. Use a map, whose keys go into the names, such as { short = \"a long value\" }", problems[0].Message)
	case taken && other.block == v.block:
		l.Errorf(where, "for_each makes %s %q twice. Remove one of the values", kind, v.name)
	case taken:
		l.Errorf(where, "for_each makes %s %q, which is also declared at %s:%d. Rename one of them", kind, v.name, other.file, other.block.LabelRanges[0].Start.Line)
	default:
		l.variants[kind][v.name] = v
		return true
	}
	return false
}

// readForEach returns the value of each for every variant, in the order in which they are written.
func (l *Loader) readForEach(expr hcl.Expression, budget *eval.Budget) (all []cty.Value) {
	// Terraform needs toset here, so people write it.
	if call, isCall := expr.(*hclsyntax.FunctionCallExpr); isCall && call.Name == "toset" && len(call.Args) == 1 && !call.ExpandFinal {
		expr = call.Args[0]
	}
	value, diags := budget.Evaluate(expr, eval.Context(nil))
	if l.Add(diags) {
		return nil
	}
	keys, values, err := entriesOf(value)
	if err != nil {
		l.Errorf(expr.Range(), "for_each %v", err)
		return nil
	}
	// A map's value has forgotten its order.
	pairs, _ := hcl.ExprMap(expr) // there are none unless it is written out
	written := map[string]int{}
	for i, pair := range pairs {
		evaluated, _ := budget.Evaluate(pair.Key, eval.Context(nil)) // it has just been evaluated
		if key, err := eval.AsString(evaluated); err == nil {
			written[key] = i
		}
	}
	if len(pairs) > len(keys) {
		l.Errorf(expr.Range(), "for_each has a key twice. Rename or remove one of them")
	}
	for i, key := range keys {
		all = append(all, cty.ObjectVal(map[string]cty.Value{"key": cty.StringVal(key), "value": values[i]}))
	}
	slices.SortStableFunc(all, func(a, b cty.Value) int {
		return written[a.GetAttr("key").AsString()] - written[b.GetAttr("key").AsString()]
	})
	return all
}

func entriesOf(value cty.Value) (keys []string, values []cty.Value, err error) {
	switch ty := value.Type(); {
	case value.IsNull() || !value.CanIterateElements():
		return nil, nil, errors.New("must be a list or a map, such as [1, 2, 4] or { small = 1, large = 8 }")
	case value.LengthInt() == 0 || value.LengthInt() > maxVariants:
		return nil, nil, fmt.Errorf("must have from 1 to %d values, not %d", maxVariants, value.LengthInt())
	case ty.IsObjectType() || ty.IsMapType():
		byKey := value.AsValueMap()
		for _, key := range slices.Sorted(maps.Keys(byKey)) {
			keys, values = append(keys, key), append(values, byKey[key])
		}
		return keys, values, nil
	}
	for i, item := range value.AsValueSlice() {
		key, err := eval.AsString(item)
		if err != nil {
			return nil, nil, fmt.Errorf("item %d cannot be part of a name. Give each a key, as in { small = { workers = 1 }, large = { workers = 8 } }", i+1)
		}
		keys, values = append(keys, key), append(values, item)
	}
	return keys, values, nil
}
