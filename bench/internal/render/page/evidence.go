package page

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
)

// words turns a code, such as keep_alive, into words.
func words[T ~string](code T) string {
	return textfmt.Printable(strings.ReplaceAll(string(code), "_", " "))
}

// ending says what ended a target's sustained range.
type ending struct {
	Name                           chart.Label
	Bottleneck, Evidence, Readings string
}

func (g group) endings(names []chart.Label) []ending {
	var endings []ending
	for i, res := range g.Results {
		if !res.Measured() || res.Bottleneck == nil || res.BottleneckEvidence == "" {
			continue
		}
		var knee, hold, steal string
		if res.KneeRPS != nil && !g.steady() {
			knee = "it fell behind at an offered rate of " + textfmt.PerSecond(*res.KneeRPS)
		}
		if res.Hold != nil {
			hold = holdOutcome(*res.Hold)
		}
		if res.Steal != nil {
			steal = "the hypervisor took " + textfmt.Percent(math.Round(*res.Steal*1000)/1000) + " of the CPU time"
		}
		endings = append(endings, ending{names[i], words(*res.Bottleneck), textfmt.Printable(res.BottleneckEvidence), textfmt.JoinNonEmpty(" · ", knee, hold, steal)})
	}
	return endings
}

// tally is what became of a target's requests.
type tally struct {
	Name                             chart.Label
	Scheduled, OK, Share, Reconnects string
	Failures, Breaches, Statuses     []count
}

type count struct {
	Label, Count string
}

func (g group) tallies(names []chart.Label) []tally {
	var tallies []tally
	for i, res := range g.Results {
		c := res.Counts
		if c.Scheduled <= 0 {
			continue
		}
		tallies = append(tallies, tally{
			Name: names[i], Scheduled: humanize.Comma(c.Scheduled), OK: humanize.Comma(c.OK),
			Share: textfmt.ShareOf(c.OK, c.Scheduled), Reconnects: humanize.Comma(c.Reconnects),
			Failures: counts(c.Failed, words), Breaches: counts(c.Breaches, words),
			Statuses: append(counts(c.Statuses, strconv.Itoa), counts(c.GRPCStatuses, catalog.CallStatus)...),
		})
	}
	return tallies
}

func counts[K ~int | ~string](byKey map[K]int64, label func(K) string) []count {
	var list []count
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		if byKey[key] > 0 {
			list = append(list, count{label(key), humanize.Comma(byKey[key])})
		}
	}
	return list
}
