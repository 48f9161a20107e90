package check

import "github.com/rampbench/terraform-provider-bench/bench/result"

var _ = declare(Check{
	Name: "compression", Title: "compression", Order: 50,
	Rule:      "No reply was compressed unless its request asked for that.",
	Advice:    "Compress only for requests that have an Accept-Encoding header.",
	StopsLoad: true,
	Test: func(f Facts) Finding {
		switch seen := f.breaches(result.Compressed); {
		case seen != "":
			return broken("%s", seen)
		case f.Total.OK == 0:
			return noSuccess
		}
		return passed("no successful reply was compressed without being asked")
	},
})
