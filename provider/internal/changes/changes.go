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
	quantity = regexp.MustCompile(`^(-?[\d.]+|"\d{1,3}"|"(\d+(\.\d+)?[a-zA-Zµ]{1,3}){1,3}"|true|false)$`)
	// private matches the settings whose values are left out wherever they come from.
	private = regexp.MustCompile(`(?i)(^|\.)(url|git|ca|body|body_base64|(headers|env)\[.*)$|^vars\..*(token|secret|pass|key|auth|cookie|credential)`)
	// ownKey matches the end of a field that a user has named.
	ownKey = regexp.MustCompile(`((?:^|\.)(?:headers|env|triggers|vars))[.\[].*`)
)

// Between lists the settings that differ, old and new. A text is quoted only if public holds it, since any other may be sensitive.
func Between(before, after Arguments, public map[string]bool) (lines []string) {
	if !after["benchmark"].IsKnown() {
		return []string{"benchmark = " + unknown}
	}
	old, now := settingsOf(before), settingsOf(after)
	had, has := old.blocks(), now.blocks()
	// A change that several blocks have is given once.
	var changes []string
	owners := map[string][]string{}
	seen := map[place]bool{}
	for _, at := range slices.Concat(now.order, old.order) {
		// The list of names already says that a block comes or goes.
		if seen[at] || old.values[at].text == now.values[at].text || !had[place{owner: at.owner}] || !has[place{owner: at.owner}] {
			continue
		}
		seen[at] = true
		change := describe(at.field, old.values[at], now.values[at], public)
		switch part := at.part(); {
		case now.isUnknownAround(at):
			continue
		case part.field != "" && !had[part]:
			change = part.field + " is added"
		case part.field != "" && !has[part]:
			change = part.field + " is removed"
		}
		if owners[change] == nil {
			changes = append(changes, change)
		}
		if !slices.Contains(owners[change], at.owner) {
			owners[change] = append(owners[change], at.owner)
		}
	}
	for _, change := range changes {
		lines = append(lines, strings.Split(prefixOf(owners[change])+change, "\n")...)
	}
	if len(lines) > mostLines {
		return append(lines[:mostLines-1], fmt.Sprintf("and %d more lines: see the plan above", len(lines)-mostLines+1))
	}
	return lines
}

// part returns the nested block that a setting is in, such as event["deploy"]. Its field is empty if there is none.
func (at place) part() place {
	block, _, nested := strings.Cut(at.field, `"].`)
	if !nested || strings.HasPrefix(block, "vars.") {
		return place{owner: at.owner}
	}
	return place{at.owner, block + `"]`}
}

// blocks returns the blocks that have a setting, and their nested ones.
func (s *settings) blocks() map[place]bool {
	blocks := map[place]bool{{}: true}
	for _, at := range s.order {
		blocks[place{owner: at.owner}], blocks[at.part()] = true, true
	}
	return blocks
}

// isUnknownAround reports whether a setting is part of a value that is not known yet.
func (s *settings) isUnknownAround(at place) bool {
	for i, r := range at.field {
		if (r == '.' || r == '[') && s.values[place{at.owner, at.field[:i]}].text == unknown {
			return true
		}
	}
	return false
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
	case now.text == unknown:
		return field + " = " + unknown
	case !isPublic(now), !isPublic(old) && !fromSpec:
		return ownKey.ReplaceAllString(field, "$1") + " changes"
	case private.MatchString(field):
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
