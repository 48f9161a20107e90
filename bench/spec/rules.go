package spec

import (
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

// A problem is a broken rule. Its field is spelled as in HCL ("ramp.from"), so
// that Load can find its line and Validate can name it.
type problem struct {
	field   string
	message string
}

type problems []problem

func (ps *problems) addf(field, format string, args ...any) {
	*ps = append(*ps, problem{field, fmt.Sprintf(format, args...)})
}

// nest adds the problems of a value that sits at field. One without a field is about the whole value.
func (ps *problems) nest(field string, inner problems) {
	for _, p := range inner {
		*ps = append(*ps, problem{strings.TrimSuffix(field+"."+p.field, "."), p.message})
	}
}

// between reports whether the value is in [low, high], which NaN never is.
func (ps *problems) between(field string, value, low, high float64) bool {
	ok := value >= low && value <= high
	if !ok {
		ps.addf(field, "must be from %s to %s, not %s", decimal(low), decimal(high), decimal(value))
	}
	return ok
}

func (ps *problems) size(field string, value, limit int64) {
	if value < 0 || value > limit {
		ps.addf(field, "must be from 0 to %s, not %s bytes", binarySize(limit), humanize.Comma(value))
	}
}

func (ps *problems) duration(field string, d time.Duration) {
	switch {
	case d < 0:
		ps.addf(field, "must not be negative, but is %s", d)
	case d > caps.Duration:
		ps.addf(field, "must be at most %gh, not %s", caps.Duration.Hours(), d)
	}
}

func (ps *problems) positiveDuration(field string, d time.Duration) {
	if d == 0 {
		ps.addf(field, `must be more than zero, such as "1s"`)
	}
	ps.duration(field, d)
}

// name checks a block's name, which ends up in pages, commands and paths.
func (ps *problems) name(name string) {
	const field = "name"
	switch {
	case strings.TrimSpace(name) == "":
		ps.addf(field, "must not be empty")
	case utf8.RuneCountInString(name) > maxNameLength:
		ps.addf(field, "must be at most %d characters", maxNameLength)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, isControl):
		ps.addf(field, "%q must not hold control characters", name)
	case strings.Contains(name, ","):
		ps.addf(field, "%q must not hold a comma, which separates names on the command line", name)
	case strings.TrimSpace(name) != name:
		ps.addf(field, "%q must not start or end with a space", name)
	}
}

func oneOf[S ~string](ps *problems, field string, value S, known ...S) {
	if !slices.Contains(known, value) {
		ps.addf(field, "cannot be %q. %s", value, choices(value, known))
	}
}

// err joins the problems of one block. It is nil when there are none.
func (ps *problems) err(kind, name string) error {
	errs := make([]error, len(*ps))
	for i, p := range *ps {
		errs[i] = fmt.Errorf("%s %q: %s %s", kind, name, p.field, p.message)
	}
	return errors.Join(errs...)
}

func isControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func decimal(f float64) string { return strconv.FormatFloat(f, 'g', 12, 64) }

func binarySize(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

func (ps *problems) sha256(field, digest string) {
	if !sha256Digits.MatchString(digest) {
		ps.addf(field, "must be the 64 hex digits that sha256sum prints")
	}
}

// atMost reports whether a count is within its limit.
func (ps *problems) atMost(field string, count, limit int) bool {
	if count > limit {
		ps.addf(field, "may have at most %d entries, not %d", limit, count)
	}
	return count <= limit
}

func (ps *problems) unique(field string, names []string) {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			ps.addf(field, "names %q twice", name)
		}
		seen[name] = true
	}
}

// count returns how many of the conditions hold.
func count(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}
