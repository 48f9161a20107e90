// Package fingerprint says which results can be compared: those whose conditions are equal. It imports only result, spec, scrub and catalog.
package fingerprint

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Conditions is the settings that a fingerprint is taken from.
type Conditions struct {
	Profile spec.Profile
	// Scenario and Fixtures are set for a scenario of a suite.
	Scenario *spec.Scenario
	Fixtures []spec.Fixture
	// External marks a server that bench did not start.
	External bool
	Limits   spec.Limits
	Rig      result.Rig
}

// Of returns the fingerprint of conditions whose request still has its values.
func Of(c Conditions) string {
	c.Profile.Request = withoutCredentials(c.Profile.Request)
	c.Profile.Mix = slices.Clone(c.Profile.Mix)
	for i, e := range c.Profile.Mix {
		c.Profile.Mix[i].Request = withoutCredentials(e.Request)
		if len(e.Paths) > 0 {
			c.Profile.Mix[i].Paths = []string{fmt.Sprintf("%x", OfPaths(e.Paths))}
		}
	}
	text := encode(c.covered(), "")
	if c.Scenario != nil {
		c.Scenario = new(*c.Scenario)
		c.Scenario.Request = withoutCredentials(c.Scenario.Request)
		text, _ = json.Marshal(c.Fields()) // where empty and unset are alike
	}
	return fmt.Sprintf("v1-%.8x", sha256.Sum256(text))
}

// OfPaths returns a SHA-256 that stands for a list of paths, whatever the credentials in their queries.
func OfPaths(paths []string) []byte {
	hash := sha256.New()
	for _, path := range paths {
		fmt.Fprintln(hash, withoutCredentials(spec.Request{Path: path}).Path)
	}
	return hash.Sum(nil)
}

// Digest returns a SHA-256 that stands for a program's text and templates.
func Digest(program spec.Program) [sha256.Size]byte {
	if len(program.Templates) == 0 {
		program.Templates = nil
	}
	return sha256.Sum256(encode(program, ".profile.origins.process"))
}

// Definition returns a short digest of how a spec builds and starts a target from its source, whatever the commit or
// release. It is empty for a target that has neither, since only those can be paired with an earlier build of themselves.
func Definition(t spec.Target) string {
	if t.Source.Git == "" && len(t.Source.Releases) == 0 {
		return ""
	}
	// Maps print in the order of their keys, and an empty one as a nil one.
	text := fmt.Sprintf("%q %q %q %x %x", t.Source.Build, t.Source.Env, t.Source.Files, Digest(t.Process), Digest(t.Application))
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text)))
}

// Config returns a short digest of how a spec builds and starts any target, whatever its vars.
func Config(t spec.Target) string {
	t.Process.Vars, t.Container.Vars, t.Application.Vars = "", "", ""
	text := fmt.Sprintf("%q %q %q %x %x %x", t.Source.Build, t.Source.Env, t.Source.Files, Digest(t.Process), Digest(t.Container), Digest(t.Application))
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text)))
}

// Question returns a digest of what a bisection asks, by which a later run knows that it asks the same.
func Question(good, bad string, minEffect float64, sampled bool, t spec.Target, p spec.Profile, l spec.Limits, f spec.Fleet) string {
	machines := ""
	for _, host := range f.Hosts {
		machines += fmt.Sprintf("%q %q ", host.Name, host.Role)
	}
	text := fmt.Sprintf("%s %s %g %t %q %q %s %s %s", good, bad, minEffect, sampled, t.Name, t.Kind, Definition(t), Of(Conditions{Profile: p, Limits: l}), machines)
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text)))
}

// covered is what a fingerprint covers: workload, limits, origins and the
// shape of the fleet. Names are left out, and so are unset fields: a field added
// later must be omitted when zero, so that old results keep their fingerprints.
type covered struct {
	Profile  *spec.Profile           `json:"profile,omitzero"`
	Scenario *spec.Scenario          `json:"scenario,omitzero"`
	Fixtures map[string]spec.Fixture `json:"fixtures,omitzero"`
	Limits   spec.Limits             `json:"limits"`
	Shared   bool                    `json:"shared"`
	Hosts    []hostShape             `json:"hosts"`
}

