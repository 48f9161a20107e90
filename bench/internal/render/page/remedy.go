package page

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	judged "github.com/rampbench/terraform-provider-bench/bench/internal/judge/verdict"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// loadProfile is what the results of bench load have in place of a profile's name.
const loadProfile = "load"

// Remedy is the way from a result without a figure to one. It is empty where none is known.
type Remedy struct {
	// Changes says for each broken check what to change.
	Changes []string
	// Allow says where Relax goes, which is the line that allows those of them that can be.
	Allow, Relax string
}

// RemedyFor advises on the checks that made a result invalid, or on a start that failed.
func RemedyFor(res analysis.Result) Remedy {
	r := Remedy{Changes: textfmt.NonEmpty(strayPath(res))}
	var relaxable []spec.Check
	for _, c := range check.All() {
		evidence, broke := breachOf(res, c.Name)
		if !broke {
			continue
		}
		change := "To pass the " + c.Name + " check: " + adviceOf(c, res)
		switch why := c.WhyBinding(evidence); {
		case res.Suite != "":
			change += " A suite cannot relax a check."
		case why != "":
			change += " This cannot be relaxed: " + why + "."
		case res.Settings.External && res.Profile == loadProfile:
			change += " Only a profile can relax it, and bench load has none."
		default:
			relaxable = append(relaxable, spec.Check(c.Name))
		}
		r.Changes = append(r.Changes, change)
	}
	if len(relaxable) > 0 {
		names := seq.Distinct(slices.Concat(res.Settings.Profile.Relax, relaxable), func(name spec.Check) string { return strconv.Quote(string(name)) })
		r.Relax = "relax = [" + strings.Join(names, ", ") + "]"
		r.Allow = fmt.Sprintf("Or allow %s with this line in the profile %q. If that profile is built in, first copy its block from specs/ in bench's source "+
			"into your spec, or start from the profile that bench init writes.",
			textfmt.Listed(seq.Map(relaxable, func(name spec.Check) string { return string(name) }), len(relaxable)), res.Profile)
	}
	return r
}

var systemPath = regexp.MustCompile(`[\s"'](/(?:etc|run|var/(?:lib|log|run|cache))/[\w./-]+)`)

// strayPath advises on a process that failed to start and spoke of one of the system's paths, or returns "".
func strayPath(res analysis.Result) string {
	found := systemPath.FindStringSubmatch(res.Output)
	if found == nil || res.Runtime == spec.ContainerRuntime || !judged.HasReason(res, "start_failed") {
		return ""
	}
	return fmt.Sprintf("Its output names %s, which is outside its workdir. Change that path to a relative one. "+
		"If its config does not have it, it is the program's default: add the setting for it.", found[1])
}

// breachOf also reads the reasons, since a turn that did not finish has no checks.
func breachOf(res analysis.Result, name string) (evidence string, broke bool) {
	for _, c := range res.Checks {
		if string(c.Check) == name && c.Outcome == analysis.Broken {
			return c.Evidence, true
		}
	}
	return "", res.Status == analysis.Invalid && judged.HasReason(res, name)
}

func adviceOf(c *check.Check, res analysis.Result) string {
	return cmp.Or(textfmt.When(res.Suite != "", c.SuiteAdvice), c.Advice)
}

// Sentences returns all but the line of HCL.
func (r Remedy) Sentences() []string {
	return textfmt.NonEmpty(append(slices.Clip(r.Changes), r.Allow)...)
}

// lines leaves the line of HCL whole and alone, so that it can be copied.
func (r Remedy) lines(about string) (lines []string) {
	for _, sentence := range r.Sentences() {
		lines = append(lines, textfmt.Hanging(about+": "+sentence)...)
	}
	if r.Relax != "" {
		lines = append(lines, "    "+r.Relax)
	}
	return lines
}

// Remedies has each piece of advice for a target once, however many of its results need it.
func Remedies(results []analysis.Result) []string {
	var all []string
	for _, res := range results {
		r := RemedyFor(res)
		for _, text := range textfmt.NonEmpty(append(r.Changes, textfmt.JoinNonEmpty(" The line: ", r.Allow, r.Relax))...) {
			all = append(all, textfmt.Printable(res.Target)+": "+text)
		}
	}
	return seq.Distinct(all, func(text string) string { return text })
}
