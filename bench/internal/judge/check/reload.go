package check

import (
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
)

// ReloadPatience is how long a new config is given to serve, before its reload counts as ignored.
const ReloadPatience = 5 * time.Second

// Reload is one that bench gave the target.
type Reload struct {
	// Failure says why its files, its signal or its command failed, or is empty.
	Failure string
	// Early is set if a reply named its generation, or a later one, before it was given.
	Early bool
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
	switch last := len(reloads) + 1; {
	case len(reloads) == 0:
		return unchecked("no reload was given")
	case seen == 0:
		return unchecked("no reply had a Bench-Generation header, so nothing shows that the target reloaded. Have its config return ${generation} in that header")
	case seen > last:
		return broken("a reply named generation %d, and after %s the newest is %d", seen, phrase.Count(len(reloads), "reload"), last)
	case f.Events.InService() == last:
		return passed("after %s, replies came from the newest config, generation %d", phrase.Count(len(reloads), "reload"), last)
	case f.Events.Awaited >= ReloadPatience && f.Events.Unnamed:
		return broken("replies named generation %d and then none, and the newest is %d", seen, last)
	case f.Events.Awaited >= ReloadPatience:
		return broken("%v after the last of %s, replies still came from generation %d, and the newest is %d", phrase.Duration(f.Events.Awaited), phrase.Count(len(reloads), "reload"), f.Events.InService(), last)
	}
	return unchecked("the load ended before the newest config had taken over")
}
