package bench

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func hasURL(t spec.Target) bool { return t.URL != "" }

// checkURLs returns what the run asks of a target that bench does not start, or of a fleet that can start none.
func (o Options) checkURLs() (errs error) {
	for _, t := range o.Targets {
		var err error
		switch baseline, paired := o.Baselines[t.Name]; {
		case paired && (hasURL(t) || hasURL(baseline)):
			err = errUnpairable(t, baseline)
		case !hasURL(t) && len(o.Fleet.Hosts) > 0 && countHosts(o.Fleet, spec.TargetRole) == 0:
			err = fmt.Errorf("target %q has to be started, and the fleet has no host for that: add one with role = %q. Several hosts may share an address", t.Name, spec.TargetRole)
		case hasURL(t):
			err = errors.Join(seq.Map(o.Profiles, func(p spec.Profile) error { return checkURLUnder(p, t) })...)
		}
		errs = errors.Join(errs, err)
	}
	return errs
}

func checkURLUnder(p spec.Profile, t spec.Target) error {
	switch {
	case len(p.Events) > 0:
		return fmt.Errorf("profile %q has events, and target %q is only a URL: bench can neither reload it nor reach its origins. Use a profile without events", p.Name, t.Name)
	case p.TLS != "" && !strings.HasPrefix(t.URL, "https:"):
		return fmt.Errorf("profile %q asks for TLS, and the url of target %q does not begin with https://: change the url, or use a profile without tls", p.Name, t.Name)
	}
	return nil
}

// errUnpairable returns nil unless one of a pair's sides is only a URL.
func errUnpairable(sides ...spec.Target) error {
	i := slices.IndexFunc(sides, hasURL)
	if i < 0 {
		return nil
	}
	return fmt.Errorf("target %q is only a URL, so bench cannot restart it for each paired round: run it with 4 rounds or more, and use bench compare", sides[i].Name)
}

// fleetFor leaves out the hosts that a run has no use for, which need not even be up.
func (o Options) fleetFor(targets []spec.Target) spec.Fleet {
	f := o.Fleet
	if !slices.ContainsFunc(targets, func(t spec.Target) bool { return !hasURL(t) }) {
		f.Hosts = slices.DeleteFunc(slices.Clone(f.Hosts), func(h spec.Host) bool { return h.Role != spec.GeneratorRole })
	}
	return f
}
