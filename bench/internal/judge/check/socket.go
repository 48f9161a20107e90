package check

var _ = declare(Check{
	Name: "socket", Title: "socket", Order: 100,
	Rule:   "The port belongs to the started process alone.",
	Advice: "Keep the target in the foreground, and stop any other process that listens on its port.",
	Tasks:  true,
	Test: func(f Facts) Finding {
		switch {
		case f.Direct:
			return notStarted
		case len(f.Sockets) == 0:
			return unchecked("the owners of the port's sockets could not be read")
		}
		for _, sockets := range f.Sockets {
			if sockets.Own == 0 || sockets.Foreign > 0 {
				return broken("the started process holds %d listeners on its port, and other processes %d", sockets.Own, sockets.Foreign)
			}
		}
		return passed("only the started process listened on its port, before the load and after")
	},
})
