package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

const benchmarksSpec = briefSpec + `
target "pools" {
  extends  = "reference"
  for_each = [16, 8, 32]
  vars     = { pool = each.value }
}

benchmark "easy" {
  targets  = ["pools"]
  profile  = "brief"
  fleet    = "local"
  no_pairs = true
}

benchmark "hard one" {
  extends = "easy"
  targets = ["reference"]
  fleet   = "standard"
  gate {
    threshold {
      metric = "sustained_rps"
      min    = 1000000
    }
  }
}
`

func TestABenchmarkIsRefusedBeforeAnythingRuns(t *testing.T) {
	path, dir := fileWith(t, "a.hcl", benchmarksSpec), filepath.Join(t.TempDir(), "out")
	for want, args := range map[string][]string{
		`Did you mean "easy"?`:                   {"--benchmark=esay"},
		"has sizes and no hosts":                 {"--benchmark=easy,hard one"},
		"--limits does not go with --benchmark":  {"--benchmark=easy", "--limits=half_cpu"},
		"--var backlog changes none":             {"--benchmark=easy", "--var=backlog=1"},
		"--var pool changes none":                {"--target=pools", "--profile=brief", "--var=pool=1"},
		"pool has a value already":               {"--target=nginx", "--profile=brief", "--var=pool=1", "--var=pool=2"},
		`profile "brief" is named twice`:         {"--target=nginx", "--profile=brief,brief"},
		"--benchmark and --out must not be empt": {"--benchmark="},
	} {
		_, stderr := exits(t, exitUsage, append([]string{"run", path, "--out", dir}, args...)...)
		says(t, stderr, want)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("a run began")
	}
	_, stderr := exits(t, exitUsage, "validate", fileWith(t, "a.hcl", strings.Replace(benchmarksSpec, "sustained_rps", "reload_ms", 1)))
	says(t, stderr, `benchmark "hard one": the threshold on reload_ms can never be met`)
}

func TestBenchmarksAreRunAndJudged(t *testing.T) {
	testparts.Slow(t, "it runs real turns")
	t.Parallel()
	path, dir := fileWith(t, "a.hcl", benchmarksSpec), t.TempDir()
	stdout, stderr := exits(t, exitFailed, "run", path, "--benchmark=hard one,easy", "--fleet=local", "--var=workers=2", "--out", dir)
	says(t, stderr, `benchmark "hard one" names the fleet "standard", and --fleet runs it on "local"`, `Benchmark "easy": 3 turns`)
	says(t, stdout, "the minimum of 1,000,000 req/s", "Benchmark \"hard one\" failed.\nBenchmark \"easy\" passed.\nReport of all: "+store.HTMLPath(dir))
	says(t, contentOf(t, store.JSONPath(dir)), `"reference"`, `"pools-32"`, `"variant_of"`)

	easy, hard := filepath.Join(dir, "easy"), store.Subfolder(dir, "hard one")
	exits(t, exitFine, "gate", hard)
	exits(t, exitFailed, "gate", hard, path, "--benchmark=hard one")
	exits(t, exitFailed, "gate", easy, path, "--benchmark=easy", "--require=nginx")
	exits(t, exitUsage, "gate", hard, path, "--benchmark=easy")
	exits(t, exitUsage, "gate", dir, path, "--benchmark=hard one", "--benchmark=easy")
	exits(t, exitFine, "gate", easy, "--require=pools", "--min=pools:sustained_rps=1")
	stdout, _ = exits(t, exitFine, "compare", easy, "--target=pools")
	says(t, stdout, "pools-8 against pools-16", "pools-32 against pools-16")
	if stdout, _ = exits(t, exitFine, "compare", easy, easy, "--target=pools"); strings.Contains(stdout, "against pools") || !strings.Contains(stdout, "pools-16") {
		t.Errorf("of two runs, a variant is not set against itself:\n%s", stdout)
	}

	other := filepath.Join(t.TempDir(), "other")
	exits(t, exitFine, "run", path, "--benchmark=hard one", "--fleet=local", "--no-gate", "--out", other)
	stdout, _ = exits(t, exitFine, "report", other, hard)
	says(t, stdout, "reference (workers=1)", "reference (workers=2)", "Report: "+other+"+"+filepath.Base(hard))
	stdout, _ = exits(t, exitFine, "compare", other, hard)
	says(t, stdout, "workers was 1, and is 2")

	// The report of all holds a copy of this run, which is no second round.
	stdout, _ = exits(t, exitFine, "report", easy, dir, "--out", t.TempDir())
	if strings.Contains(stdout, "2 rounds") {
		t.Errorf("a turn counts twice:\n%s", stdout)
	}
}
