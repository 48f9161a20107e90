package problem

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/caps"
)

const maxNameLength = 100

// A Problem is a rule that a value breaks.
type Problem struct {
	// Field is spelled as in HCL ("ramp.from"), so that Load can find its line and Validate can name it.
	Field string
	// Message follows the field's name.
	Message string
	// withoutFile takes the place of a Message that makes sense only in a spec file.
	withoutFile string
}

// A List is the problems of one value. Its methods check common rules, and add what breaks them.
type List []Problem

// Addf adds a problem.
func (ps *List) Addf(field, format string, args ...any) {
	*ps = append(*ps, Problem{Field: field, Message: fmt.Sprintf(format, args...)})
}

// WithoutFilef rewords the last problem for a value that comes from Go or Terraform.
func (ps *List) WithoutFilef(format string, args ...any) {
	(*ps)[len(*ps)-1].withoutFile = fmt.Sprintf(format, args...)
}

// Nest adds the problems of a value that sits at field. One without a field is about the whole value.
func (ps *List) Nest(field string, inner List) {
	for _, p := range inner {
		p.Field = Join(field, p.Field)
		*ps = append(*ps, p)
	}
}

// Join returns the name of a field inside another. Either may be empty.
func Join(outer, inner string) string { return strings.Trim(outer+"."+inner, ".") }

// Between reports whether the value is in [low, high], which NaN never is.
func (ps *List) Between(field string, value, low, high float64) bool {
	ok := value >= low && value <= high
	if !ok {
		ps.Addf(field, "must be from %s to %s, not %s", Decimal(low), Decimal(high), Decimal(value))
	}
	return ok
}

// Size checks a count of bytes.
func (ps *List) Size(field string, value, limit int64) {
	if value < 0 || value > limit {
		ps.Addf(field, "must be from 0 to %s, not %s bytes", BinarySize(limit), humanize.Comma(value))
	}
}

// Duration checks a duration that may be zero.
func (ps *List) Duration(field string, d time.Duration) {
	switch {
	case d < 0:
		ps.Addf(field, "must not be negative, but is %s", d)
	case d > caps.Duration:
		ps.Addf(field, "must be at most %gh, not %s", caps.Duration.Hours(), d)
	}
}

// PositiveDuration checks a duration that may not be zero.
func (ps *List) PositiveDuration(field string, d time.Duration) {
	if d == 0 {
		ps.Addf(field, `must be more than zero, such as "1s"`)
	}
	ps.Duration(field, d)
}

// OfName returns the problems of a block's name, which ends up in pages, commands and paths.
func OfName(name string) (ps List) {
	const field = "name"
	switch {
	case strings.TrimSpace(name) == "":
		ps.Addf(field, "must not be empty")
	case utf8.RuneCountInString(name) > maxNameLength:
		ps.Addf(field, "must be at most %d characters", maxNameLength)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, IsControl):
		ps.Addf(field, "%q must not contain control characters", name)
	case strings.Contains(name, ","):
		ps.Addf(field, "%q must not contain a comma, which separates names on the command line", name)
		ps.WithoutFilef("%q must not contain a comma, which separates names in lists", name)
	case strings.TrimSpace(name) != name:
		ps.Addf(field, "%q must not start or end with a space", name)
	}
	return ps
}

// OneOf checks that a word is among the known ones.
func OneOf[S ~string](ps *List, field string, value S, known ...S) {
	if !slices.Contains(known, value) {
		ps.Addf(field, "cannot be %q. %s", value, Choices(value, known))
	}
}

// IsControl reports whether a character is unsafe to print.
func IsControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Decimal spells a number for a message.
func Decimal(f float64) string { return strconv.FormatFloat(f, 'g', 12, 64) }

// BinarySize spells a count of bytes for a message.
func BinarySize(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// AtMost reports whether a count is within its limit.
func (ps *List) AtMost(field string, count, limit int) bool {
	if count > limit {
		ps.Addf(field, "may have at most %d entries, not %d", limit, count)
	}
	return count <= limit
}

// Count returns how many of the conditions hold.
func Count(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}

// Unique refuses a name that is given twice.
func (ps *List) Unique(field string, names []string) {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			ps.Addf(field, "names %q twice", name)
		}
		seen[name] = true
	}
}

// Err joins the problems of a value that was not read from a file. It is nil when there are none.
func (ps List) Err(kind, name string) error {
	errs := make([]error, len(ps))
	for i, p := range ps {
		errs[i] = fmt.Errorf("%s %q: %s %s", kind, name, p.Field, cmp.Or(p.withoutFile, p.Message))
	}
	return errors.Join(errs...)
}
