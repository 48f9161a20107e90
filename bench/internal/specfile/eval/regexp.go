package eval

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	patternSteps      = 40     // parsing a byte of a pattern, each time that a call does
	instructionSteps  = 60     // compiling an instruction, likewise
	unicodeClassSteps = 20_000 // expanding a class such as \pL
)

// A pattern is a regular expression whose compilation is paid for.
type pattern struct {
	text string
	// byteSteps is the price of matching it against one byte.
	byteSteps int64
	groups    int
}

// pattern charges for compiling a regular expression. It fails for one that is
// wrong or too costly.
func (b *Budget) pattern(text string) (pattern, bool) {
	classes := strings.Count(text, `\p`) + strings.Count(text, `\P`)
	if !b.Spend(5*callSteps+times(len(text), patternSteps)+times(classes, unicodeClassSteps)) || !b.Spend(foldingSteps(text)) {
		return pattern{}, false
	}
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return pattern{}, false
	}
	size, groups := instructions(tree), tree.MaxCap()
	// Each thread of the matcher carries its own copy of the groups.
	p := pattern{text, size + times(size, groups)/8, groups}
	return p, b.Spend(times(size, instructionSteps+groups))
}

var (
	ignoresCase  = regexp.MustCompile(`\(\?[msU]*i`)
	wideRangeEnd = regexp.MustCompile(`-(?:\\x\{([[:xdigit:]]+)\}|([^\x00-\x7f]))`)
)

// foldingSteps is the price of the ranges in a pattern that ignores case. The parser visits every character in them.
func foldingSteps(text string) (steps int64) {
	if !ignoresCase.MatchString(text) {
		return 0
	}
	for _, match := range wideRangeEnd.FindAllStringSubmatch(text, -1) {
		end, _ := utf8.DecodeRuneInString(match[2])
		if code, err := strconv.ParseInt(match[1], 16, 32); err == nil {
			end = rune(code)
		}
		const lastWithCase = 0x1ffff
		steps += 8 * int64(min(end, lastWithCase))
	}
	return steps
}

// instructions is about the size of a compiled expression, in which repeats are written out.
func instructions(tree *syntax.Regexp) int64 {
	size := 1 + int64(len(tree.Rune))/100
	if tree.Op == syntax.OpLiteral {
		size = int64(len(tree.Rune))
	}
	for _, sub := range tree.Sub {
		size += instructions(sub)
	}
	if tree.Op == syntax.OpRepeat {
		size = times(size, max(tree.Min, tree.Max, 1))
	}
	return size
}

func priceRegex(b *Budget, args []operand) {
	if p, ok := b.pattern(textOf(args[0].value)); ok {
		b.Spend(times(args[1].steps, p.byteSteps+int64(p.groups)))
	}
}

func priceRegexAll(b *Budget, args []operand) {
	if p, ok := b.pattern(textOf(args[0].value)); ok {
		matches := b.search(p, textOf(args[1].value))
		b.Spend(times(1+p.groups, times(matches, 2*valueSteps)+args[1].steps))
	}
}

func priceRegexReplace(b *Budget, args []operand) {
	if p, ok := b.pattern(textOf(args[1].value)); ok {
		matches, replacement := b.search(p, textOf(args[0].value)), textOf(args[2].value)
		// A reference to a group can repeat all that was matched.
		b.Spend(BuildSteps * (times(matches, textSteps(replacement)) + times(strings.Count(replacement, "$"), args[0].steps)))
	}
}

// search counts the matches in a text, and charges for the bytes read. Each
// search may read to the end of the text, but to assume so would refuse ordinary patterns.
func (b *Budget) search(p pattern, text string) (matches int) {
	first, firstErr := regexp.Compile(p.text)
	// A later search starts one character early, which ^ and \b need to see.
	later, laterErr := regexp.Compile(`(?s:.)(?:` + p.text + `)`)
	if firstErr != nil || laterErr != nil {
		// As after an open \Q, which quotes the bracket. Assume the worst.
		b.Spend(times(squared(len(text)), p.byteSteps))
		return len(text) + 1
	}
	for at := 0; at <= len(text) && b.Spend(callSteps); matches++ {
		re, from := first, 0
		if at > 0 {
			_, width := utf8.DecodeLastRuneInString(text[:at])
			re, from = later, at-width
		}
		match := re.FindReaderIndex(meteredReader{strings.NewReader(text[from:]), b, 2 * p.byteSteps})
		if match == nil {
			break
		}
		_, width := utf8.DecodeRuneInString(text[at:])
		at = max(from+match[1], at+max(width, 1))
	}
	return matches
}

// A meteredReader charges for each character, and ends where the budget does.
type meteredReader struct {
	text   *strings.Reader
	budget *Budget
	steps  int64
}

func (r meteredReader) ReadRune() (rune, int, error) {
	if !r.budget.Spend(r.steps) {
		return 0, 0, io.EOF
	}
	return r.text.ReadRune()
}

// CheckPattern checks a setting's regular expression. It allows a small share
// of a budget, since the agent matches it against output of any size.
func CheckPattern(text string) error {
	share := &Budget{spent: maxBlockSteps - maxPatternSteps}
	share.pattern(text)
	if share.Exhausted() {
		return errors.New("is too large a regular expression. Shorten it, or lower its counts of repeats")
	}
	if _, err := regexp.Compile(text); err != nil {
		return fmt.Errorf("must be a regular expression: %w", err)
	}
	return nil
}
