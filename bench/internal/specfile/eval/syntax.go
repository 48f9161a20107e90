package eval

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// HCL's evaluator has no limits and no hooks. So each node is evaluated here as
// a copy whose children charge the budget, and HCL still decides what it means.
// Once the budget is exhausted every node is unknown, which ends all work on it.

// Evaluate is the only way in which a spec's expressions are evaluated.
func (b *Budget) Evaluate(expr hcl.Expression, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if b.Exhausted() {
		return cty.DynamicVal, b.OrRefusal(nil)
	}
	root, ok := expr.(hclsyntax.Expression)
	if !ok {
		root = b.fromJSON(expr, ctx != nil)
	}
	before := b.spent
	result := b.operand(root, ctx)
	// The caller converts the value, which walks it again.
	b.Spend(result.steps + result.printing)
	b.noteCost(root, before)
	return result.value, b.OrRefusal(result.diags)
}

// value evaluates one node.
func (b *Budget) value(expr hclsyntax.Expression, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	before := b.spent
	if !b.Spend(nodeSteps) {
		return cty.DynamicVal, nil
	}
	b.depth++
	value, diags := b.prepare(expr, ctx).Value(ctx)
	b.depth--
	b.chargeErrors(expr, diags)
	b.noteCost(expr, before)
	if b.Exhausted() {
		return cty.DynamicVal, nil
	}
	return value, problem.Dedupe(diags)
}

// noteCost keeps the costliest expression. Each includes its parts, so it must cost well over any one of them.
func (b *Budget) noteCost(expr hclsyntax.Expression, since int64) {
	if b.spent-since <= 2*b.costliest.steps {
		return
	}
	what := "this expression"
	switch e := expr.(type) {
	case *hclsyntax.ForExpr:
		what = "this loop"
	case *hclsyntax.FunctionCallExpr:
		what = "this call of " + e.Name
	}
	const advice = "Loop over fewer items, use smaller texts and numbers, or make the data beforehand and keep it in a file"
	b.costliest = expense{what, advice, expr.Range(), b.spent - since}
}

// prepare charges for a node's own work, and returns what to evaluate in its place.
func (b *Budget) prepare(expr hclsyntax.Expression, ctx *hcl.EvalContext) hclsyntax.Expression {
	switch e := expr.(type) {
	case *hclsyntax.LiteralValueExpr, *hclsyntax.AnonSymbolExpr, *hclsyntax.ExprSyntaxError:
		return e
	case *hclsyntax.ParenthesesExpr:
		return metered{e.Expression, b.value}
	case *hclsyntax.TemplateWrapExpr:
		return metered{e.Wrapped, b.value}
	case *hclsyntax.ScopeTraversalExpr:
		c := *e
		c.Traversal = b.traversal(e.Traversal)
		return &c
	case *hclsyntax.RelativeTraversalExpr:
		c := *e
		c.Source, c.Traversal = metered{e.Source, b.value}, b.traversal(e.Traversal)
		return &c
	case *hclsyntax.IndexExpr:
		return b.index(*e, ctx)
	case *hclsyntax.SplatExpr:
		c := *e
		c.Source, c.Each = b.operand(e.Source, ctx), metered{e.Each, b.value}
		return &c
	case *hclsyntax.ForExpr:
		return b.loop(*e, ctx)
	case *hclsyntax.ConditionalExpr:
		return b.conditional(*e, ctx)
	case *hclsyntax.UnaryOpExpr:
		c := *e
		c.Val = b.operandOf(e.Op, e.Val, ctx)
		return b.unlessExhausted(&c)
	case *hclsyntax.BinaryOpExpr:
		c := *e
		c.LHS, c.RHS = b.operandOf(e.Op, e.LHS, ctx), b.operandOf(e.Op, e.RHS, ctx)
		return b.unlessExhausted(&c)
	case *hclsyntax.FunctionCallExpr:
		return b.call(*e, ctx)
	case *hclsyntax.TupleConsExpr:
		c := *e
		c.Exprs = meterAll(e.Exprs, b.value)
		b.Spend(times(1+len(e.Exprs), valueSteps))
		return &c
	case *hclsyntax.ObjectConsExpr:
		return b.object(*e, ctx)
	case jsonObject:
		return jsonObject{b.object(*e.ObjectConsExpr, ctx)}
	case *hclsyntax.ObjectConsKeyExpr:
		if _, isName := e.Wrapped.(*hclsyntax.ScopeTraversalExpr); !e.ForceNonLiteral && (isName || hcl.ExprAsKeyword(e.Wrapped) != "") {
			return e
		}
		return metered{e.Wrapped, b.value}
	case *hclsyntax.TemplateExpr:
		c := *e
		c.Parts = meterAll(e.Parts, b.text)
		return &c
	case *hclsyntax.TemplateJoinExpr:
		return &hclsyntax.TemplateJoinExpr{Tuple: b.operand(e.Tuple, ctx)}
	}
	// A later HCL may add a kind of node, which must not go unmetered.
	return operand{Expression: expr, value: cty.DynamicVal, diags: hcl.Diagnostics{problem.At(expr.Range(), "This kind of expression is not supported")}}
}

