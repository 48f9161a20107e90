package bench_test

import (
	"regexp"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testengine"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

var releaseNumber = regexp.MustCompile(`^(go)?\d+\.\d+`)

func TestGoProxiesInContainers(t *testing.T) {
	testengine.Run(t, func(t *testing.T) {
		testengine.Import(t, testengine.Image{Reference: "traefik:v3", Programs: []string{"traefik"}})
		testengine.Import(t, testengine.Image{Reference: "caddy:2", Programs: []string{"caddy"}})
		o := trial{profile: chunkedUpload + "tls = \"1.3\"\naccess_log = true"}.options(t, "traefik", "caddy")
		o.Fleet = spec.Fleet{Runtime: spec.ContainerRuntime, NoPull: true}
		for name, r := range run(t, o) {
			wantFair(t, r)
			if r.Runtime != spec.ContainerRuntime || !releaseNumber.MatchString(r.Version) {
				t.Errorf("%s %q ran as a %s", name, r.Version, r.Runtime)
			}
		}
	})
}

// The guide's files and commands run as they are written, under a shorter profile of the same name.
func TestOwnProxyGuide(t *testing.T) {
	need(t, "haproxy")
	parsed := followGuide(t, "own-proxy.md", shortQuick)
	if len(parsed.Results) != 2 {
		t.Fatalf("the report has %d results", len(parsed.Results))
	}
	for _, r := range parsed.Results {
		wantFair(t, r, "upload", "access_log")
		if r.Version == "" {
			t.Errorf("%s has no version", r.Target)
		}
	}
}
