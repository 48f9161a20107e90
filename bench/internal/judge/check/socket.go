package check

import (
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
)

var _ = declare(Check{
	Name: "socket", Title: "socket", Order: 100,
	Rule:   "Only the process that bench started listens on the target's port.",
	Advice: "Keep the target in the foreground, and stop any other process that listens on its port.",
	Tasks:  true,
	Test: func(f Facts) Finding {
		switch {
		case f.Direct || f.External:
			return notStarted
		case len(f.Sockets) == 0:
			return unchecked("the owners of the port's sockets could not be read")
		}
		port := "port"
		if f.Protocol == catalog.HTTP3 {
			port = "UDP port"
		}
		for _, sockets := range f.Sockets {
			if sockets.Own == 0 || sockets.Foreign > 0 {
				return broken("the started process holds %s on its %s, and other processes hold %d", phrase.Count(sockets.Own, "listener"), port, sockets.Foreign)
			}
		}
		return passed("only the started process listened on its %s, before the load and after", port)
	},
})