type hostShape struct {
	Role string `json:"role"`
	Arch string `json:"arch"`
	CPUs int    `json:"cpus"`
}

func (c Conditions) covered() covered {
	out := covered{Limits: c.Limits, Shared: c.Rig.Shared}
	out.Limits.Name = ""
	for _, h := range c.Rig.Hosts {
		out.Hosts = append(out.Hosts, hostShape{h.Role, h.Machine.Arch, len(h.CPUs)})
	}
	if c.Scenario == nil {
		out.Profile = new(canonical(c.Profile))
		if c.External {
			out.Profile.Reference = spec.Reference{} // bench load derives it from what it measured
		}
		return out
	}
	scenario := *c.Scenario
	scenario.Name, scenario.Description, scenario.Unlike, scenario.Tags = "", "", "", nil
	scenario.Fixtures = slices.Compact(slices.Sorted(slices.Values(scenario.Fixtures)))
	out.Scenario, out.Fixtures = &scenario, map[string]spec.Fixture{}
	for _, fixture := range c.Fixtures {
		out.Fixtures[fixture.Name] = fixture
	}
	return out
}

// canonical spells equal profiles alike: without names, and with what is empty or the default as unset.
func canonical(p spec.Profile) spec.Profile {
	p.Name, p.VariantOf, p.Origins.Name = "", "", ""
	if p.Protocol == catalog.HTTP1 {
		p.Protocol = ""
	}
	if p.UpstreamProtocol == catalog.HTTP1 {
		p.UpstreamProtocol = ""
	}
	if p.Streams == 1 {
		p.Streams = 0
	}
	p.Relax = slices.Compact(slices.Sorted(slices.Values(p.Relax)))
	p.Request = canonicalRequest(p.Request)
	// Appending nothing to nil leaves it unset.
	p.Mix, p.Events = append([]spec.MixEntry(nil), p.Mix...), append([]spec.Event(nil), p.Events...)
	for i, e := range p.Mix {
		p.Mix[i] = spec.MixEntry{Weight: e.Weight, Request: canonicalRequest(e.Request), Paths: append([]string(nil), e.Paths...), Expect: e.Expect}
	}
	for i, e := range p.Events {
		p.Events[i].Name, p.Events[i].Origin = "", max(e.Origin, 1)
	}
	if len(p.Origins.Process.Templates) == 0 {
		p.Origins.Process.Templates = nil
	}
	return p
}

func canonicalRequest(r spec.Request) spec.Request {
	if len(r.Headers) == 0 {
		r.Headers = nil
	}
	if len(r.Body) == 0 {
		r.Body = nil
	}
	return r
}

// Fields returns each value that the fingerprint covers by its path, as in "profile.ramp.to".
func (c Conditions) Fields() map[string]string {
	fields := map[string]string{}
	var walk func(path string, node any)
	walk = func(path string, node any) {
		switch node := node.(type) {
		case nil:
		case map[string]any:
			for name, child := range node {
				walk(path+"."+name, child)
			}
		case []any:
			for i, child := range node {
				walk(path+"."+strconv.Itoa(i), child)
			}
		default:
			if value := fmt.Sprint(node); value != "" || strings.Contains(path, ".headers.") {
				fields[path[1:]] = value
			}
		}
	}
	var tree any
	text, _ := json.Marshal(c.covered())
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&tree) // it was just encoded
	walk("", tree)
	return fields
}

// withoutCredentials keeps all other values, since they tell one workload from
// another. Rotating a credential thus leaves results comparable.
func withoutCredentials(request spec.Request) spec.Request {
	request.Headers = maps.Clone(request.Headers)
	for name := range request.Headers {
		if scrub.Credential.MatchString(name) {
			request.Headers[name] = scrub.Hidden
		}
	}
	if path, query, found := strings.Cut(request.Path, "?"); found {
		parameters := strings.Split(query, "&")
		for i, parameter := range parameters {
			if name, _, hasValue := strings.Cut(parameter, "="); hasValue && scrub.Credential.MatchString(name) {
				parameters[i] = name + "=" + scrub.Hidden
			}
		}
		request.Path = path + "?" + strings.Join(parameters, "&")
	}
	return request
}
