// Package problem words what is wrong with a spec: diagnostics that show their line, the
// rules that a value breaks, and suggestions for a misspelt name. Of bench, it imports only wire/caps.
package problem

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/hcl/v2"
)

// MaxShown is how many diagnostics an error lists.
const MaxShown = 50

const (
	maxShownLine    = 160
	maxShownMessage = 6000
	maxShownChoices = 40
)

// bareValue matches a setting whose value needs quotes: timeout = 1s, kind = proxy.
var bareValue = regexp.MustCompile(`\w\s*=\s*([\d.]+ ?[a-zA-Z][\w.]*|[a-zA-Z/][\w./-]*)\s*([#}].*|//.*)?$`)

// paddedHeredoc matches the start of a heredoc that trailing spaces have broken.
var paddedHeredoc = regexp.MustCompile(`(<<-?\w+)[ \t]+\n`)

// At returns an error about a place in some HCL.
func At(where hcl.Range, format string, args ...any) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: fmt.Sprintf(format, args...), Subject: &where}
}

// A Log collects diagnostics.
type Log struct{ Diags hcl.Diagnostics }

// Add appends diagnostics, and reports whether any is an error.
func (l *Log) Add(diags hcl.Diagnostics) bool {
	l.Diags = append(l.Diags, diags...)
	return diags.HasErrors()
}

// Errorf appends an error about a place.
func (l *Log) Errorf(where hcl.Range, format string, args ...any) {
	l.Diags = append(l.Diags, At(where, format, args...))
}

// Dedupe keeps the first of the diagnostics that say one thing about one place,
// up to one more than can be shown. Dry runs and loops meet one mistake many times.
func Dedupe(diags hcl.Diagnostics) hcl.Diagnostics {
	var kept hcl.Diagnostics
	for _, diag := range diags {
		diag.Summary, diag.Detail = shorten(diag.Summary), shorten(withoutStack(diag.Detail))
		same := func(d *hcl.Diagnostic) bool { return Subject(d) == Subject(diag) && d.Summary == diag.Summary }
		if !slices.ContainsFunc(kept, same) {
			kept = append(kept, diag)
		}
		if len(kept) > MaxShown {
			break
		}
	}
	return kept
}

// PanicPrefix starts what cty says of a panic.
const PanicPrefix = "panic in function implementation: "

// withoutStack drops the Go stack that cty adds when a function panics, as indent does at a negative width.
func withoutStack(detail string) string {
	before, after, found := strings.Cut(detail, PanicPrefix)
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

// Sources holds the text of each file that a diagnostic can point into.
type Sources map[string]string

// A Position is a format for the name of a source and a line in it.
type Position string

// The formats for HCL that is in a file, and for HCL that is in a field of a value.
const (
	InFile  Position = "%s:%d"
	InField Position = "%s, line %d"
)

// Err lists the diagnostics by file and line, each above its source line. It is
// nil when there are none.
func (s Sources) Err(diags hcl.Diagnostics, position Position) error {
	if !diags.HasErrors() {
		return nil
	}
	slices.SortStableFunc(diags, func(a, b *hcl.Diagnostic) int {
		x, y := Subject(a), Subject(b)
		return cmp.Or(cmp.Compare(x.Filename, y.Filename), cmp.Compare(x.Start.Line, y.Start.Line))
	})
	diags = Dedupe(diags)
	var entries []string
	for _, diag := range diags[:min(len(diags), MaxShown)] {
		// One line may hold the same mistake twice.
		if entry := s.describe(diag, position); !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	if len(diags) > MaxShown {
		entries = append(entries, "Further problems are not shown. Fix these, and try again.")
	}
	return errors.New(strings.Join(entries, "\n"))
}

func (s Sources) describe(diag *hcl.Diagnostic, position Position) string {
	message := diag.Summary
	if diag.Detail != "" {
		message += ": " + diag.Detail
	}
	where := Subject(diag)
	if where.Start.Line == 0 {
		return message
	}
	line := s.line(where)
	message += cmp.Or(escapeHint(diag, s[where.Filename]), hint(diag, line, s[where.Filename]))
	return fmt.Sprintf(string(position)+": %s\n%5d | %s", where.Filename, where.Start.Line, message, where.Start.Line, withoutSecrets(line))
}

var (
	// login finds the user and the password of a URL, also of one that is malformed.
	login = regexp.MustCompile(`://[^"]*@`)
	// urlValue finds the value of a url setting, whose path or query may hold a token.
	urlValue = regexp.MustCompile(`(\burl"?\s*[=:]\s*"(?:\w+://)?)[^"]+`)
)

func withoutSecrets(line string) string {
	return urlValue.ReplaceAllString(login.ReplaceAllString(line, "://(hidden)@"), "${1}(hidden)")
}

// hint names the likely cause where HCL's own message does not.
func hint(diag *hcl.Diagnostic, line, text string) string {
	switch diag.Summary {
	case "Missing newline after argument", "Variables not allowed", "Unknown variable", "Invalid expression", "Invalid character":
	default:
		return ""
	}
	if strings.Contains(line, "\u00a0") {
		return " The line contains a no-break space; replace it with a plain one."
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
func (s Sources) line(where hcl.Range) string {
	lines := strings.Split(s[where.Filename], "\n")
	if where.Start.Line > len(lines) {
		return ""
	}
	runes := []rune(lines[where.Start.Line-1])
	if len(runes) > maxShownLine {
		runes = append(runes[:maxShownLine], '…')
	}
	for i, r := range runes {
		if IsControl(r) {
			runes[i] = ' '
		}
	}
	return string(runes)
}

// Subject returns the place of a diagnostic. It is zero for one that has none.
func Subject(diag *hcl.Diagnostic) hcl.Range {
	if diag.Subject == nil {
		return hcl.Range{}
	}
	return *diag.Subject
}

// Choices lists the known names, after the one that was probably meant.
func Choices[S ~string](given S, known []S) string {
	if len(known) == 0 {
		return "None is declared"
	}
	var quoted []string
	for _, name := range known[:min(len(known), maxShownChoices)] {
		quoted = append(quoted, fmt.Sprintf("%q", name))
	}
	if rest := len(known) - len(quoted); rest > 0 {
		quoted = append(quoted, fmt.Sprintf("and %d more", rest))
	}
	return strings.TrimSpace(DidYouMean(given, known) + " Choose from " + strings.Join(quoted, ", "))
}

// DidYouMean asks about the nearest known name. It is empty when none is near.
func DidYouMean[S ~string](given S, known []S) string {
	if len(given) > maxNameLength {
		return ""
	}
	question, best := "", max(3, len(given)/3+1)
	for _, name := range known {
		distance := levenshtein.Distance(strings.ToLower(string(given)), strings.ToLower(string(name)), nil)
		if distance < best {
			question, best = fmt.Sprintf("Did you mean %q?", name), distance
		}
	}
	return question
}

// ChoicesIn is Choices for the keys of a map.
func ChoicesIn[T any](given string, known map[string]T) string {
	return Choices(given, slices.Sorted(maps.Keys(known)))
}
