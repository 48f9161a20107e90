package report

import (
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// Advice says what to change for each check that a result broke, a line for each, and ends with
// the indented relax line that would allow them. It is empty if no check broke.
func Advice(res analysis.Result) string {
	remedy := page.RemedyFor(res)
	return textfmt.JoinNonEmpty("\n  ", strings.Join(remedy.Sentences(), "\n"), remedy.Relax)
}
