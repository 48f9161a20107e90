package changes

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/rogpeppe/go-internal/diff"
)

const (
	mostLines     = 40
	mostFileLines = 6
	longestValue  = 100
)

var (
	// quantity matches a number, a duration, a size and a switch.
	quantity = regexp.MustCompile(`^("?(\d+(\.\d+)?[a-zA-Zµ]{0,3}){1,3}"?|true|false)$`)
	// private matches the settings whose values are left out wherever they come from.
	private = regexp.MustCompile(`(?i)(^|\.)(url|git|ca|body|body_base64|(headers|env)\[.*)$|^vars\..*(token|secret|passw|key|auth|cookie)`)
)

// Between lists the settings that differ, old and new. A text is quoted only if public holds it, since any other may be sensitive.
func Between(before, after Arguments, public map[string]bool) (lines []string) {
	old, now := settingsOf(before), settingsOf(after)
	had, has := old.owners(), now.owners()
	// A change that several blocks have is given once.
	var changes []string
	owners := map[string][]string{}
	seen := map[place]bool{}
	for _, at := range slices.Concat(now.order, old.order) {
		// The list of names already says that a block comes or goes.
		if seen[at] || old.values[at].text == now.values[at].text || !had[at.owner] || !has[at.owner] {
			continue
		}
		seen[at] = true
		change := describe(at.field, old.values[at], now.values[at], public)
		if owners[change] == nil {
			changes = append(changes, change)
		}
		owners[change] = append(owners[change], at.owner)
	}
	for _, change := range changes {
		lines = append(lines, strings.Split(prefixOf(owners[change])+change, "\n")...)
	}
	if len(lines) > mostLines {
		return append(lines[:mostLines-1], fmt.Sprintf("and %d more lines, which the plan above has", len(lines)-mostLines+1))
	}
	return lines
}

func (s *settings) owners() map[string]bool {
	owners := map[string]bool{"": true, "benchmark": true}
	for _, at := range s.order {
		owners[at.owner] = true
	}
	return owners
}

func prefixOf(owners []string) string {
	switch {
	case owners[0] == "":
		return ""
	case len(owners) > 3:
		return fmt.Sprintf("%s and %d more: ", owners[0], len(owners)-1)
	}
	return strings.Join(owners, ", ") + ": "
}

func describe(field string, old, now setting, public map[string]bool) string {
	isPublic := func(s setting) bool {
		return s.from == "" || quantity.MatchString(s.text) && len(s.text) <= 10 ||
			!slices.ContainsFunc(strings.Split(s.from, listSeparator), func(text string) bool { return !public[text] })
	}
	// What a spec gives now, it most likely gave before.
	fromSpec := now.from != "" && public[strings.Split(now.from, listSeparator)[0]]
	switch {
	case private.MatchString(field), !isPublic(now), !isPublic(old) && !fromSpec:
		return field + " changes"
	case old.file || now.file:
		return field + describeEdit(old.text, now.text)
	}
	return fmt.Sprintf("%s = %s -> %s", field, shorten(cmp.Or(old.text, "unset")), shorten(cmp.Or(now.text, "unset")))
}

// describeEdit gives the first lines that were removed and added.
func describeEdit(old, now string) string {
	var edits []string
	for i, line := range strings.Split(string(diff.Diff("", []byte(old), "", []byte(now))), "\n") {
		const header = 3
		if i >= header && (strings.HasPrefix(line, "-") || strings.HasPrefix(line, "+")) {
			edits = append(edits, "\n  "+line[:1]+" "+shorten(strings.TrimSpace(line[1:])))
		}
	}
	if len(edits) > mostFileLines {
		edits = append(edits[:mostFileLines-1], fmt.Sprintf("\n  and %d more lines", len(edits)-mostFileLines+1))
	}
	return strings.Join(edits, "")
}

// shorten also makes a text safe for a terminal.
func shorten(text string) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text))
	if len(runes) > longestValue {
		return string(runes[:longestValue]) + "…"
	}
	return string(runes)
}
