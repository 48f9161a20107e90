package problem

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

var (
	// openSequence matches a line up to a place inside ${ or %{.
	openSequence = regexp.MustCompile(`([$%])\{([^{}]*)$`)
	// specSource matches the names of sources that are HCL, and not a file's template.
	specSource = regexp.MustCompile(`(?i)\.(hcl|json|source)$`)
)

// escapeHint explains a mistake that may be another program's own ${ or %{, which HCL took for its own.
func escapeHint(diag *hcl.Diagnostic, text string) string {
	where := Subject(diag)
	before := text[:min(where.Start.Byte, len(text))]
	open := openSequence.FindStringSubmatch(before[strings.LastIndexByte(before, '\n')+1:])
	if open == nil || !mayBeForeign(diag.Summary, open[1], open[2]) {
		return ""
	}
	hint := fmt.Sprintf(" If this %[1]s{ is meant for the program, write %[1]s%[1]s{, even in a comment.", open[1])
	if !specSource.MatchString(where.Filename) || strings.Contains(before, "content") {
		hint += ` Or have the file copied with no templating: copy = "path" in its file block.`
	}
	return hint
}

// mayBeForeign takes a diagnostic's summary, the sign that opened the sequence, and the text between that and the mistake.
func mayBeForeign(summary, sign, inside string) bool {
	switch summary {
	case "Invalid template directive", "Invalid template control keyword", "Invalid character":
		return true
	case "Unknown variable":
		return sign == "$" && inside == ""
	case "Extra characters after interpolation expression", "Invalid expression", "Invalid attribute name", "Unclosed template interpolation sequence":
		return sign == "$"
	}
	return false
}
