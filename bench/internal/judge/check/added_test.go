package check

// This is all that it takes to add a check. It exists only in this package's tests.
var _ = declare(Check{
	Name: "one_client", Title: "one client", Order: 500,
	Rule:   "Only one client connects.",
	Advice: "Send the others away.",
	Test: func(f Facts) Finding {
		if f.Connected > 1 {
			return broken("there were several")
		}
		return passed("there was one")
	},
})
