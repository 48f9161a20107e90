package provider

import (
	"cmp"
	"maps"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rampbench/terraform-provider-bench/bench"
)

type attributes = map[string]schema.Attribute

// resultSchema uses the names of report.json. It holds only the headline,
// since a plan that replaces a run prints every old value.
var resultSchema = schema.NestedAttributeObject{Attributes: withStatus(withFigures("", false, attributes{
	"version": computedString("The version that the target's program reports."),
	"hold": computedObject("The last constant load after the ramp. Null if the profile has no `hold`.", attributes{
		"offered_rps":  computedFloat("The offered rate of the hold."),
		"achieved_rps": computedFloat("The successful replies a second during the hold."),
		"held":         computedBool("Whether the target held it. If not, the target has no other figures."),
		"refuted_rps":  computedFloat("The lowest rate that did not hold. Null if the first hold held."),
	}),
	"mix": computedMap("The figures of each entry of the profile's mix, by name. Null without one.", withPartFigures(bench.MetricOfEntry, attributes{
		"counts": computedObject("Its requests, over all rounds.", attributes{
			"scheduled": computedInt("The requests that were due."),
			"ok":        computedInt("The requests that got a successful reply."),
		}),
		"latency_us": computedObject("Its latency, in microseconds.", withFigures("latency_us.", false, attributes{})),
	})),
	"events": computedMap("What each of the profile's events cost, by name. Null without any.", withPartFigures(bench.MetricOfEvent, attributes{
		"fired":    computedInt("How often it happened in a round."),
		"at_least": computedStrings("Those of its figures that are only lower bounds. Null if none is."),
	})),
	"instance": computedObject("The target as a suite found it, before any scenario. Null with a profile.", withFigures("instance.", true, attributes{
		"idle": servicesAttribute("What it and its side services used without requests."),
	})),
	"scenarios": computedMap("The status and figures of each scenario of a suite, by name. Null with a profile.", withStatus(withFigures("", true, attributes{
		"services": servicesAttribute("What the target and its side services used during the scenario."),
		"task": computedObject("The figures of a task, without its discarded first run. Null for a load scenario.", withFigures("task.", true, attributes{
			"min_ms": computedFloat("The fastest run."),
			"max_ms": computedFloat("The slowest run."),
		})),
	}))),
}))}

// withFigures adds the declared figures that lie directly in a block of a result, such as "task.".
func withFigures(block string, inSuite bool, own attributes) attributes {
	for _, m := range bench.Metrics() {
		name, inBlock := strings.CutPrefix(cmp.Or(m.Path, string(m.Name)), block)
		switch {
		// A plan prints every old value, so those of events stand only in their own block.
		case !inBlock || strings.Contains(name, ".") || m.SuitesOnly && !inSuite || m.Part == bench.MetricOfEvent:
		case m.Whole:
			own[name] = computedInt(m.Help)
		default:
			own[name] = computedFloat(m.Help)
		}
	}
	return own
}

// withPartFigures adds the declared figures that lie directly in each entry of a mix, or in each event.
func withPartFigures(part bench.MetricPart, own attributes) attributes {
	for _, m := range bench.Metrics() {
		if m.Part == part && !strings.Contains(m.PartPath, ".") {
			own[m.PartPath] = computedFloat(m.Help)
		}
	}
	return own
}

// withStatus adds the other attributes that a profile's result shares with a scenario's.
func withStatus(own attributes) attributes {
	maps.Copy(own, attributes{
		"status": computedString("`ok`, `degraded`, `invalid`, `failed` or `skipped`. Only the first two have figures. " +
			"With a suite, a target has the worst status of the scenarios that it did not skip, and its figures are in `scenarios`."),
		"reasons":     reasonsAttribute("What explains the status."),
		"rank":        computedInt("The target's place, from 1. A ramp ranks by paired rounds or the sustained rate, a constant rate by CPU per request, and a task by its time. Null for `direct`, and in a scenario with `unlike`."),
		"tied":        computedStrings("The targets that share this rank, since the rounds cannot tell them apart. Null without a rank."),
		"fingerprint": computedString("A digest of the load, the limits and the fleet. Only results with equal fingerprints can be compared."),
		"bottleneck":  computedString("What kept the rate from rising: `target`, `generator`, `origin`, `network`, `connections`, `unknown`, or `none` if the ramp ran out first."),
		"latency_us": computedObject("Latency at the reference rate, or under a scenario's load, in microseconds. Null if the target did not hold that rate.", withFigures("latency_us.", false, attributes{
			"at_least": computedStrings("The percentiles that are only lower bounds, because requests timed out."),
		})),
		"spread": computedMap("How each metric, such as `sustained_rps` or `task_ms`, varied over the rounds. Null with one round.", attributes{
			"median": computedFloat("The median of the rounds."),
			"min":    computedFloat("The lowest round."),
			"max":    computedFloat("The highest round."),
			"low":    computedFloat("The low end of the median's 95% confidence interval. Null with fewer than six rounds."),
			"high":   computedFloat("The high end of the median's 95% confidence interval. Null with fewer than six rounds."),
		}),
		"checks": computedObject("How the fairness checks came out. The report has the evidence for each.", attributes{
			"passed":  computedInt("The number of checks that passed."),
			"failed":  computedStrings("The checks that make the result invalid."),
			"relaxed": computedStrings("The checks that were broken, but that the profile's `relax` allows."),
		}),
	})
	return own
}

func reasonsAttribute(description string) schema.Attribute {
	return computedList(description, attributes{
		"code":    computedString("A stable name for the reason."),
		"message": computedString("The reason in words."),
	})
}

func servicesAttribute(description string) schema.Attribute {
	use := attributes{
		"cpu":        computedFloat("CPU use, in cores."),
		"heap_bytes": computedInt("The most anonymous and shared memory, without the page cache."),
	}
	return computedObject(description, attributes{
		"target": computedObject("The target alone.", use),
		"sides":  computedMap("Each side service, by name. Null if there is none.", use),
		"total":  computedObject("The target and its side services together.", use),
	})
}

func computedString(description string) schema.Attribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: description}
}

func computedBool(description string) schema.Attribute {
	return schema.BoolAttribute{Computed: true, MarkdownDescription: description}
}

func computedInt(description string) schema.Attribute {
	return schema.Int64Attribute{Computed: true, MarkdownDescription: description}
}

func computedFloat(description string) schema.Attribute {
	return schema.Float64Attribute{Computed: true, MarkdownDescription: description}
}

func computedStrings(description string) schema.Attribute {
	return schema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: description}
}

func computedObject(description string, of attributes) schema.Attribute {
	return schema.SingleNestedAttribute{Computed: true, MarkdownDescription: description, Attributes: of}
}

func computedList(description string, of attributes) schema.Attribute {
	return schema.ListNestedAttribute{MarkdownDescription: description, Computed: true, NestedObject: schema.NestedAttributeObject{Attributes: of}}
}

func computedMap(description string, of attributes) schema.Attribute {
	return schema.MapNestedAttribute{Computed: true, MarkdownDescription: description, NestedObject: schema.NestedAttributeObject{Attributes: of}}
}
