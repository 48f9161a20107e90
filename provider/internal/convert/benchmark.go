package convert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Terraform drops the attributes that a schema lacks. So a resource takes a whole
// benchmark, and its plan and state hold only the part that concerns it.
var (
	// Benchmark is the codec of a whole benchmark.
	Benchmark = packing(func(o *fields, b *packed) {
		optional(o, "description", String, &b.Description, "What the benchmark is for.")
		measurement(o, b)
		optional(o, "gate", gate, &b.Gate, gateHelp)
	})
	// Measurement is that of a benchmark without its gate.
	Measurement = packing(measurement)
	// Judgement is that of a benchmark's gate, and of the names of what it measures.
	Judgement = object(func(o *fields, b *spec.Benchmark) {
		required(o, "name", String, &b.Name, "The benchmark's name.")
		optional(o, "targets", namesOnly(func(t *spec.Target) *string { return &t.Name }), &b.Targets, "The targets that the run must have.")
		optional(o, "profile", namesOnly(func(p *spec.Profile) *string { return &p.Name }), &b.Profiles, "The profiles that the run must have.")
		optional(o, "limits", namesOnly(func(l *spec.Limits) *string { return &l.Name }), &b.Limits, "The limits that the run must have.")
		optional(o, "suite", object(func(o *fields, s *spec.Suite) {
			required(o, "name", String, &s.Name, "The suite's name.")
			optional(o, "scenarios", namesOnly(func(c *spec.Scenario) *string { return &c.Name }), &s.Scenarios, "Its chosen scenarios.")
		}), &b.Suite, "The suite that the run must have.")
		optional(o, "gate", gate, &b.Gate, gateHelp)
	})
)

func namesOnly[T any](name func(*T) *string) Codec[[]T] {
	return ListOf(object(func(o *fields, block *T) { requiredInList(o, "name", String, name(block), "Its name.") }))
}

const gateHelp = "The rules that a run must meet. Without any, only a failed or invalid result fails the gate."

func measurement(o *fields, b *packed) {
	required(o, "name", String, &b.Name, "The benchmark's name.")
	required(o, "targets", ListOf(Target), &b.Targets, "The targets to measure. Their blocks and templates are kept in `files`, and each target has only keys of that map.")
	optional(o, "profile", ListOf(Profile), &b.Profiles, "The profiles that every target is measured under. A benchmark has either these or `suite`.")
	optional(o, "suite", Suite, &b.Suite, "The suite, with only the chosen scenarios.")
	optional(o, "limits", ListOf(Limits), &b.Limits, "The limits. Every target is measured under each of them. Null means the built-in `"+spec.DefaultLimits+"`.")
	optional(o, "fleet", Fleet, &b.Fleet, "The only fleet that the benchmark may run on. Null allows any.")
	optional(o, "rounds", integer[int](), &b.Rounds, "How many times each target is measured. Null means once.")
	optional(o, "no_pairs", boolean, &b.NoPairs, "Whether to leave out the paired rounds that settle the order of targets which are next to each other in the ranking.")
	optional(o, "baselines", MapOf(Target), &b.Baselines, "Maps a target's name to another target, which is its baseline. The two are compared in paired rounds.")
	optional(o, "baseline_refs", MapOf(String), &b.BaselineRefs, "Maps a target's name to a ref of its own git source. The build of that ref is its baseline.")
	optional(o, "history", String, &b.History, "A history. A target without a named baseline is compared with the build of it that this history last recorded.")
	optional(o, "min_effect", number, &b.MinEffect, "The smallest change against a baseline that counts, as a share.")
	optional(o, "max_time", Duration, &b.MaxTime, "How long each pair may take.")
	optional(o, "cpu_profile", boolean, &b.CPUProfile, "Whether to take a CPU profile of each target too.")
	optional(o, "bisect_time", Duration, &b.BisectTime, "How long to search for the commits that made targets slower.")
	optional(o, "files", MapOf(String), &b.files, "The text of every block and file of the targets and origins. Each text is here once, so that a plan does not repeat it.")
}

