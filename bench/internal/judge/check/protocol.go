package check

import (
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
)

var _ = declare(Check{
	Name: "protocol", Title: "protocol", Order: 90,
	Rule:            "The protocol and TLS parameters are the profile's.",
	Advice:          "Speak HTTP/1.1 on both sides, allow the profile's TLS version, and turn off session resumption.",
	RelaxedInSuites: true,
	Test: func(f Facts) Finding {
		switch upstream := f.allOrigins().HTTP10; {
		case f.answered() == 0:
			return unchecked("no reply arrived")
		case f.Total.HTTP10 > f.Total.Errors(): // some proxies' own error pages are HTTP/1.0
			return broken("%s replies came as HTTP/1.0", phrase.Number(f.Total.HTTP10))
		case upstream > 0:
			return broken("%s requests reached the origins as HTTP/1.0", phrase.Number(upstream))
		}
		spoken := []string{"HTTP/1.1"}
		for _, shake := range f.Handshakes {
			if shake.Version != "TLS "+f.TLS || shake.Resumed {
				return broken("the profile asks for a full TLS %s handshake, and a connection had %s (resumed: %t)", f.TLS, shake.Version, shake.Resumed)
			}
			spoken = append(spoken, shake.Version+" with "+shake.Cipher+" and the run's certificate")
		}
		return passed("%s", strings.Join(slices.Compact(spoken), ", "))
	},
})
