package analysis

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// conditions is what a fingerprint covers: workload, limits, origins and the
// shape of the fleet. Names are left out, and so are unset fields: a field added
// later must be omitted when zero, so that old results keep their fingerprints.
type conditions struct {
	Profile  *spec.Profile           `json:"profile,omitzero"`
	Scenario *spec.Scenario          `json:"scenario,omitzero"`
	Fixtures map[string]spec.Fixture `json:"fixtures,omitzero"`
	Limits   spec.Limits             `json:"limits"`
	Shared   bool                    `json:"shared"`
	Hosts    []hostShape             `json:"hosts"`
}

type hostShape struct {
	Role spec.Role `json:"role"`
	Arch string    `json:"arch"`
	CPUs int       `json:"cpus"`
}

func conditionsOf(s Settings) conditions {
	c := conditions{Limits: s.Limits, Shared: s.Rig.Shared}
	c.Limits.Name = ""
	for _, h := range s.Rig.Hosts {
		c.Hosts = append(c.Hosts, hostShape{h.Role, h.Machine.Arch, len(h.CPUs)})
	}
	if s.Scenario == nil {
		if c.Profile = new(canonical(s.Profile)); s.Limits == (spec.Limits{}) {
			c.Profile.Reference = spec.Reference{} // bench load derives it from what it measured
		}
		return c
	}
	// A scenario's profile is left out, since it holds the target's own paths and headers.
	scenario := *s.Scenario
	scenario.Name, scenario.Description, scenario.Unlike, scenario.Tags = "", "", "", nil
	scenario.Fixtures = slices.Compact(slices.Sorted(slices.Values(scenario.Fixtures)))
	c.Scenario, c.Fixtures = &scenario, map[string]spec.Fixture{}
	for _, fixture := range s.Fixtures {
		c.Fixtures[fixture.Name] = fixture
	}
	return c
}

// fingerprint needs the settings with their header values and bodies.
func fingerprint(s Settings) string {
	c := conditionsOf(s)
	text, _ := json.Marshal(c) // it was read from JSON
	if c.Scenario != nil {
		text, _ = json.Marshal(c.fields()) // where empty and unset are alike
	}
	return fmt.Sprintf("v1-%.8x", sha256.Sum256(text))
}

// likeMachines reports whether each role ran on the same model of CPU in both rigs,
// which a fingerprint does not cover. An unknown model is like any other.
func likeMachines(a, b result.Rig) bool {
	return modelsWithin(a, b) && modelsWithin(b, a)
}

// modelsWithin reports whether each host of a has its like among the hosts of b with its role.
func modelsWithin(a, b result.Rig) bool {
	for _, host := range a.Hosts {
		var models []string
		for _, other := range b.Hosts {
			if other.Role == host.Role {
				models = append(models, other.Machine.CPUModel)
			}
		}
		known := host.Machine.CPUModel != "" && len(models) > 0 && !slices.Contains(models, "")
		if known && !slices.Contains(models, host.Machine.CPUModel) {
			return false
		}
	}
	return true
}

// canonical spells equal profiles alike: without names, and with empty as unset.
func canonical(p spec.Profile) spec.Profile {
	p.Name, p.Origins.Name = "", ""
	p.Relax = slices.Compact(slices.Sorted(slices.Values(p.Relax)))
	if len(p.Request.Headers) == 0 {
		p.Request.Headers = nil
	}
	if len(p.Request.Body) == 0 {
		p.Request.Body = nil
	}
	if len(p.Origins.Process.Templates) == 0 {
		p.Origins.Process.Templates = nil
	}
	return p
}

// fields returns each value by its path, as in "profile.ramp.to".
func (c conditions) fields() map[string]string {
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
			if value := fmt.Sprint(node); value != "" || strings.Contains(path, ".request.headers.") {
				fields[path[1:]] = value
			}
		}
	}
	var tree any
	text, _ := json.Marshal(c)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&tree) // it was just encoded
	walk("", tree)
	return fields
}

// Difference is a setting that gives two results different fingerprints.
type Difference struct {
	// Field is a path, as in "profile.ramp.to".
	Field string `json:"field"`
	// Old and New are both empty for a header, a body or a long text, which may hold a secret.
	Old string `json:"old,omitzero"`
	New string `json:"new,omitzero"`
}

func (d Difference) String() string {
	if d.Old == d.New {
		return d.Field
	}
	return fmt.Sprintf("%s (%s, then %s)", d.Field, d.Old, d.New)
}

// Differences lists, by field, what the fingerprint covers and two settings do
// not share. Those of a Report hold no header values or bodies to tell apart.
func Differences(before, after Settings) []Difference {
	a, b := conditionsOf(before).fields(), conditionsOf(after).fields()
	all := maps.Clone(a)
	maps.Copy(all, b)
	var differences []Difference
	for _, field := range slices.Sorted(maps.Keys(all)) {
		old, had := a[field]
		now, has := b[field]
		if old == now && had == has {
			continue
		}
		const longest = 80
		d := Difference{Field: strings.TrimSuffix(field, "_ns")}
		secret := strings.Contains(field, ".request.headers.") || strings.HasSuffix(field, ".request.body") || strings.Contains(old+now, "?")
		if !secret && max(len(old), len(now)) <= longest && !strings.Contains(old+now, "\n") {
			d.Old, d.New = fieldValue(field, old), fieldValue(field, now)
		}
		differences = append(differences, d)
	}
	return differences
}

func fieldValue(field, value string) string {
	if nanos, err := strconv.ParseInt(value, 10, 64); err == nil && strings.HasSuffix(field, "_ns") {
		return time.Duration(nanos).String()
	}
	return cmp.Or(value, "unset")
}
