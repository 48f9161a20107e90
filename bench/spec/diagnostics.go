package spec

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

const (
	maxShownProblems = 50
	maxShownChoices  = 40
	maxShownLine     = 160
	maxShownMessage  = 6000
)

// bareValue matches a setting whose value needs quotes: timeout = 1s, kind = proxy.
var bareValue = regexp.MustCompile(`\w\s*=\s*([\d.]+ ?[a-zA-Z][\w.]*|[a-zA-Z/][\w./-]*)\s*([#}].*|//.*)?$`)

// paddedHeredoc matches the start of a heredoc that trailing spaces have broken.
var paddedHeredoc = regexp.MustCompile(`(<<-?\w+)[ \t]+\n`)

func errorAt(where hcl.Range, format string, args ...any) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: fmt.Sprintf(format, args...), Subject: &where}
}

// dedupe keeps the first of the diagnostics that say one thing about one place,
// up to one more than can be shown. Trials and loops meet one mistake many times.
func dedupe(diags hcl.Diagnostics) hcl.Diagnostics {
	var kept hcl.Diagnostics
	for _, diag := range diags {
		diag.Summary, diag.Detail = shorten(diag.Summary), shorten(withoutStack(diag.Detail))
		same := func(d *hcl.Diagnostic) bool { return subject(d) == subject(diag) && d.Summary == diag.Summary }
		if !slices.ContainsFunc(kept, same) {
			kept = append(kept, diag)
		}
		if len(kept) > maxShownProblems {
			break
		}
	}
	return kept
}

// panicPrefix starts what cty says of a panic.
const panicPrefix = "panic in function implementation: "

// withoutStack drops the Go stack that cty adds when a function panics, as indent does at a negative width.
func withoutStack(detail string) string {
	before, after, found := strings.Cut(detail, panicPrefix)
	if !found {
		return detail
	}
	reason, _, _ := strings.Cut(after, "\n")
	return before + "it is not defined for these values (" + reason + ")."
}

// shorten cuts a message that quotes a long value.
func shorten(message string) string {
	if len(message) <= maxShownMessage {
		return message
	}
	return strings.ToValidUTF8(message[:maxShownMessage-len("…")], "") + "…"
}

// sources holds the text of each file that a diagnostic can point into.
type sources map[string]string

// err lists the diagnostics by file and line, each above its source line. It is
// nil when there are none.
func (s sources) err(diags hcl.Diagnostics) error {
	if !diags.HasErrors() {
		return nil
	}
	slices.SortStableFunc(diags, func(a, b *hcl.Diagnostic) int {
		x, y := subject(a), subject(b)
		return cmp.Or(cmp.Compare(x.Filename, y.Filename), cmp.Compare(x.Start.Line, y.Start.Line))
	})
	diags = dedupe(diags)
	var entries []string
	for _, diag := range diags[:min(len(diags), maxShownProblems)] {
		// One line may hold the same mistake twice.
		if entry := s.describe(diag); !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	if len(diags) > maxShownProblems {
		entries = append(entries, "Further problems are not shown.")
	}
	return errors.New(strings.Join(entries, "\n"))
}

func (s sources) describe(diag *hcl.Diagnostic) string {
	message := diag.Summary
	if diag.Detail != "" {
		message += ": " + diag.Detail
	}
	where := subject(diag)
	if where.Start.Line == 0 {
		return message
	}
	line := s.line(where)
	message += hint(diag, line, s[where.Filename])
	return fmt.Sprintf("%s:%d: %s\n%5d | %s", where.Filename, where.Start.Line, message, where.Start.Line, line)
}

// hint names the likely cause where HCL's own message does not.
func hint(diag *hcl.Diagnostic, line, text string) string {
	switch diag.Summary {
	case "Missing newline after argument", "Variables not allowed", "Invalid expression", "Invalid character":
	default:
		return ""
	}
	if strings.Contains(line, "\u00a0") {
		return " The line holds a no-break space; replace it with a plain one."
	}
	if heredoc := paddedHeredoc.FindStringSubmatch(text); heredoc != nil {
		return fmt.Sprintf(" Remove the spaces after %s.", heredoc[1])
	}
	if bare := bareValue.FindStringSubmatch(line); bare != nil {
		return fmt.Sprintf(" Did you mean %q, in quotes?", bare[1])
	}
	return ""
}

// line returns the first line of a range, cut short and safe for a terminal.
func (s sources) line(where hcl.Range) string {
	number := 0
	for line := range strings.Lines(s[where.Filename]) {
		if number++; number < where.Start.Line {
			continue
		}
		runes := []rune(strings.TrimRight(line, "\n"))
		if len(runes) > maxShownLine {
			runes = append(runes[:maxShownLine], '…')
		}
		for i, r := range runes {
			if isControl(r) {
				runes[i] = ' '
			}
		}
		return string(runes)
	}
	return ""
}

func subject(diag *hcl.Diagnostic) hcl.Range {
	if diag.Subject == nil {
		return hcl.Range{}
	}
	return *diag.Subject
}
