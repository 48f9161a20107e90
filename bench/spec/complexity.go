package spec

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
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
				return errorAt(token.Range, "A name without quotes may have at most %d bytes", maxWordLength)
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
			return errorAt(token.Range, "Loops may nest at most %d deep", maxNesting)
		case operators > maxOperators:
			return errorAt(token.Range, "A file may hold at most %d operators, indexes and template directives", maxOperators)
		}
	}
	return nil
}

func tooDeep(where hcl.Range) *hcl.Diagnostic {
	return errorAt(where, "Brackets may nest at most %d deep", maxNesting)
}

// checkNumber refuses a literal such as 1e600000000, which would take hours to spell out.
func checkNumber(text string, where hcl.Range) *hcl.Diagnostic {
	if len(text) > maxWordLength {
		return errorAt(where, "A number may have at most %d digits", maxWordLength)
	}
	// The parser reports what is no number.
	if number, err := cty.ParseNumberVal(text); err == nil && (!inRange(number) || number.AsBigFloat().IsInf()) {
		return errorAt(where, "This number is out of range. Keep its size from 1e-308 to 1e308, or put it in quotes if it is text")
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
