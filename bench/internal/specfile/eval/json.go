package eval

import (
	"encoding/json"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// ParseJSON parses JSON. Its strings are templates in a spec, and plain text in data.
func (b *Budget) ParseJSON(text, filename string, templates bool) (hcl.Body, hcl.Diagnostics) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	pos := hcl.Pos{Line: 1}
	for depth := 0; ; {
		token, err := decoder.Token()
		offset := int(decoder.InputOffset())
		pos.Line, pos.Byte = pos.Line+strings.Count(text[pos.Byte:offset], "\n"), offset
		here := hcl.Range{Filename: filename, Start: pos, End: pos}
		if err != nil {
			// HCL describes a syntax error better, but reads on past it.
			if rest := text[offset:]; strings.Count(rest, "[")+strings.Count(rest, "{") > maxOperators {
				return nil, hcl.Diagnostics{problem.At(here, "Invalid JSON: %v", err)}
			}
			break
		}
		var diag *hcl.Diagnostic
		switch token := token.(type) {
		case json.Delim:
			if token == '{' || token == '[' {
				depth++
			} else {
				depth--
			}
			if depth > maxNesting {
				diag = tooDeep(here)
			}
		case json.Number:
			diag = checkNumber(string(token), here)
		case string:
			if templates {
				diag = b.checkTemplate(token, here)
			}
		}
		if diag != nil {
			return nil, hcl.Diagnostics{diag}
		}
	}
	parsed, diags := hcljson.Parse([]byte(text), filename)
	return parsed.Body, diags
}

// checkTemplate measures a JSON string, which is parsed only when it is evaluated.
func (b *Budget) checkTemplate(text string, where hcl.Range) *hcl.Diagnostic {
	tokens, _ := hclsyntax.LexTemplate([]byte(text), where.Filename, where.Start)
	if diag := tooComplex(tokens); diag != nil {
		diag.Subject = &where
		return diag
	}
	if !b.chargeLineJoins(tokens) {
		return b.refusal()
	}
	return nil
}

// fromJSON turns a JSON expression into native nodes. HCL would parse and
// evaluate the templates in its strings out of the budget's reach.
func (b *Budget) fromJSON(expr hcl.Expression, templates bool) hclsyntax.Expression {
	where := expr.Range()
	if !b.SpendOnReading("this value", where, nodeSteps) {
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
	template, diags := b.ParseTemplate(text, where.Filename, afterQuote)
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
			diags = append(diags, problem.At(where, "Duplicate object attribute: %q is already set on line %d", name, line))
		}
		lines[name] = where.Start.Line
	}
	return value, diags
}
