// Package cpu says from CPU profiles where a target's time goes, and what differs between two targets.
// It imports the data types, and judge's capacity and helpers.
package cpu

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unique"

	"github.com/google/pprof/profile"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/capacity"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// NotSampled is the code of the reason for which a turn has no profile.
const NotSampled = "not_sampled"

const (
	// toleratedFailures is the share of the requests that may cost CPU without being counted.
	toleratedFailures = 0.01
	// keptUp is the share of its rate that a target must answer to have been under its knee.
	keptUp = 0.9
	// fewSamples leave a share of 10% uncertain by a third of itself.
	fewSamples = 300
	// longestName keeps a C++ template from filling a page.
	longestName = 200
)

// function is compared and hashed as one word, of which there are millions in a profile.
type function = unique.Handle[analysis.Function]

// stack is the samples with one chain of calls.
type stack struct {
	// frames has the outermost first.
	frames []function
	// file holds the innermost.
	file    string
	samples int64
	// cost is in microseconds for each request.
	cost float64
}

func (s stack) leaf() function { return s.frames[len(s.frames)-1] }

// Samples is what one turn sampled.
type Samples struct {
	// stacks is nil without a profile.
	stacks  []stack
	file    string
	rate    float64
	reasons []analysis.Reason
}

// Read takes a turn that has Sampling.
func Read(turn store.Turn) Samples {
	s := Samples{file: turn.Sampling.File, rate: capacity.Delivered(turn.Main().Load)}
	note := func(code, format string, args ...any) {
		s.reasons = append(s.reasons, analysis.Reason{Code: code, Message: fmt.Sprintf(format, args...)})
	}
	for _, gap := range turn.Sampling.Gaps {
		s.reasons = append(s.reasons, analysis.Reason(gap))
	}
	counts, offered := capacity.Sum(turn.Main().Windows), turn.Main().Offered.To
	parsed, err := profile.ParseData(turn.Sampling.Profile)
	switch {
	case s.has(store.Denied), turn.Ending == store.Unpaired:
	case turn.Ending != store.Completed:
		note(NotSampled, "%s", cmp.Or(turn.Cause, "the run ended before it was sampled"))
	case err != nil || len(parsed.SampleType) != 2:
		note(NotSampled, "its pprof file is missing or damaged")
	case counts.OK == 0 || float64(counts.Sent-counts.OK) > toleratedFailures*float64(counts.Sent):
		note(NotSampled, "%s of %s requests failed while it was sampled, so their cost is not known", phrase.Number(counts.Scheduled-counts.OK), phrase.Number(counts.Scheduled))
	default:
		if s.stacks = stacksOf(parsed, counts.OK); s.stacks == nil {
			note(NotSampled, "the target used too little CPU for a single sample")
		}
		if s.rate < keptUp*offered {
			note("overloaded", "the target fell behind while it was sampled, so this CPU profile shows it under overload")
		}
	}
	return s
}

func (s Samples) has(code string) bool {
	return slices.ContainsFunc(s.reasons, func(r analysis.Reason) bool { return r.Code == code })
}

func stacksOf(p *profile.Profile, requests int64) (stacks []stack) {
	for _, sample := range p.Sample {
		s := stack{samples: sample.Value[0], cost: float64(sample.Value[1]) / 1e3 / float64(requests)}
		for _, location := range slices.Backward(sample.Location) {
			if location.Mapping != nil {
				s.file = location.Mapping.File
			}
			for _, line := range slices.Backward(location.Line) {
				s.frames = append(s.frames, unique.Make(analysis.Function{Name: shortened(line.Function.Name), Layer: layerOf(s.file)}))
			}
		}
		if len(s.frames) > 0 && s.samples > 0 && s.cost > 0 {
			stacks = append(stacks, s)
		}
	}
	return stacks
}

func shortened(name string) string {
	if runes := []rune(name); len(runes) > longestName {
		return string(runes[:longestName/2]) + "…" + string(runes[len(runes)-longestName/2+1:])
	}
	return name
}

func layerOf(file string) analysis.Layer {
	switch {
	case file == store.KernelFile:
		return analysis.InKernel
	case file == "[vdso]", strings.HasSuffix(file, ".so"), strings.Contains(file, ".so."):
		return analysis.InLibrary
	}
	return analysis.InProgram
}

// distinct yields each function of a stack once, however deep it recurses.
func (s stack) distinct(yield func(function) bool) {
	for i, f := range s.frames {
		if !slices.Contains(s.frames[:i], f) && !yield(f) {
			return
		}
	}
}
