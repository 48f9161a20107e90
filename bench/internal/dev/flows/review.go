package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/fixture"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// longestPlan keeps the page within the 1 MiB that GitHub allows a step's summary.
const longestPlan = 512 << 10

func review(out io.Writer, recordFile string, change *spec.Spec, plan io.Reader) error {
	record, err := os.ReadFile(recordFile)
	if err != nil {
		return err
	}
	base := new(spec.Spec)
	if err := json.Unmarshal(record, base); err != nil {
		return fmt.Errorf("read %s: %w", recordFile, err)
	}
	text, err := io.ReadAll(plan)
	if err != nil {
		return err
	}
	var page strings.Builder
	page.WriteString("## Trends\n\n")
	broken, kept := trendEffects(base, change)
	if len(broken) == 0 {
		page.WriteString("This change breaks no trend.\n")
	} else {
		page.WriteString("This change breaks the trends of:\n\n" + codeBlock(strings.Join(broken, "\n")))
	}
	if len(kept) > 0 {
		page.WriteString("\nThe trends of these go on, and their figures may move:\n\n" + codeBlock(strings.Join(kept, "\n")))
	}
	if costs := benchmarkCosts(base, change); costs != nil {
		page.WriteString("\n## Benchmarks\n\n" + codeBlock(strings.Join(costs, "\n")))
	}
	page.WriteString("\n## Plan\n\n" + codeBlock(string(text)))
	_, err = io.WriteString(out, page.String())
	return err
}

// codeBlock indents, since no text can end such a block as it could a fenced one.
func codeBlock(text string) string {
	if text = strings.NewReplacer("\r\n", "\n    ", "\r", "\n    ", "\n", "\n    ").Replace(strings.TrimSpace(text)); len(text) > longestPlan {
		return "    " + strings.ToValidUTF8(text[:longestPlan], "") + "\n\nThe rest is left out.\n"
	}
	return "    " + text + "\n"
}

// trendEffects names the blocks whose results could no longer be set beside
// earlier ones, and the targets that change within their trends.
func trendEffects(base, change *spec.Spec) (broken, kept []string) {
	broken = slices.Concat(
		breaks("profile", base.Profiles, change.Profiles, bySettings(func(p spec.Profile) analysis.Settings { return analysis.Settings{Profile: p} })),
		breaks("scenario", scenarios(base), scenarios(change), bySettings(func(s analysis.Settings) analysis.Settings { return s })),
		breaks("limits", base.Limits, change.Limits, bySettings(func(l spec.Limits) analysis.Settings { return analysis.Settings{Limits: l} })),
		breaks("fleet", base.Fleets, change.Fleets, byMachines),
		breaks("benchmark", base.Benchmarks, change.Benchmarks, func(before, after spec.Benchmark) []string {
			why := planOf(after).BrokenTrends(planOf(before))
			if before.Fleet.Name != after.Fleet.Name {
				why = append(why, byMachines(before.Fleet, after.Fleet)...)
			}
			return why
		}),
		breaks("target", base.Targets, change.Targets, func(_, _ spec.Target) []string { return nil }),
	)
	for _, name := range slices.Sorted(maps.Keys(base.Targets)) {
		if now, ok := change.Targets[name]; ok && !sameJSON(base.Targets[name], now) {
			kept = append(kept, "target "+name)
		}
	}
	return broken, kept
}

// planOf leaves out the fleet, whose machines may be yet to be made. The plan of a benchmark that is wrong is empty, and Terraform has refused it.
func planOf(b spec.Benchmark) bench.Plan {
	b.Fleet = spec.Fleet{}
	plan, _ := bench.Options{Benchmark: b, Dir: "."}.Plan()
	return plan
}

// benchmarkCosts gives the turns and the time of each benchmark that is new or changes.
func benchmarkCosts(base, change *spec.Spec) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(change.Benchmarks)) {
		before, existed := base.Benchmarks[name]
		if now := change.Benchmarks[name]; !existed || !sameJSON(before, now) {
			lines = append(lines, fmt.Sprintf("%s takes %s", name, planOf(now)))
		}
	}
	return lines
}

func breaks[T any](kind string, base, change map[string]T, differences func(before, after T) []string) (broken []string) {
	for _, name := range slices.Sorted(maps.Keys(base)) {
		if now, ok := change[name]; !ok {
			broken = append(broken, fmt.Sprintf("%s %s: it is removed", kind, name))
		} else if why := differences(base[name], now); len(why) > 0 {
			broken = append(broken, fmt.Sprintf("%s %s: %s", kind, name, strings.Join(why, "; ")))
		}
	}
	return broken
}

func bySettings[T any](settings func(T) analysis.Settings) func(before, after T) []string {
	return func(before, after T) []string {
		return seq.Map(analysis.Differences(settings(before), settings(after)), analysis.Difference.String)
	}
}

// byMachines can only warn: a fingerprint holds the cores that a run was really given.
func byMachines(before, after spec.Fleet) []string {
	if sameJSON(before.Sizes, after.Sizes) && sameJSON(before.Hosts, after.Hosts) {
		return nil
	}
	return []string{"its machines change, which breaks them if their number, cores or architecture do"}
}

func scenarios(s *spec.Spec) map[string]analysis.Settings {
	all := map[string]analysis.Settings{}
	for name, suite := range s.Suites {
		for _, scenario := range suite.Scenarios {
			all[name+"/"+scenario.Name] = analysis.Settings{Scenario: &scenario, Fixtures: fixture.Needs(suite, scenario)}
		}
	}
	return all
}

// sameJSON compares as a record does, in which an empty field may be left out.
func sameJSON[T any](a, b T) bool {
	first, _ := json.Marshal(a) // a spec is plain data
	second, _ := json.Marshal(b)
	return string(first) == string(second)
}
