package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testgit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

const versusSpec = `
template "built" {
  source { git = "." }
  process { command = ["${source.dir}/proxy"] }
}
target "mine" { extends = "built" }
target "toolless" {
  extends  = "built"
  requires = ["no-such-compiler"]
}
target "files" {
  extends = "built"
  source { files = { proxy = "bench.hcl" } }
}
target "inside" {
  extends = "built"
  source { git = "./folder" }
}
target "gone" {
  extends = "built"
  source {
    git = "file:///absent"
    ref = "main"
  }
}
target "fixed" {
  extends = "built"
  process { command = ["proxy"] }
}
target "image" {
  container { image = "proxy" }
}
target "either" {
  extends = "built"
  container { image = "proxy" }
}
fleet "containers" { runtime = "container" }
`

// enterRepository returns the start of a command for the specs in a new repository.
func enterRepository(t *testing.T) []string {
	r := testgit.New(t)
	r.Commit(map[string]string{"bench.hcl": versusSpec, "folder/report.html": "mine"})
	t.Chdir(r.Dir)
	return []string{"versus", "bench.hcl", "--profile", "quick", "--out", "out"}
}

func TestVersusRefusesBeforeAnythingStarts(t *testing.T) {
	versus := enterRepository(t)
	for line, want := range map[string]string{
		"mine":                                 "not 1 target with 0 refs",
		"mine,nginx --ref main":                "not 2 targets with 1 ref",
		"mine --ref a,b,c":                     "3 refs",
		"mine --ref main,":                     "must not be empty",
		"mine --ref mian":                      `target "mine" at ref "mian": the repository has no such branch`,
		"mine --ref main,main~1":               `at ref "main~1"`,
		"mine --ref=--all":                     `at ref "--all": source.ref must be a branch`,
		"mine --ref main --min-effect 0":       "--min-effect must be more than 0",
		"mine --ref main --min-effect 5":       "--min-effect: a bare number",
		"mine --ref main --max-time 0":         "--max-time must be more than 0",
		"mine --ref main --out folder":         "bench did not make it",
		"nginx --ref main":                     `source { git = "." }`,
		"files --ref main":                     "has only files",
		"inside --ref main":                    `from there is ".."`,
		"gone --ref v1,v2":                     "cannot be read from this machine",
		"gone --ref v1":                        "only a repository on this machine",
		"fixed --ref main":                     "the same program at every ref",
		"image --ref main":                     "build an image at each ref",
		"either --ref main --fleet containers": "runs as a container",
	} {
		_, stderr := exits(t, exitUsage, append(versus, strings.Fields("--target "+line)...)...)
		says(t, stderr, want)
	}
	if _, err := os.Stat("out"); err == nil {
		t.Error("there is a results folder")
	}
}

func TestVersusFailsWhenASideIsSkipped(t *testing.T) {
	testparts.Slow(t, "it takes the machine")
	stdout, _ := exits(t, exitFailed, append(enterRepository(t), "--target", "toolless", "--ref", "main")...)
	says(t, stdout, "no-such-compiler", filepath.Join("out", "report.html"))
}

func TestVersusPassesOnlyWhatWasComparedAndDidNotRegress(t *testing.T) {
	fair := analysis.Side{Status: analysis.OK}
	for finding, passes := range map[analysis.Finding]bool{analysis.Regressed: false, analysis.Improved: true, analysis.Unchanged: true, analysis.Inconclusive: true} {
		r := analysis.Report{Pairs: []analysis.Pair{{Ratio: analysis.Ratio{Finding: finding}, BaseSide: fair, TargetSide: fair}}}
		if versusVerdict(r) == nil || verdict(r) == nil {
			t.Errorf("%s passes without a round", finding)
		}
		r.Pairs[0].Change = new(0.0)
		if err := versusVerdict(r); (err == nil) != passes {
			t.Errorf("%s gives %v", finding, err)
		}
	}
}

func TestRefsAreCompleted(t *testing.T) {
	enterRepository(t)
	stdout, _ := exits(t, exitFine, "__complete", "versus", "bench.hcl", "--target", "mine", "--ref", "v1,")
	says(t, stdout, "v1,main\n", "v1,.\n")
}
