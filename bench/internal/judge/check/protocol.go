package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

var _ = declare(Check{
	Name: "protocol", Title: "protocol", Order: 90,
	Rule: "The protocol and TLS parameters are the profile's.",
	Advice: "Make the target speak the profile's protocol to the clients and to the origins. Some proxies speak HTTP/1.0 to the origins until their config says 1.1. " +
		"Also allow the profile's number of streams and its TLS version, and resume TLS sessions only if the profile asks for that.",
	AsItShips: true,
	Test:      testProtocol,
})

func testProtocol(f Facts) Finding {
	title := catalog.Title(f.Protocol)
	fellBack := slices.ContainsFunc(f.Sessions, func(s result.Session) bool { return s.Protocol == catalog.HTTP1 })
	switch upstream := f.allOrigins(); {
	case fellBack && f.answered() > 0:
		return broken("the profile asks for %s, but some connections fell back to HTTP/1.1", title)
	case fellBack:
		return broken("%s", phrase.WithNote("the profile asks for "+title+", but the target spoke only HTTP/1.1", f.Messages[string(result.Connect)]))
	case f.answered() == 0:
		return unchecked("no reply arrived")
	case f.Total.HTTP10 > f.Total.Errors(): // some proxies' own error pages are HTTP/1.0
		return broken("%s replies came as HTTP/1.0", phrase.Number(f.Total.HTTP10))
	case upstream.HTTP10 > 0:
		return broken("%s requests reached the origins as HTTP/1.0", phrase.Number(upstream.HTTP10))
	case upstream.OtherProtocol > 0:
		return broken("the profile asks for %s to the origins, but %s requests reached them in another protocol", catalog.Title(f.Upstream), phrase.Number(upstream.OtherProtocol))
	case f.StreamLimit() < f.Streams:
		return broken("the profile has %d streams on a connection, but the target allowed only %d", f.Streams, f.StreamLimit())
	// A connection that failed may have lost its session.
	case f.TLSResumption && 10*(f.Total.Resumed+f.Total.Errors()) < 9*f.Total.Connects:
		return broken("the profile asks for resumed TLS sessions, but only %s of %s new connections had one", phrase.Number(f.Total.Resumed), phrase.Number(f.Total.Connects))
	}
	spoken := []string{cmp.Or(strings.Join(seq.Distinct(f.Sessions, DescribeSession), " or "), title)}
	for _, shake := range f.Handshakes {
		// A URL may be https under a profile that names no version.
		if f.TLS != "" && shake.Version != "TLS "+f.TLS || shake.Resumed && !f.TLSResumption {
			return broken("the profile asks for a full TLS %s handshake, but a connection had %s (resumed: %t)", f.TLS, shake.Version, shake.Resumed)
		}
		secured := shake.Version + " with " + shake.Cipher
		if !f.External {
			secured += " and the run's certificate"
		}
		spoken = append(spoken, secured)
	}
	if f.TLSResumption {
		resumed := phrase.Number(f.Total.Resumed) + " of " + phrase.Number(f.Total.Connects) + " new connections resumed"
		switch {
		case f.Total.Connects == 0:
			return unchecked("no connection was opened during the load, so none could resume a session")
		case 10*f.Total.Resumed < 9*f.Total.Connects:
			return unchecked("%s, and failures may have cost the others their sessions", resumed)
		}
		spoken = append(spoken, resumed)
	}
	if len(f.Origins) > 0 && !f.Direct && f.Upstream != f.Protocol {
		spoken = append(spoken, catalog.Title(f.Upstream)+" to the origins")
	}
	return passed("%s", strings.Join(seq.Distinct(spoken, func(text string) string { return text }), ", "))
}

// DescribeSession says what the ends of a connection agreed on, as in "HTTP/2 (up to 100 streams, an upload window of 64 KiB)".
func DescribeSession(s result.Session) string {
	var terms []string
	if s.Streams > 0 {
		terms = append(terms, "up to "+phrase.Count(s.Streams, "stream"))
	}
	if s.UploadWindow > 0 {
		terms = append(terms, "an upload window of "+humanize.IBytes(uint64(s.UploadWindow)))
	}
	return phrase.WithNote(catalog.Title(s.Protocol), strings.Join(terms, ", "))
}
