// Package textfmt writes numbers, users' text and columns for pages, terminals and Markdown. Of this module it imports only seq.
package textfmt

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/text/width"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// Printable spells out the characters that would steer a terminal, or reorder
// or break the text around them.
func Printable(s string) string {
	var out strings.Builder
	for _, r := range s {
		switch {
		case r == '\t' || r == '\n':
			out.WriteByte(' ')
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// LastLines returns up to n lines from the end of a program's output, each printable.
func LastLines(output string, n int) []string {
	output = strings.TrimRight(output, " \t\r\n")
	if output == "" {
		return nil
	}
	lines := strings.Split(output, "\n")
	return seq.Map(lines[max(len(lines)-n, 0):], func(line string) string { return Printable(strings.TrimSuffix(line, "\r")) })
}

// ColumnsOf returns how many cells of a terminal s takes.
func ColumnsOf(s string) int {
	n := 0
	for _, r := range s {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}

// Shorten cuts the middle out of s, since long names tend to differ at their ends.
func Shorten(s string, columns int) string {
	if ColumnsOf(s) <= columns {
		return s
	}
	runes := []rune(s)
	for keep := min(columns, len(runes)) - 1; keep > 0; keep-- {
		short := string(runes[:keep-keep/2]) + "…" + string(runes[len(runes)-keep/2:])
		if ColumnsOf(short) <= columns {
			return short
		}
	}
	return "…"
}

// Wrap breaks text between words. A word longer than a line stays whole.
func Wrap(text string, columns int) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && ColumnsOf(lines[last])+1+ColumnsOf(word) <= columns {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// NonEmpty returns the parts that are not empty.
func NonEmpty(parts ...string) []string {
	return seq.Filter(parts, func(part string) bool { return part != "" })
}

// JoinNonEmpty joins the parts that are not empty.
func JoinNonEmpty(separator string, parts ...string) string {
	return strings.Join(NonEmpty(parts...), separator)
}

// When returns text if the condition holds, and otherwise nothing.
func When(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// Listed names up to most items in a sentence, and counts the rest.
func Listed(items []string, most int) string {
	if len(items) > most+1 {
		items = append(items[:most:most], strconv.Itoa(len(items)-most)+" more")
	}
	return Printable(english.WordSeries(items, "and"))
}

// Capitalised makes s fit to begin a sentence.
func Capitalised(s string) string {
	// A percentile's name keeps its small p.
	if len(s) < 2 || unicode.IsDigit(rune(s[1])) {
		return s
	}
	first, length := utf8.DecodeRuneInString(s)
	return string(unicode.ToUpper(first)) + s[length:]
}

// EncodeJSON writes value as indented JSON. An error calls it by name.
func EncodeJSON(w io.Writer, name string, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return fmt.Errorf("write %s as JSON: %w", name, err)
	}
	return nil
}

// WriteBlocks writes the blocks that are not empty, with a blank line between them. An error calls them by name.
func WriteBlocks(w io.Writer, name string, blocks [][]string) error {
	texts := seq.Map(blocks, func(lines []string) string { return strings.Join(lines, "\n") })
	if _, err := io.WriteString(w, JoinNonEmpty("\n\n", texts...)+"\n"); err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	return nil
}
