package bench

import (
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testgit"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestEverySideHasAValidNameOfItsOwn(t *testing.T) {
	r, long := testgit.New(t), strings.Repeat("x", 120)
	r.Commit(map[string]string{"proxy": ""})
	refs := []string{"main", long + "1", long + "2", "a,b", "a_b"}
	for _, ref := range refs[1:] {
		r.Git("branch", ref)
	}
	target := spec.Target{Name: "t", Kind: spec.Proxy, Source: spec.Source{Git: r.Dir, Ref: "."}, Process: spec.Program{Source: `process { command = [source.dir] }`}}
	taken := map[string]bool{}
	for _, ref := range refs {
		side, err := atRef(t.Context(), target, ref)
		if err != nil || side.Validate() != nil || taken[side.Name] || side.Source.Ref != ref {
			t.Errorf("at %s it is %+v: %v", ref, side, err)
		}
		taken[side.Name] = true
	}

	target.Source.Git = "file:///only/on/the/host"
	if side, err := atRef(t.Context(), target, "main~1"); err != nil || side.Name != "t@main~1" {
		t.Errorf("a repository that is not here gives %q: %v", side.Name, err)
	}
}
