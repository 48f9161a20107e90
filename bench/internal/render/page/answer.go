package page

import (
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// answer opens a section of any kind. It is for a reader who goes no further, and claims no more than the figures prove.
type answer struct {
	ID, Title string
	Headline  headline
	// Measured describes the load in phrases.
	Measured []string
	// Problems has a sentence or two for each kind of thing that went wrong.
	Problems []string
}

// headline says who won and by how much.
type headline struct {
	// Subject, Verb and Rest make one sentence. The first two may be empty.
	Subject, Verb, Rest string
	// Finding stands before the sentence of a pair.
	Finding analysis.Finding
	// Detail follows the sentence, and Sure says how far the two can be trusted.
	Detail, Sure string
}

// Sentence is the headline as plain text.
func (h headline) Sentence() string {
	return textfmt.JoinNonEmpty(": ", textfmt.Capitalised(words(h.Finding)), textfmt.JoinNonEmpty(" ", h.Subject, h.Verb, h.Rest))
}

// A trouble is one kind of thing that can go wrong with a result.
type trouble struct {
	befell func(analysis.Result) bool
	// says follows the names of the targets, whether they are one or many.
	says string
}

func hasStatus(status analysis.Status) func(analysis.Result) bool {
	return func(res analysis.Result) bool { return res.Status == status }
}

// lostFigures and doubtfulFigures list the gravest first.
var (
	lostFigures = []trouble{
		{hasStatus(analysis.Failed), "failed"},
		{overErrorBudget, "had too many failed requests"},
		{func(res analysis.Result) bool { return res.Status == analysis.Invalid && !overErrorBudget(res) }, "broke a fairness check"},
		{hasStatus(analysis.Skipped), "could not be run"},
	}
	doubtfulFigures = []trouble{
		{unlimited, "ran with no CPU or memory limit in force"},
		{degradedOtherwise, "got degraded figures"},
		{func(res analysis.Result) bool { return len(relaxedNotes(res)) > 0 }, "broke a fairness check that the profile relaxes"},
		{func(res analysis.Result) bool { return res.Hold != nil && !res.Hold.Held }, "did not keep up in the hold"},
		{func(res analysis.Result) bool { return res.CollapsedToRPS != nil }, "delivered less under overload"},
		{hadErrors, "had failed requests"},
	}
)

// overErrorBudget picks out the invalid results of which a reader would not say that they were unfair.
func overErrorBudget(res analysis.Result) bool {
	_, broke := breachOf(res, "errors")
	return res.Status == analysis.Invalid && broke
}

// unlimited picks out the caveat that flatters a target, and makes the limits in a heading untrue.
func unlimited(res analysis.Result) bool {
	return slices.ContainsFunc(res.Reasons, func(r analysis.Reason) bool { return r.Code == "limits_unenforced" })
}

// degradedOtherwise leaves out a result of which unlimited has said all.
func degradedOtherwise(res analysis.Result) bool {
	return res.Status == analysis.Degraded && (len(res.Reasons) > 1 || !unlimited(res))
}

func hadErrors(res analysis.Result) bool {
	rate := figure.Named(analysis.ErrorRate).In(res)
	return rate != nil && rate.Value > 0
}

// problemsOf says what went wrong with which targets. The tables below it give the evidence.
func problemsOf(results []analysis.Result) (problems []string) {
	why, measured := soleReason(results), seq.Filter(results, analysis.Result.Measured)
	for _, m := range lostFigures {
		problems = append(problems, m.among(results, results, why))
	}
	for _, m := range doubtfulFigures {
		problems = append(problems, m.among(measured, results, ""))
	}
	return textfmt.NonEmpty(problems...)
}

// among is empty if the trouble befell none of some results. Where a target has several in all, it counts them.
func (m trouble) among(some, all []analysis.Result, why string) string {
	struck := seq.Filter(some, m.befell)
	if len(struck) == 0 {
		return ""
	}
	sentence := textfmt.Listed(seq.Distinct(struck, targetOf), 3) + " " + m.says
	if len(seq.Distinct(all, targetOf)) < len(all) {
		sentence += " in " + textfmt.Plural(len(struck), "result")
	}
	return fullStop(textfmt.JoinNonEmpty(": ", sentence, why))
}

// soleReason returns the reason why some results have no figures, if they all have the same one and it is short.
func soleReason(results []analysis.Result) string {
	const mostColumns = 120
	reasons := seq.Distinct(seq.Filter(results, func(res analysis.Result) bool { return !res.Measured() }), func(res analysis.Result) string {
		return strings.Join(seq.Map(res.Reasons, func(r analysis.Reason) string { return r.Message }), "; ")
	})
	if len(reasons) != 1 || textfmt.ColumnsOf(reasons[0]) > mostColumns {
		return ""
	}
	return textfmt.Printable(reasons[0])
}

func fullStop(text string) string { return strings.TrimSuffix(text, ".") + "." }

func sentences(notes []note) []string {
	return seq.Map(notes, func(n note) string {
		return fullStop(textfmt.Capitalised(textfmt.JoinNonEmpty(": ", n.Subject, n.Text)))
	})
}
