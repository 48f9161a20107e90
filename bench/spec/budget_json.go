package spec

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// fromJSON turns a JSON expression into native nodes. HCL would parse and
// evaluate the templates in its strings out of the budget's reach.
func (b *budget) fromJSON(expr hcl.Expression, templates bool) hclsyntax.Expression {
	where := expr.Range()
	if !b.spendOn(readExpense("this value", where, nodeSteps)) {
		return &hclsyntax.LiteralValueExpr{Val: cty.DynamicVal, SrcRange: where}
	}
	if items, diags := hcl.ExprList(expr); !diags.HasErrors() {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: where, OpenRange: expr.StartRange()}
		for _, item := range items {
			tuple.Exprs = append(tuple.Exprs, b.fromJSON(item, templates))
		}
		return tuple
	}
	if pairs, diags := hcl.ExprMap(expr); !diags.HasErrors() {
		fields := &hclsyntax.ObjectConsExpr{SrcRange: where, OpenRange: expr.StartRange()}
		for _, pair := range pairs {
			fields.Items = append(fields.Items, hclsyntax.ObjectConsItem{
				KeyExpr:   b.fromJSON(pair.Key, templates),
				ValueExpr: b.fromJSON(pair.Value, templates),
			})
		}
		return jsonObject{fields}
	}
	// Without a context, this only reads the literal.
	value, _ := expr.Value(nil)
	text, isText := knownText(value)
	if !isText || !templates {
		return &hclsyntax.LiteralValueExpr{Val: value, SrcRange: where}
	}
	afterQuote := hcl.Pos{Line: where.Start.Line, Column: where.Start.Column + 1, Byte: where.Start.Byte + 1}
	template, diags := parseTemplate(text, where.Filename, afterQuote, b)
	if diags.HasErrors() {
		return &hclsyntax.ExprSyntaxError{Placeholder: cty.DynamicVal, ParseDiags: diags, SrcRange: where}
	}
	return template
}

// A jsonObject is an object that, unlike a native one, may not repeat a key.
type jsonObject struct{ *hclsyntax.ObjectConsExpr }

func (o jsonObject) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diags := o.ObjectConsExpr.Value(ctx)
	lines := map[string]int{}
	for _, item := range o.Items {
		key, _ := item.KeyExpr.Value(ctx) // an operand by now
		key, err := convert.Convert(key, cty.String)
		if err != nil || !isPresent(key) {
			continue
		}
		name, where := key.AsString(), item.KeyExpr.Range()
		if line, taken := lines[name]; taken {
			diags = append(diags, errorAt(where, "Duplicate object attribute: %q is already set on line %d", name, line))
		}
		lines[name] = where.Start.Line
	}
	return value, diags
}