// An evaluator evaluates an expression, and charges the budget for that and for what HCL will do with the value.
type evaluator func(hclsyntax.Expression, *hcl.EvalContext) (cty.Value, hcl.Diagnostics)

// A metered expression charges the budget each time that HCL evaluates it.
type metered struct {
	hclsyntax.Expression
	evaluate evaluator
}

func (m metered) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	return m.evaluate(m.Expression, ctx)
}

func meterAll(exprs []hclsyntax.Expression, evaluate evaluator) []hclsyntax.Expression {
	all := make([]hclsyntax.Expression, len(exprs))
	for i, expr := range exprs {
		all[i] = metered{expr, evaluate}
	}
	return all
}

// walked evaluates an expression whose value HCL walks.
func (b *Budget) walked(expr hclsyntax.Expression, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	return b.operand(expr, ctx).Value(ctx)
}

// text evaluates an expression whose value HCL turns into a string.
func (b *Budget) text(expr hclsyntax.Expression, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diags := b.value(expr, ctx)
	value = integerToString(value)
	b.weigh(value)
	if b.Exhausted() {
		return cty.DynamicVal, nil
	}
	return value, diags
}

// An operand is an expression that is evaluated already, so that what is done with its value can be priced first.
type operand struct {
	hclsyntax.Expression
	value cty.Value
	diags hcl.Diagnostics
	weight
}

func (o operand) Value(*hcl.EvalContext) (cty.Value, hcl.Diagnostics) { return o.value, o.diags }

// unwalked is for a value that is not walked, such as a list that is only indexed.
func (b *Budget) unwalked(expr hclsyntax.Expression, ctx *hcl.EvalContext) operand {
	value, diags := b.value(expr, ctx)
	return operand{Expression: expr, value: value, diags: diags}
}

func (b *Budget) operand(expr hclsyntax.Expression, ctx *hcl.EvalContext) operand {
	o := b.unwalked(expr, ctx)
	o.weight = b.weigh(o.value)
	if b.Exhausted() {
		o.value = cty.DynamicVal
	}
	return o
}

func (b *Budget) operandOf(op *hclsyntax.Operation, expr hclsyntax.Expression, ctx *hcl.EvalContext) operand {
	o := b.operand(expr, ctx)
	b.Spend(callSteps/2 + o.steps)
	if op == hclsyntax.OpEqual || op == hclsyntax.OpNotEqual {
		b.Spend(2 * o.steps)
	} else {
		b.chargeNumberParsing(o.value)
	}
	return o
}

func (b *Budget) unlessExhausted(expr hclsyntax.Expression) hclsyntax.Expression {
	if b.Exhausted() {
		return operand{Expression: expr, value: cty.DynamicVal}
	}
	return expr
}

func (b *Budget) loop(e hclsyntax.ForExpr, ctx *hcl.EvalContext) hclsyntax.Expression {
	items := b.unwalked(e.CollExpr, ctx)
	if isPresent(items.value) && items.value.CanIterateElements() {
		b.Spend(times(items.value.LengthInt(), IterationSteps))
		if !isSequence(items.value) {
			for key := range items.value.Elements() {
				text, _ := knownText(key)
				b.Spend(2*valueSteps + textSteps(text))
			}
		}
	}
	e.CollExpr, e.ValExpr = items, metered{e.ValExpr, b.value}
	if e.KeyExpr != nil {
		e.KeyExpr = metered{e.KeyExpr, b.text}
	}
	if e.CondExpr != nil {
		e.CondExpr = metered{e.CondExpr, b.walked}
	}
	return b.unlessExhausted(&e)
}

