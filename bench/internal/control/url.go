package control

import (
	"encoding/base64"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// external reports whether the target is only a URL. The agent in the target's role then just sets it up.
func (s Subject) external() bool { return s.Runtime == store.ByURL }

// addURL notes each part of a target's URL, in the forms in which an error or a server may quote it.
func (s *secrets) addURL(text string) {
	address, err := url.Parse(text)
	if text == "" || err != nil {
		return
	}
	password, _ := address.User.Password()
	s.Add(scrub.Short, address.Host, address.User.String(), password, strings.TrimSuffix(address.EscapedPath(), "/"))
	s.AddWords(address.Hostname(), address.User.Username())
	if address.User != nil {
		s.Add(scrub.Short, base64.StdEncoding.EncodeToString([]byte(address.User.Username()+":"+password)))
	}
	s.addPairs(address.RawQuery, "&")
}

var (
	// maybeAddress finds what may be an IP address, with its port.
	maybeAddress = regexp.MustCompile(`\[[\w:.%]+\](?::\d+)?|\d+(?:\.\d+){3}(?::\d+)?|[[:xdigit:]]*(?::[[:xdigit:]]*){2,7}`)
	// certifiedNames finds the list of a certificate's names in Go's refusal of it.
	certifiedNames = regexp.MustCompile(`(certificate is valid for ).*?(, not )`)
)

// withoutAddresses hides what a URL's host was resolved to, and the other names that it has.
func withoutAddresses(text string) string {
	text = certifiedNames.ReplaceAllString(text, "${1}other names${2}")
	return maybeAddress.ReplaceAllStringFunc(text, func(found string) string {
		_, withPort := netip.ParseAddrPort(found)
		if _, alone := netip.ParseAddr(strings.Trim(found, "[]")); withPort == nil || alone == nil {
			return scrub.Hidden
		}
		return found
	})
}

// generatorsOf returns the part of a rig that measured a URL. Only a URL on loopback is known to share their machine.
func generatorsOf(rig result.Rig, text string) result.Rig {
	address, _ := url.Parse(text) // validated
	ip, _ := netip.ParseAddr(address.Hostname())
	return result.Rig{
		Hosts:  slices.DeleteFunc(rig.Hosts, func(h result.Host) bool { return h.Role != string(spec.GeneratorRole) }),
		Shared: ip.IsLoopback() || strings.EqualFold(address.Hostname(), "localhost"),
	}
}

// needsDataFolder reports whether a part cannot run without files that bench puts on the target's machine.
func (p Part) needsDataFolder() bool {
	return p.Scenario != nil && (len(p.Scenario.Definition.Fixtures) > 0 || p.Stage.Kind == stage.Task && len(p.Stage.Task.Reset.Copy) > 0)
}

// withoutDataFolder returns a stage that neither resets nor checks the target's files.
func withoutDataFolder(s stage.Stage) stage.Stage {
	if s.Task != nil {
		s.Task = new(*s.Task)
		s.Task.Reset, s.Task.Check = spec.Reset{}, spec.DiskCheck{}
	}
	return s
}
