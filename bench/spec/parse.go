package spec

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
)

// HCL's parsers recurse without a bound and Go cannot recover from a stack
// overflow, so each function here measures its text before parsing it.

func parseNative(text, filename string, budget *budget) (hcl.Body, hcl.Diagnostics) {
	tokens, _ := hclsyntax.LexConfig([]byte(text), filename, hcl.InitialPos) // the parser repeats these errors
	if diag := tooComplex(tokens); diag != nil {
		return nil, hcl.Diagnostics{diag}
	}
	if !budget.chargeLineJoins(tokens) {
		return nil, budget.orRefusal(nil)
	}
	parsed, diags := hclsyntax.ParseConfig([]byte(text), filename, hcl.InitialPos)
	return parsed.Body, diags
}

// parseTemplate charges for all its work, since a template is parsed for every target that uses it.
func parseTemplate(text, filename string, start hcl.Pos, budget *budget) (hclsyntax.Expression, hcl.Diagnostics) {
	where := hcl.Range{Filename: filename, Start: start, End: start}
	if !budget.spendOn(readExpense("this template", where, times(len(text), parsedSteps))) {
		return nil, budget.orRefusal(nil)
	}
	source := []byte(text)
	tokens, _ := hclsyntax.LexTemplate(source, filename, start)
	if diag := tooComplex(tokens); diag != nil {
		return nil, hcl.Diagnostics{diag}
	}
	budget.spendOn(readExpense("this template", where, times(len(tokens), tokenSteps)))

	pieces := splitTemplate(tokens)
	whole := &hclsyntax.TemplateExpr{SrcRange: hcl.RangeBetween(where, tokens[len(tokens)-1].Range)}
	for i, piece := range pieces {
		if !budget.chargeLineJoins(piece) {
			return nil, budget.orRefusal(nil)
		}
		from, end := start, len(source)
		if i > 0 {
			from = piece[0].Range.Start
		}
		if i+1 < len(pieces) {
			end = pieces[i+1][0].Range.Start.Byte - start.Byte
		}
		part, diags := hclsyntax.ParseTemplate(source[from.Byte-start.Byte:end], filename, from)
		if diags.HasErrors() || len(pieces) == 1 {
			return part, diags
		}
		whole.Parts = append(whole.Parts, part)
	}
	return whole, nil
}

// splitTemplate cuts a long template between lines of plain text, into pieces
// that mean the same in a row. HCL's parser is quadratic in the length of each.
func splitTemplate(tokens hclsyntax.Tokens) []hclsyntax.Tokens {
	const pieceTokens = 200
	var pieces []hclsyntax.Tokens
	start, depth := 0, 0
	for i, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenTemplateInterp:
			depth++
		case hclsyntax.TokenTemplateControl:
			depth++
			switch directiveAt(tokens, i) {
			case "if", "for":
				depth++
			case "endif", "endfor":
				depth--
			}
		case hclsyntax.TokenTemplateSeqEnd:
			depth--
		case hclsyntax.TokenStringLit:
			// The lexer would drop a byte-order mark at the start of a piece.
			if depth != 0 || i-start < pieceTokens || bytes.HasPrefix(token.Bytes, []byte("\ufeff")) {
				break
			}
			if last := tokens[i-1]; last.Type == hclsyntax.TokenStringLit && bytes.HasSuffix(last.Bytes, []byte("\n")) {
				pieces, start = append(pieces, tokens[start:i]), i
			}
		default:
		}
	}
	return append(pieces, tokens[start:])
}

// chargeLineJoins charges for the parser's way of joining the lines of a text: for
// each, it copies the text so far, and moves every part of the template that follows.
func (b *budget) chargeLineJoins(tokens hclsyntax.Tokens) bool {
	// A template holds the counts of a quoted string or heredoc that is being read.
	type template struct {
		where                 hcl.Range
		joins, length, copied int64
	}
	charge := func(t template) {
		const advice = "Shorten it, or move its plain lines to a template file, outside any if or for"
		b.spendOn(expense{"parsing this text", advice, t.where, t.copied / copiedPerStep})
	}
	open := []template{{where: tokens[0].Range}}
	for _, token := range tokens {
		t := &open[len(open)-1]
		switch token.Type {
		case hclsyntax.TokenOQuote, hclsyntax.TokenOHeredoc:
			open = append(open, template{where: token.Range})
		case hclsyntax.TokenCQuote, hclsyntax.TokenCHeredoc:
			if len(open) > 1 {
				charge(*t)
				open = open[:len(open)-1]
			}
		case hclsyntax.TokenStringLit, hclsyntax.TokenQuotedLit:
			if t.length > 0 {
				t.joins++
			}
			t.length += int64(len(token.Bytes))
			t.copied += t.length + 4*t.joins
		case hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			t.length = 0
			t.copied += 4 * t.joins
		default:
		}
	}
	for _, t := range open {
		charge(t)
	}
	return !b.exhausted()
}

// parseJSON parses a spec, whose strings are templates.
func parseJSON(text, filename string, budget *budget) (hcl.Body, hcl.Diagnostics) {
	return parseJSONWith(text, filename, func(s string, start hcl.Pos) *hcl.Diagnostic {
		tokens, _ := hclsyntax.LexTemplate([]byte(s), filename, start)
		if diag := tooComplex(tokens); diag != nil {
			diag.Subject = &hcl.Range{Filename: filename, Start: start, End: start}
			return diag
		}
		if !budget.chargeLineJoins(tokens) {
			return budget.refusal()
		}
		return nil
	})
}

// parseJSONData parses JSON whose strings are plain text.
func parseJSONData(text, filename string) (hcl.Body, hcl.Diagnostics) {
	return parseJSONWith(text, filename, func(string, hcl.Pos) *hcl.Diagnostic { return nil })
}

func parseJSONWith(text, filename string, checkString func(string, hcl.Pos) *hcl.Diagnostic) (hcl.Body, hcl.Diagnostics) {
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
				return nil, hcl.Diagnostics{errorAt(here, "Invalid JSON: %v", err)}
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
			diag = checkString(token, pos)
		}
		if diag != nil {
			return nil, hcl.Diagnostics{diag}
		}
	}
	parsed, diags := hcljson.Parse([]byte(text), filename)
	return parsed.Body, diags
}
