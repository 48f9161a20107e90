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
	Advice:       "Make the reload block do what reloads the target, and keep the config's Bench-Generation header at ${generation}.",
	NeverRelaxed: "a reload that did not happen loses nothing, which is no result",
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
			return broken("a reply named generation %d or a later one before reload %d of %d was given", i+2, i+1, len(reloads))
		}
	}
	// The config that a target starts with is generation 1.
	last, survey, given := len(reloads)+1, f.Events.Survey, phrase.Count(len(reloads), "reload")
	switch {
	case len(reloads) == 0:
		return unchecked("no reload was given")
	case seen == 0:
		return unchecked("no reply had a Bench-Generation header, so nothing shows that the target reloaded. Have its config return ${generation} in that header")
	case seen > last:
		return broken("a reply named generation %d, and after %s the newest is %d", seen, given, last)
	case survey.Connections == 0:
		return unchecked("no new connection was served %v after the last reload", ReloadPatience)
	case survey.Oldest == 0:
		return broken("replies named generation %d and then none, and the newest is %d", seen, last)
	case survey.Oldest < last:
		return broken("%v after the last of %s, replies still came from generation %d, and the newest is %d", ReloadPatience, given, survey.Oldest, last)
	case survey.Unnamed > 0:
		return unchecked("after the last reload, some replies had no Bench-Generation header, and may have come from an old config. Have every reply carry that header, also one with an error status")
	}
	// A target may merge reloads that come close together, and keep open connections on their config. Neither is a fault.
	if unseen := seq.Filter(reloads[:len(reloads)-1], func(r Reload) bool { return !r.Served }); len(unseen) > 0 {
		return unchecked("the last config serves, but %d of the %s brought no config that was seen to serve until the next. "+
			"The target may have ignored, merged or undone those, or kept its open connections on an old config", len(unseen), given)
	}
	return passed("after %s, all of %s got the newest config, generation %d", given, phrase.Count(int(survey.Connections), "new connection"), last)
}
