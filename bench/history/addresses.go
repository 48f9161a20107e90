package history

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

var (
	dotted = regexp.MustCompile(`\d+(?:\.\d+){3,}`)
	// colons takes in the word around a candidate, so that std::fe80::1 fails to parse.
	colons = regexp.MustCompile(`\w*(?::\w*){2,}`)
	// cloudName is a machine that is named after its address.
	cloudName = regexp.MustCompile(`\b(?:ip|ec2)(?:-\d{1,3}){4}\b`)

	afterHost     = regexp.MustCompile(`^:\d`)
	beforeVersion = regexp.MustCompile(`(?i)(?:[a-z][/:_-]?|version:? |\.so\.)$`)
	afterVersion  = regexp.MustCompile(`^[-+_~][[:alnum:]]`)
)

// highestMajor is the largest first number of what may pass for a version by its looks alone.
const highestMajor = 30

// versions holds the numbers of four parts that a run states as versions.
type versions map[string]bool

func versionsOf(r analysis.Report) versions {
	known := versions{}
	results := slices.Clone(r.Results)
	for _, p := range r.Pairs { // a baseline need not be among the results
		results = append(results, analysis.Result{Version: p.BaseSide.Version, Source: p.BaseSide.Source, Images: p.BaseSide.Images})
	}
	for _, res := range results {
		texts := []string{res.Version, res.Source.Ref}
		for _, image := range res.Images {
			texts = append(texts, image.Reference[strings.LastIndex(image.Reference, "/")+1:])
		}
		for _, host := range res.Settings.Rig.Hosts {
			texts = append(texts, host.Machine.Kernel, host.Runtimes)
		}
		for _, number := range dotted.FindAllString(strings.Join(texts, " "), -1) {
			known[number] = true
		}
	}
	return known
}

type span struct{ start, end int }

// addressesIn finds the IP addresses that tell where a machine is. Loopback and 0.0.0.0 do not.
func (v versions) addressesIn(text string) []span {
	var found []span
	for _, at := range dotted.FindAllStringIndex(text, -1) {
		const context = len("version: ")
		ip, err := netip.ParseAddr(text[at[0]:at[1]])
		if err == nil && locates(ip) && !v.isVersion(text[max(at[0]-context, 0):at[0]], ip, text[at[1]:]) {
			found = append(found, span{at[0], at[1]})
		}
	}
	for _, at := range colons.FindAllStringIndex(text, -1) {
		if within, ok := ipv6In(text[at[0]:at[1]]); ok {
			found = append(found, span{at[0] + within.start, at[0] + within.end})
		}
	}
	for _, at := range cloudName.FindAllStringIndex(text, -1) {
		found = append(found, span{at[0], at[1]})
	}
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return found
}

func locates(ip netip.Addr) bool { return ip.IsGlobalUnicast() || ip.IsLinkLocalUnicast() }

func (v versions) isVersion(before string, ip netip.Addr, after string) bool {
	switch {
	case strings.HasSuffix(before, "//") || afterHost.MatchString(after):
		return false
	case v[ip.String()]:
		return true
	}
	return !ip.IsPrivate() && ip.As4()[0] <= highestMajor && (beforeVersion.MatchString(before) || afterVersion.MatchString(after))
}

// ipv6In allows for a label before the address, and for a colon or a port after it.
func ipv6In(word string) (span, bool) {
	for _, start := range []int{0, strings.Index(word, ":") + 1} {
		for _, end := range []int{len(word), strings.LastIndex(word, ":")} {
			// Addresses in use lie in 2000::/3, fc00::/7 or fe80::/10, which names such as dead::beef do not.
			ip, err := netip.ParseAddr(word[start:end])
			if err == nil && (ip.As16()[0]>>5 == 1 || ip.IsPrivate() || ip.IsLinkLocalUnicast()) {
				return span{start, end}, true
			}
		}
	}
	return span{}, false
}

func (v versions) hideAddresses(text string) string {
	var out strings.Builder
	done := 0
	for _, at := range v.addressesIn(text) {
		if at.start >= done {
			out.WriteString(text[done:at.start] + "<address>")
		}
		done = max(done, at.end)
	}
	return out.String() + text[done:]
}
