package check_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestACheckOfOneFileIsAppliedAndShown(t *testing.T) {
	for want, relax := range map[analysis.Status][]spec.Check{analysis.Invalid: nil, analysis.OK: {"one_client"}} {
		var b judge.Builder
		err := store.Each("../../../testdata/format1", func(turn store.Turn) {
			if turn.Target == "haproxy" {
				turn.Profile.Relax = relax
				b.Add(turn)
			}
		})
		var html strings.Builder
		if err != nil || page.HTML(&html, b.Report()) != nil {
			t.Fatalf("no page: %v", err)
		}
		if r := b.Report().Results[0]; r.Status != want {
			t.Errorf("relaxing %q, it is %s for %v", relax, r.Status, r.Reasons)
		}
		for _, text := range []string{"one client", "there were several", "Only one client connects.", "Send the others away."} {
			if !strings.Contains(html.String(), text) {
				t.Errorf("relaxing %q, the page lacks %q", relax, text)
			}
		}
	}
}

func TestASpecRelaxesOnlyWhatIsDeclaredAsRelaxable(t *testing.T) {
	for name, want := range map[string]string{"one_client": "", "one_clint": `Did you mean "one_client"?`, "proof": "a wrong reply is never a result"} {
		path := filepath.Join(t.TempDir(), "spec.hcl")
		text := "profile \"p\" {\nrelax = [\"" + name + "\"]\nconnections = 1\ntimeout = \"1s\"\nramp {\nfrom = 1\nto = 2\nduration = \"1s\"\n}\n}\n"
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := spec.Load(path); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), "spec.hcl:2") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("relaxing %s: got %v, want %q", name, err, want)
		}
	}
}
