package rounds

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
)

// Round is the result of one turn, and what tells whether that of another run is a round of the same thing.
type Round struct {
	analysis.Result
	// Run is when its run began, and Config a digest of the target's blocks.
	Run    int64
	Config string
}

// NameApart returns the results in order. Where gathered runs have unlike targets of one name, it
// adds what differs to their names, since they would otherwise count as rounds of one result.
func NameApart(rounds []Round) []analysis.Result {
	type key struct {
		Table
		target string
	}
	keyOf := func(r Round) key { return key{TableOf(r.Result), r.Target} }
	notes := map[key]map[int64]string{}
	for _, same := range seq.GroupBy(rounds, keyOf) {
		if runs := seq.GroupBy(same, func(r Round) int64 { return r.Run }); len(runs) > 1 {
			notes[keyOf(same[0])] = differences(runs)
		}
	}
	return seq.Map(rounds, func(r Round) analysis.Result {
		if note := notes[keyOf(r)][r.Run]; note != "" {
			r.VariantOf, r.PlainTarget, r.Target = cmp.Or(r.VariantOf, r.Target), r.Target, fmt.Sprintf("%s (%s)", r.Target, note)
		}
		return r.Result
	})
}

// differences says of each run what sets its target apart. What a run did not record sets none apart.
func differences(runs [][]Round) map[int64]string {
	notes := make([][]string, len(runs))
	note := func(read func(Round) string, say func(value string, number int) string) {
		values := seq.Map(runs, func(run []Round) string { return cmp.Or(seq.Map(run, read)...) })
		distinct := seq.Distinct(seq.Filter(values, func(v string) bool { return v != "" }), func(v string) string { return v })
		for i, value := range values {
			if len(distinct) > 1 && value != "" {
				notes[i] = append(notes[i], say(value, 1+slices.Index(distinct, value)))
			}
		}
	}
	vars := map[string]string{}
	for _, run := range runs {
		maps.Copy(vars, run[0].Vars)
	}
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		note(func(r Round) string {
			if r.Config == "" {
				return "" // its release recorded no vars
			}
			return cmp.Or(r.Vars[name], "unset")
		}, func(value string, number int) string {
			if value == "unset" || scrub.IsPlainVar("", value) {
				return name + "=" + value
			}
			return fmt.Sprintf("%s #%d", name, number) // a name gets published
		})
	}
	note(buildOf, func(value string, number int) string {
		if strings.HasSuffix(value, uncommitted) {
			return fmt.Sprintf("working tree #%d", number)
		}
		return value
	})
	if !slices.ContainsFunc(runs, func(run []Round) bool { return run[0].Source.Commit+run[0].Source.SHA256 != "" }) {
		note(func(r Round) string { return r.Version }, func(value string, _ int) string { return value })
	}
	note(func(r Round) string { return r.Config }, func(_ string, number int) string { return fmt.Sprintf("config #%d", number) })
	byRun := map[int64]string{}
	for i, run := range runs {
		byRun[run[0].Run] = strings.Join(notes[i], " ")
	}
	return byRun
}

const uncommitted = " uncommitted"

// buildOf names what a round was built from. Nothing says that two working trees were the same.
func buildOf(r Round) string {
	if r.Source.Dirty {
		return fmt.Sprint(r.Run, uncommitted)
	}
	return fmt.Sprintf("%.10s", cmp.Or(r.Source.Commit, r.Source.SHA256))
}
