package compare

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Foresee returns every rule of a valid gate that a run cannot meet, whatever it measures. It takes
// the results that the run will have, with their names and settings, and the names of its baselines.
func Foresee(g analysis.Gate, results []analysis.Result, baselines []string) error {
	targets := seq.Distinct(results, func(r analysis.Result) string { return r.Target })
	g = overVariants(g, results)
	var errs []error
	for _, name := range g.Require {
		errs = append(errs, checkAmong("require", "target", name, slices.Concat(targets, baselines)))
	}
	for _, name := range g.Controls {
		errs = append(errs, checkAmong("controls", "target", name, targets))
	}
	for _, metric := range g.Metrics {
		if f := figure.Named(metric); !slices.ContainsFunc(results, func(r analysis.Result) bool { return f.Applies(r) && !lacksProcess(f, r) }) {
			errs = append(errs, cmp.Or(figure.CheckPart(metric, results), fmt.Errorf("metrics names %s, which no result of this workload can have. %s", metric, alternatives(results))))
		}
	}
	for _, t := range g.Thresholds {
		errs = append(errs, foreseeThreshold(t, results))
	}
	return errors.Join(errs...)
}

func foreseeThreshold(t analysis.Threshold, results []analysis.Result) error {
	what, f := "the threshold on "+string(t.Metric), figure.Named(t.Metric)
	narrowed := func(kind, name string, of func(analysis.Result) string) error {
		if name == "" {
			return nil
		}
		return checkAmong(what, kind, name, seq.Filter(seq.Distinct(results, of), func(name string) bool { return name != "" }))
	}
	if err := errors.Join(
		narrowed("target", t.Target, func(r analysis.Result) string { return r.Target }),
		narrowed("profile", t.Profile, func(r analysis.Result) string { return r.Profile }),
		narrowed("scenario", t.Scenario, func(r analysis.Result) string { return r.Scenario }),
		narrowed("limits", t.Limits, func(r analysis.Result) string { return r.Limits }),
		figure.CheckPart(t.Metric, results),
	); err != nil {
		return err
	}
	covered := seq.Filter(results, func(r analysis.Result) bool { return covers(t, r) })
	switch i := slices.IndexFunc(covered, func(r analysis.Result) bool { return lacksProcess(f, r) }); {
	case covered == nil:
		named := seq.Filter(results, func(r analysis.Result) bool { return matches(t, r) })
		if named == nil {
			return fmt.Errorf("%s matches no result: check its target, profile, scenario and limits together. It applies to direct only if it names it, and a URL target has no limits", what)
		}
		return fmt.Errorf("%s can never be met, since this workload has no such figure. %s", what, alternatives(named))
	case i >= 0:
		return fmt.Errorf("%s can never be met by %s, since bench starts no process for it. Give the threshold another target", what, covered[i].Target)
	}
	return nil
}

// Unreachable names the minimums of a gate that lie above all that a run offers.
func Unreachable(g analysis.Gate, results []analysis.Result) (sentences []string) {
	for _, t := range overVariants(g, results).Thresholds {
		i := slices.IndexFunc(results, func(r analysis.Result) bool {
			top := r.Settings.Profile.Ramp.To
			return t.Min != nil && figure.Named(t.Metric).Unit == figure.Requests && covers(t, r) && top > 0 && *t.Min > top
		})
		if i >= 0 {
			sentences = append(sentences, fmt.Sprintf("the minimum of %s is %s, and %s offers at most %s req/s: lower the minimum, or raise the offered rate",
				t.Metric, phrase.Number(*t.Min), results[i].Profile+results[i].Scenario, phrase.Number(results[i].Settings.Profile.Ramp.To)))
		}
	}
	return seq.Distinct(sentences, func(s string) string { return s })
}

func lacksProcess(f *figure.Figure, r analysis.Result) bool {
	return f.OfProcess && (r.Kind == spec.Direct || r.Settings.External)
}

func alternatives(results []analysis.Result) string {
	return "It has " + figure.Names(seq.Filter(figure.All(), func(f *figure.Figure) bool {
		return slices.ContainsFunc(results, func(r analysis.Result) bool { return f.Applies(r) && !lacksProcess(f, r) })
	}))
}

func checkAmong(rule, kind, name string, known []string) error {
	if slices.Contains(known, name) {
		return nil
	}
	return fmt.Errorf("%s names the %s %q, and the run has %s: correct the name, or add it to the run", rule, kind, name, cmp.Or(phrase.List(known), "none"))
}
