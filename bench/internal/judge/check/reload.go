package check

import (
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// ReloadPatience is how long a new config is given to serve, before its reload counts as ignored.
const ReloadPatience = 5 * time.Second

// Reload is one that bench gave the target.
type Reload struct {
	// Failure says why its files, its signal or its command failed, or is empty.
	Failure string
	// Early is set if a reply named its generation, or a later one, before it was given.
	Early bool
	// Served is set if replies named its generation, and no older one took over again.
	Served bool
}

// Survey is what new connections got, from ReloadPatience after the last reload on.
type Survey struct {
	Connections int64
	// Oldest is the lowest generation that a reply named, or 0. Unnamed counts the good replies without one.
	Oldest  int
	Unnamed int64
}

// Reloaded is the check that each reload happened.
var Reloaded = declare(Check{
	Name: "reload", Title: "reload", Order: 140,
	Rule:         "Each reload put the new config into service.",
	Advice:       "In the reload block, give the signal or the command that reloads the target. Have its config return ${generation} in the Bench-Generation header of every reply.",
	NeverRelaxed: "a target that never reloaded would seem to reload without any loss",
	When:         func(s Settings) bool { return s.Reloads },
	Test:         testReload,
})

func testReload(f Facts) Finding {
	reloads, seen := f.Events.Reloads, f.Events.Generation
	for i, r := range reloads {
		switch {
		case r.Failure != "":
			return broken("reload %d of %d failed: %s", i+1, len(reloads), r.Failure)
		case r.Early:
			return broken("a reply had Bench-Generation %d or higher before reload %d of %d, which was to bring that config", i+2, i+1, len(reloads))
		}
	}
	// The config that a target starts with is generation 1.
	last, survey, given := len(reloads)+1, f.Events.Survey, phrase.Count(len(reloads), "reload")
	switch {
	case len(reloads) == 0:
		return unchecked("no reload took place")
	case seen == 0:
		return unchecked("no reply had a Bench-Generation header, so nothing shows that the target reloaded. Have its config return ${generation} in that header")
	case seen > last:
		return broken("a reply had Bench-Generation %d, but after %s the newest config is only generation %d", seen, given, last)
	case survey.Connections == 0:
		return unchecked("no new connection got a reply once the last reload was %v old, so it is not known which config serves", ReloadPatience)
	case survey.Oldest == 0:
		return broken("replies had Bench-Generation %d, and then the header disappeared. The newest config should return %d", seen, last)
	case survey.Oldest < last:
		return broken("%v after the last of %s, replies still came from generation %d, but the newest config is generation %d", ReloadPatience, given, survey.Oldest, last)
	case survey.Unnamed > 0:
		return unchecked("after the last reload, some replies had no Bench-Generation header, and may have come from an old config. Have every reply carry that header, also one with an error status")
	}
	// A target may merge reloads that come close together, and keep open connections on their config. Neither is a fault.
	if unseen := seq.Filter(reloads[:len(reloads)-1], func(r Reload) bool { return !r.Served }); len(unseen) > 0 {
		return unchecked("the last config serves, but for %d of the %s, the new config was not seen to serve until the next reload. "+
			"The target may have ignored, merged or undone those reloads, or kept its open connections on an old config", len(unseen), given)
	}
	return passed("after %s, all of %s got the newest config, generation %d", given, phrase.Count(int(survey.Connections), "new connection"), last)
}
