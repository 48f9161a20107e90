package eval

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// HCL's parsers recurse without a bound and Go cannot recover from a stack
// overflow, so each function here measures its text before parsing it.

// ParseNative parses a file in HCL's own syntax.
func (b *Budget) ParseNative(text, filename string) (hcl.Body, hcl.Diagnostics) {
	tokens, _ := hclsyntax.LexConfig([]byte(text), filename, hcl.InitialPos) // the parser repeats these errors
	if diag := tooComplex(tokens); diag != nil {
		return nil, hcl.Diagnostics{diag}
	}
	if !b.chargeLineJoins(tokens) {
		return nil, b.OrRefusal(nil)
	}
	parsed, diags := hclsyntax.ParseConfig([]byte(text), filename, hcl.InitialPos)
	return parsed.Body, diags
}

// ParseTemplate charges for all its work, since a template is parsed for every target that uses it.
func (b *Budget) ParseTemplate(text, filename string, start hcl.Pos) (hclsyntax.Expression, hcl.Diagnostics) {
	where := hcl.Range{Filename: filename, Start: start, End: start}
	if !b.SpendOnReading("this template", where, times(len(text), ParsedSteps)) {
		return nil, b.OrRefusal(nil)
	}
	source := []byte(text)
	tokens, _ := hclsyntax.LexTemplate(source, filename, start)
	if diag := tooComplex(tokens); diag != nil {
		return nil, hcl.Diagnostics{diag}
	}
	b.SpendOnReading("this template", where, times(len(tokens), tokenSteps))

	pieces := splitTemplate(tokens)
	whole := &hclsyntax.TemplateExpr{SrcRange: hcl.RangeBetween(where, tokens[len(tokens)-1].Range)}
	for i, piece := range pieces {
		if !b.chargeLineJoins(piece) {
			return nil, b.OrRefusal(nil)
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
func (b *Budget) chargeLineJoins(tokens hclsyntax.Tokens) bool {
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
	return !b.Exhausted()
}

const (
	maxNesting    = 64
	maxOperators  = 10_000
	maxWordLength = 1000 // of a name or a number, as it is written
	maxExponent   = 1024 // of a number, in bits
)

// tooComplex refuses tokens that would make too deep a tree, or too long a name or number.
func tooComplex(tokens hclsyntax.Tokens) *hcl.Diagnostic {
	depth, loops, operators := 0, 0, 0
	previous := hclsyntax.TokenNil
	for i, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp:
			depth++
		case hclsyntax.TokenOBrack:
			depth++
			if endsValue(previous) {
				// A chain of indexes nests as one of operators does.
				operators++
			}
		case hclsyntax.TokenTemplateControl:
			depth++
			operators++
			switch directiveAt(tokens, i) {
			case "for":
				loops++
			case "endfor":
				loops = max(loops-1, 0)
			}
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			depth = max(depth-1, 0)
		case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenQuestion, hclsyntax.TokenPlus,
			hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent, hclsyntax.TokenAnd, hclsyntax.TokenOr,
			hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq,
			hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
			// A chain of operators nests without brackets.
			operators++
		case hclsyntax.TokenIdent:
			if len(token.Bytes) > maxWordLength {
				return problem.At(token.Range, "A name without quotes may have at most %d bytes", maxWordLength)
			}
		case hclsyntax.TokenNumberLit:
			if diag := checkNumber(string(token.Bytes), token.Range); diag != nil {
				return diag
			}
		default:
		}
		if !isSpace(token) {
			previous = token.Type
		}
		switch {
		case depth > maxNesting:
			return tooDeep(token.Range)
		case loops > maxNesting:
			return problem.At(token.Range, "Loops may nest at most %d deep", maxNesting)
		case operators > maxOperators:
			return problem.At(token.Range, "A file may contain at most %d operators, indexes and template directives", maxOperators)
		}
	}
	return nil
}

func tooDeep(where hcl.Range) *hcl.Diagnostic {
	return problem.At(where, "Brackets may nest at most %d deep", maxNesting)
}

// checkNumber refuses a literal such as 1e600000000, which would take hours to spell out.
func checkNumber(text string, where hcl.Range) *hcl.Diagnostic {
	if len(text) > maxWordLength {
		return problem.At(where, "A number may have at most %d digits", maxWordLength)
	}
	// The parser reports what is no number.
	if number, err := cty.ParseNumberVal(text); err == nil && (!inRange(number) || number.AsBigFloat().IsInf()) {
		return problem.At(where, "This number is out of range. Keep its size from 1e-308 to 1e308, or put it in quotes if it is text")
	}
	return nil
}

func endsValue(token hclsyntax.TokenType) bool {
	return token == hclsyntax.TokenIdent || token == hclsyntax.TokenNumberLit || token == hclsyntax.TokenCBrack
}

func isSpace(token hclsyntax.Token) bool {
	return token.Type == hclsyntax.TokenNewline || token.Type == hclsyntax.TokenComment
}

// directiveAt returns the keyword of the directive that opens at a token.
func directiveAt(tokens hclsyntax.Tokens, i int) string {
	for _, token := range tokens[i+1:] {
		if !isSpace(token) {
			return string(token.Bytes)
		}
	}
	return ""
}

func inRange(number cty.Value) bool {
	exponent := number.AsBigFloat().MantExp(nil)
	return -maxExponent <= exponent && exponent <= maxExponent
}