var gate = object(func(o *fields, g *spec.Gate) {
	optional(o, "require", ListOf(String), &g.Require, "Targets that must have figures.")
	optional(o, "threshold", ListOf(threshold), &g.Thresholds, "Fixed minimums and maximums for metrics.")
	optional(o, "max_regression", number, &g.MaxRegression, "The largest loss that passes, as a share.")
	optional(o, "metrics", ListOf(String), &g.Metrics, "The metrics that regressions are judged on.")
	optional(o, "controls", ListOf(String), &g.Controls, "Targets that you do not change. Their figures show how fast the machine was.")
	optional(o, "require_evidence", boolean, &g.RequireEvidence, "Whether too little evidence fails the gate.")
	optional(o, "baseline", String, &g.Baseline, "An earlier run to judge regressions against.")
	optional(o, "history", String, &g.History, "A history to judge regressions against.")
})

var threshold = object(func(o *fields, t *spec.Threshold) {
	requiredInList(o, "metric", String, &t.Metric, "The metric.")
	optional(o, "min", pointerTo(number), &t.Min, "The lowest value that passes.")
	optional(o, "max", pointerTo(number), &t.Max, "The highest value that passes.")
	optional(o, "target", String, &t.Target, "Applies the threshold only to this target.")
	optional(o, "profile", String, &t.Profile, "Applies the threshold only to this profile.")
	optional(o, "scenario", String, &t.Scenario, "Applies the threshold only to this scenario.")
	optional(o, "limits", String, &t.Limits, "Applies the threshold only to these limits.")
})

// packed is a benchmark in which a key of files stands for each long text, so that a plan shows that once.
type packed struct {
	spec.Benchmark
	files map[string]string
}

// IsPacked reports whether a target was taken out of a benchmark's value, and so lacks its texts.
func IsPacked(t spec.Target) bool {
	isKey := func(source, block string) bool {
		return !strings.Contains(source, "{") && strings.Contains(source, "/"+block)
	}
	return isKey(t.Process.Source, "process") || isKey(t.Container.Source, "container")
}

func packing(add func(*fields, *packed)) Codec[spec.Benchmark] {
	c := object(add)
	return Codec[spec.Benchmark]{
		Type:       c.Type,
		Attributes: c.Attributes,
		Encode:     func(b spec.Benchmark) attr.Value { return c.Encode(pack(b)) },
		decode: func(d *decoder, at path.Path, value attr.Value, into *spec.Benchmark) {
			var p packed
			c.decode(d, at, value, &p)
			*into = mapTexts(p.Benchmark, func(_, key string) string {
				text, found := p.files[key]
				if !found && !d.incomplete {
					d.refuse(at.AtName("files"), fmt.Sprintf("lacks the key %.60q. A benchmark keeps its targets' config here, so a target cannot be added with merge. Add it to the benchmark in the spec", key))
				}
				return text
			})
		},
	}
}

func pack(b spec.Benchmark) (p packed) {
	keyOf := map[string]string{}
	p.Benchmark = mapTexts(b, func(name, text string) string {
		if keyOf[text] == "" {
			if p.files == nil {
				p.files = map[string]string{}
			}
			key := name
			for n := 2; ; n++ {
				if _, taken := p.files[key]; !taken {
					break
				}
				key = fmt.Sprintf("%s (%d)", name, n)
			}
			keyOf[text], p.files[key] = key, text
		}
		return keyOf[text]
	})
	return p
}

// mapTexts returns a copy of b in which change has replaced each block and file. It gets a name for the text, such as "nginx/nginx.conf.tftpl".
func mapTexts(b spec.Benchmark, change func(name, text string) string) spec.Benchmark {
	files := func(owner string, texts map[string]string) map[string]string {
		texts = maps.Clone(texts)
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			texts[name] = change(owner+"/"+name, texts[name])
		}
		return texts
	}
	program := func(owner, block string, p *spec.Program) {
		if p.Source != "" {
			p.Source, p.Templates = change(owner+"/"+block, p.Source), files(owner, p.Templates)
		}
	}
	target := func(t spec.Target) spec.Target {
		owner := cmp.Or(t.VariantOf, t.Name)
		program(owner, "process", &t.Process)
		program(owner, "container", &t.Container)
		program(owner, "application", &t.Application)
		t.Source.Files = files(owner, t.Source.Files)
		return t
	}
	b.Targets, b.Baselines, b.Profiles = slices.Clone(b.Targets), maps.Clone(b.Baselines), slices.Clone(b.Profiles)
	for i, t := range b.Targets {
		b.Targets[i] = target(t)
	}
	for _, name := range slices.Sorted(maps.Keys(b.Baselines)) {
		b.Baselines[name] = target(b.Baselines[name])
	}
	for i := range b.Profiles {
		origins := &b.Profiles[i].Origins
		program("origins "+origins.Name, "process", &origins.Process)
	}
	return b
}
