package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store/fingerprint"
)

func (s Settings) conditions() fingerprint.Conditions {
	return fingerprint.Conditions{Profile: s.Profile, Scenario: s.Scenario, Fixtures: s.Fixtures, External: s.External, Limits: s.Limits, Rig: s.Rig}
}

// Difference is a setting that gives two results different fingerprints.
type Difference struct {
	// Field is a path, as in "profile.ramp.to".
	Field string `json:"field"`
	// Old and New are both empty for a header, a query, a body, a process or a long text, which may hold a secret.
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
// not share. Those of a Report hold no header values, query values or bodies to tell apart.
func Differences(before, after Settings) []Difference {
	a, b := before.conditions().Fields(), after.conditions().Fields()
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
		secret := strings.Contains(field, ".request.headers.") || strings.HasSuffix(field, ".request.body") ||
			strings.Contains(field, ".origins.process.") || strings.Contains(old+now, "?")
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
