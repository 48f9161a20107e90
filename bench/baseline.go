package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// checkBaselineRefs returns what is wrong with them, short of resolving any.
func (o Options) checkBaselineRefs() (errs error) {
	for _, name := range slices.Sorted(maps.Keys(o.BaselineRefs)) {
		_, named := o.Baselines[name]
		var err error
		switch i := indexOfTarget(o.Targets, name); {
		case i < 0:
			err = fmt.Errorf("there is a baseline ref for %q, which is not a target of this run", name)
		case named:
			err = fmt.Errorf("target %q has both a baseline and a baseline ref: keep one", name)
		case o.Targets[i].Source.Git == "":
			err = fmt.Errorf("target %q has no git source to take a baseline ref from: name another target as its baseline", name)
		case o.BaselineRefs[name] == "":
			err = fmt.Errorf("the baseline ref of %q is empty: name a branch, tag or commit", name)
		case o.runsInContainer(o.Targets[i]):
			err = fmt.Errorf("target %q runs in a container on this fleet, and a container is not built from a git ref: name another target as its baseline", name)
		}
		errs = errors.Join(errs, err)
	}
	return errs
}

// runsInContainer reports whether a target's source goes unused.
func (o Options) runsInContainer(t spec.Target) bool {
	return t.Container.Source != "" && (t.Process.Source == "" || o.Fleet.Runtime == spec.ContainerRuntime)
}

// withBaselines takes resolved options, and turns their BaselineRefs and History into Baselines.
func (o Options) withBaselines(ctx context.Context) (Options, error) {
	past, err := readHistory(ctx, o.History)
	if err != nil {
		return o, err
	}
	baselines := map[string]spec.Target{}
	for _, target := range o.Targets {
		baseline, found := o.Baselines[target.Name]
		if ref := o.BaselineRefs[target.Name]; ref != "" {
			if baseline, err = atRef(ctx, target, ref); err != nil {
				return o, fmt.Errorf("the baseline of %q: %w", target.Name, err)
			}
			found = true
		} else if !found && !o.runsInContainer(target) {
			baseline, found = asRecorded(target, o.lastRecord(past, target.Name))
		}
		if found {
			baselines[target.Name] = baseline
		}
	}
	o.Baselines, o.BaselineRefs = baselines, nil
	return o.resolve()
}

// lastRecord returns a target's newest result with figures. It prefers one of these profiles and
// limits, since a run of another workload may have recorded tonight's build a moment ago.
func (o Options) lastRecord(past []analysis.Report, target string) (last analysis.Result) {
	sameWorkload := func(r analysis.Result) bool {
		return slices.ContainsFunc(o.Profiles, func(p spec.Profile) bool { return p.Name == r.Profile }) && slices.ContainsFunc(o.Limits, func(l spec.Limits) bool { return l.Name == r.Limits })
	}
	for _, run := range past {
		for _, r := range run.Results {
			if r.Target == target && r.Measured() && (sameWorkload(r) || !sameWorkload(last)) {
				last = r
			}
		}
	}
	return last
}

// asRecorded returns today's target with the commit or release of a result, or false if that cannot be had again.
// A history is data from elsewhere, so it never chooses the repository or the host that a program comes from.
func asRecorded(target spec.Target, r analysis.Result) (spec.Target, bool) {
	releases := slices.Collect(maps.Values(target.Source.Releases))
	switch {
	case target.Source.Git != "" && r.Source.Commit != "":
		target.Source.Ref = r.Source.Commit
	case slices.ContainsFunc(releases, func(today spec.Release) bool { return strings.EqualFold(today.SHA256, r.Source.SHA256) }):
	case slices.Contains(seq.Map(releases, func(today spec.Release) string { return siteOf(today.URL) }), siteOf(r.Source.URL)):
		target.Source.Releases = map[string]spec.Release{targetArch(r): {URL: r.Source.URL, SHA256: r.Source.SHA256}}
	default:
		return target, false
	}
	target.Name = fmt.Sprintf("%s@%.10s", target.Name, cmp.Or(r.Source.Commit, r.Source.SHA256))
	return target, target.Validate() == nil
}

func siteOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

// targetArch returns the architecture that a result's release was for.
func targetArch(r analysis.Result) string {
	for _, host := range r.Settings.Rig.Hosts {
		if spec.Role(host.Role) == spec.TargetRole && host.Machine.Arch != "" {
			return host.Machine.Arch
		}
	}
	return programs.AnyArch
}
