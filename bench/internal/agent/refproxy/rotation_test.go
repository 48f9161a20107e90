package refproxy

import (
	"slices"
	"testing"
)

func TestRotationSharesRequestsAmongHealthyOrigins(t *testing.T) {
	origins := newRotation([]string{"a", "b", "c"})
	for _, step := range []struct {
		address string
		healthy bool
		want    []string
	}{
		{"b", false, []string{"a", "a", "a", "c", "c", "c"}},
		{"a", false, []string{"c", "c", "c", "c", "c", "c"}},
		{"c", false, []string{"a", "a", "b", "b", "c", "c"}},
		{"b", true, []string{"b", "b", "b", "b", "b", "b"}},
	} {
		origins.setHealthy(step.address, step.healthy)
		var got []string
		for range step.want {
			got = append(got, origins.next())
		}
		slices.Sort(got)
		if !slices.Equal(got, step.want) {
			t.Errorf("after %s became healthy=%t, requests went to %v, want %v", step.address, step.healthy, got, step.want)
		}
	}
}