func (b *Budget) conditional(e hclsyntax.ConditionalExpr, ctx *hcl.EvalContext) hclsyntax.Expression {
	yes, no := b.operand(e.TrueResult, ctx), b.operand(e.FalseResult, ctx)
	if !b.Spend(callSteps + yes.steps + no.steps) {
		return b.unlessExhausted(&e)
	}
	// HCL takes the other's type for null, and for a value that failed.
	if yes.value.Type() != cty.DynamicPseudoType && no.value.Type() != cty.DynamicPseudoType {
		b.chargeUnification(yes, no)
	}
	e.Condition, e.TrueResult, e.FalseResult = metered{e.Condition, b.walked}, yes, no
	return b.unlessExhausted(&e)
}

func (b *Budget) object(e hclsyntax.ObjectConsExpr, ctx *hcl.EvalContext) *hclsyntax.ObjectConsExpr {
	b.Spend(objectSteps)
	e.Items = slices.Clone(e.Items)
	for i, item := range e.Items {
		key, diags := b.text(item.KeyExpr, ctx)
		e.Items[i].KeyExpr = operand{Expression: item.KeyExpr, value: key, diags: diags}
		e.Items[i].ValueExpr = metered{item.ValueExpr, b.value}
	}
	return &e
}

func (b *Budget) index(e hclsyntax.IndexExpr, ctx *hcl.EvalContext) hclsyntax.Expression {
	collection, key := b.unwalked(e.Collection, ctx), b.unwalked(e.Key, ctx)
	b.chargeIndex(collection.value, key.value)
	e.Collection, e.Key = collection, key
	return b.unlessExhausted(&e)
}

// chargeIndex charges for a key, which HCL converts to the type that the collection takes.
func (b *Budget) chargeIndex(collection, key cty.Value) {
	w := b.weigh(key)
	if ty := collection.Type(); ty.IsListType() || ty.IsTupleType() {
		b.chargeNumberParsing(key)
	} else {
		b.Spend(w.printing)
	}
}

func (b *Budget) traversal(steps hcl.Traversal) hcl.Traversal {
	where := steps.SourceRange()
	b.Spend(times(len(steps), nodeSteps/2) + int64(where.End.Byte-where.Start.Byte))
	steps = slices.Clone(steps)
	for i, step := range steps {
		if index, ok := step.(hcl.TraverseIndex); ok {
			steps[i] = meteredIndex{index, b}
		}
	}
	return steps
}

// A meteredIndex is an index whose key is a literal.
type meteredIndex struct {
	hcl.TraverseIndex
	budget *Budget
}

func (m meteredIndex) TraversalStep(collection cty.Value) (cty.Value, hcl.Diagnostics) {
	m.budget.chargeIndex(collection, m.Key)
	if m.budget.Exhausted() {
		return cty.DynamicVal, nil
	}
	return m.TraverseIndex.TraversalStep(collection)
}

// chargeErrors charges for diagnostics, which try and can let a loop make without end.
func (b *Budget) chargeErrors(expr hclsyntax.Expression, diags hcl.Diagnostics) {
	for _, diag := range diags {
		b.Spend(ErrorSteps)
		if strings.Contains(diag.Detail, problem.PanicPrefix) {
			// cty wrote out the stack, of which each expression takes a few frames.
			b.Spend(times(50+b.depth, 5*callSteps))
		}
	}
	variable, ok := expr.(*hclsyntax.ScopeTraversalExpr)
	if !ok || len(diags) == 0 || diags[0].Summary != "Unknown variable" {
		return
	}
	// For its suggestion, HCL took the edit distance to every name in scope.
	for scope := diags[0].EvalContext; scope != nil; scope = scope.Parent() {
		for name := range scope.Variables {
			b.Spend(valueSteps + times(len(name), len(variable.Traversal.RootName())))
		}
	}
}
