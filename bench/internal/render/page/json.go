package page

import (
	"io"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// JSON writes r as report.json. Results, reasons and checks are lists even when empty.
func JSON(w io.Writer, r analysis.Report) error {
	r.Results = append([]analysis.Result{}, r.Results...)
	for i := range r.Results {
		res := &r.Results[i]
		res.Reasons = append([]analysis.Reason{}, res.Reasons...)
		res.Checks = append([]analysis.CheckResult{}, res.Checks...)
	}
	return textfmt.EncodeJSON(w, "the report", r)
}
