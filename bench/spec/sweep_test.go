package spec_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const tunable = `
target "base" {
  vars = { workers = 1, mode = "plain", lines = [] }
  process { command = concat(["x", vars.workers, vars.mode], flatten([vars.lines])) }
}
`

func commandOf(t *testing.T, target spec.Target) string {
	t.Helper()
	launch, err := programs.Program(target.Process).Render(programs.Scope{SourceDir: "/source"})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(launch.Command, " ")
}

func TestForEachMakesVariantsInTheWrittenOrder(t *testing.T) {
	s := loadText(t, tunable+`
target "list" {
  extends     = "base"
  for_each    = [8, 2, 0.5]
  description = "${each.key} of ${vars.mode}"
  vars        = { workers = each.value }
}
target "map" {
  for_each = { small = { n = 1 }, large = { n = 9 } }
  process { command = ["y", each.key, each.value.n] }
}
target "further" {
  extends = "map-large"
}
target "refs" {
  for_each = ["v1", "v2"]
  vars     = { ref = each.value }
  source {
    git = "https://example.com/x.git"
    ref = vars.ref
  }
  process { command = ["z"] }
}`)
	validateAll(t, s)
	targets, err := s.TargetsNamed("list", "base", "map", "further")
	equal(t, err, nil)
	var got []string
	for _, target := range targets {
		got = append(got, fmt.Sprintf("%s<%s: %s", target.Name, target.VariantOf, commandOf(t, target)))
	}
	equal(t, got, []string{
		"list-8<list: x 8 plain", "list-2<list: x 2 plain", "list-0.5<list: x 0.5 plain", "base<: x 1 plain",
		"map-small<map: y small 1", "map-large<map: y large 9", "further<: y large 9",
	})
	equal(t, s.Targets["list-2"].Description, "2 of plain")
	equal(t, s.Targets["refs-v2"].Source.Ref, "v2")
	_, err = s.Target("list")
	wantError(t, err, "has for_each", "list-8, list-2, list-0.5")
}

func TestABlockExtendsTheBuiltInOneThatItReplaces(t *testing.T) {
	builtin := load(t)
	s := load(t, writeFiles(t, t.TempDir(), files{"a.hcl": `
target "nginx" {
  extends = "nginx"
  vars    = { workers = 3 }
}
profile "c1k" {
  extends     = "c1k"
  connections = 2000
}
profile "same" { extends = "failover" }`}))
	equal(t, s.Targets["nginx"].Description, "nginx with 3 workers")
	equal(t, s.Targets["nginx"].Container.Templates, builtin.Targets["nginx"].Container.Templates)
	want := builtin.Profiles["c1k"]
	want.Connections = 2000
	equal(t, s.Profiles["c1k"], want)
	want = builtin.Profiles["failover"]
	want.Name = "same"
	equal(t, s.Profiles["same"], want)
}

func TestAProfileTakesEachSettingThatItLacks(t *testing.T) {
	s := load(t, writeFiles(t, t.TempDir(), files{
		"shared/body": "from beside the parent",
		"shared/base.hcl": profileWith(`
  tls            = "1.3"
  reference_rate = 500
  reference_band = 0.1
  request {
    path      = "/upload"
    body_file = "body"
  }
  event "deploy" {
    action = "reload"
    at     = "2s"
  }`),
		"a.hcl": `
profile "longer" {
  extends = "p"
  tls     = null
  ramp { duration = "60s" }
  event "deploy" { at = "5s" }
  event "again" {
    action = "reload"
    at     = "20s"
  }
}
profile "rate" {
  extends  = "p"
  for_each = [50, 500]
  ramp {
    from = each.value
    to   = each.value
  }
  request { body_size = each.value }
}
profile "mixed" {
  extends = "p"
  mix "a" { path = "/1k" }
}`}))
	validateAll(t, s)
	want := s.Profiles["p"]
	want.Name, want.TLS, want.Ramp.Duration = "longer", "", time.Minute
	want.Events = []spec.Event{{Name: "deploy", Action: spec.Reload, At: 5 * time.Second}, {Name: "again", Action: spec.Reload, At: 20 * time.Second}}
	equal(t, s.Profiles["longer"], want)
	equal(t, string(want.Request.Body), "from beside the parent")
	equal(t, s.Profiles["rate-50"].Request, spec.Request{Method: "POST", Path: "/upload", BodySize: 50})
	equal(t, s.Profiles["rate-50"].Reference.Rate, 50)
	equal(t, s.Profiles["rate-500"].Reference, spec.Reference{Rate: 500, Band: 0.1})
	equal(t, s.Profiles["mixed"].Request, spec.Request{})
}

func TestSweepsInJSON(t *testing.T) {
	s, err := spec.LoadQuickly(writeFiles(t, t.TempDir(), files{"a.hcl": tunable + profileWith(""), "b.hcl.json": `{
		"target": {"n": {"extends": "base", "for_each": {"z": 2, "a": 4}, "vars": {"workers": "${each.value}"}}},
		"profile": {"q": {"extends": "p", "for_each": [5], "ramp": {"from": "${each.value}"}}}}`}))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, s.TargetVariants["n"], []string{"n-z", "n-a"})
	equal(t, commandOf(t, s.Targets["n-a"]), "x 4 plain")
	equal(t, s.Profiles["q-5"].Ramp, spec.Ramp{From: 5, To: 1000, Duration: 30 * time.Second})
}

func TestSweepMistakes(t *testing.T) {
	target := func(body string) string { return "target \"t\" {\nextends = \"base\"\n" + body + "\n}" + tunable }
	const workers = "\nvars = { workers = each.value }"
	wantOneMessageEach(t, nil, []mistake{
		{text: target(`vars = { worker = 2 }`), line: "3", want: `which nothing in this target reads. Did you mean "workers"?`},
		{text: target(`for_each = [1, 2]`), line: "3", want: "all the same"},
		{text: target(`for_each = 3` + workers), line: "3", want: "must be a list or a map"},
		{text: target(`for_each = []` + workers), line: "3", want: "from 1 to 100 values, not 0"},
		{text: target(`for_each = range(101)` + workers), line: "3", want: "not 101"},
		{text: target(`for_each = [1, "1"]` + workers), line: "3", want: `makes target "t-1" twice`},
		{text: target(`for_each = { a = 1, a = 2 }` + workers), line: "3", want: "has a key twice"},
		{text: target(`for_each = [{ a = 1 }]` + workers), line: "3", want: "Give each a key"},
		{text: target(`for_each = ["a,b"]` + workers), line: "3", want: "must not contain a comma"},
		{text: target(`validation {
			condition     = vars.workers > 1
			error_message = "workers is ${vars.workers}, and must be more"
		}` + "\nvars = { workers = 0 }"), line: "7", want: `workers is 0, and must be more`},
		{text: target(`for_each = [1]`+workers) + `target "u" { extends = "t" }`, line: "10", want: "Extend one of its variants"},
		{text: target(`for_each = [1]`+workers) + "target \"u\" {\nextends = \"t-1\"\nfor_each = [2]\n}", line: "11", want: "cannot extend a variant"},
		{text: "profile \"q\" {\nextends = \"p\"\nfor_each = [5, 0, -1]\nconnections = each.value\n}\n" + profileWith(""), line: "4", want: `For profile "q-0": connections must be`},
		{text: "profile \"q\" {\nextends = \"p\"\nramp { from = 5000 }\n}\n" + profileWith(""), line: "11", want: `For profile "q": ramp.to is 1000, below from`},
		{text: `profile "q" { extends = "p" }` + "\n" + profileWith("hold = 3"), line: "3", want: ": hold has no unit"},
		{text: `profile "q" { extends = "pp" }` + "\n" + profileWith(""), line: "1", want: `names no profile "pp"`},
		{text: `profile "q" { extends = "q" }`, line: "1", want: "extend itself"},
		{text: target("for_each = [" + tooWide + "]"), line: "3", want: refusal},
	})
}

func TestAVariantTakesNoOtherBlocksName(t *testing.T) {
	_, err := spec.LoadQuickly(writeFiles(t, t.TempDir(), files{"a.hcl": profileWith("for_each = toset([1])\nthreads = each.value") + `profile "p-1" { extends = "p" }`}))
	wantError(t, err, `for_each makes profile "p-1", which is also declared at`)
}

func TestTheBuiltInProxiesRefuseAValueThatTheyWouldIgnore(t *testing.T) {
	for vars, want := range map[string]string{
		"workers = 0": "workers must be", "workers = 1.5": "workers must be", "workers = null": "workers must be", `workers = "two"`: "workers must be",
		"pool = -1": "pool must be", "backlog = null": "backlog must be", `buffer_size = "large"`: "buffer_size must be",
	} {
		_, err := spec.Load(writeFiles(t, t.TempDir(), files{"a.hcl": "target \"t\" {\nextends = \"nginx\"\nvars = { " + vars + " }\n}"}))
		wantError(t, err, "a.hcl:3: ", want)
	}
}

func TestVariantsShareABudget(t *testing.T) {
	skipFullSize(t)
	costly := func(values string) string {
		return "target \"t\" {\nkind = \"direct\"\nfor_each = " + values + "\ndescription = \"${each.key}${strlen(format(\"%900000s\", 1))}\"\n}"
	}
	loadText(t, costly("[1]"))
	_, err := spec.LoadQuickly(writeFiles(t, t.TempDir(), files{"a.hcl": costly("range(100)")}))
	wantError(t, err, refusal)

	var many strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&many, "target \"t%d\" {\nkind = \"direct\"\nfor_each = range(100)\ndescription = each.key\n}\n", i)
	}
	_, err = spec.LoadQuickly(writeFiles(t, t.TempDir(), files{"a.hcl": many.String()}))
	wantError(t, err, "all blocks together")
}

func TestVarsFromOutside(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.hcl")
	if err := os.WriteFile(path, []byte(tunable+`
target "swept" {
  extends  = "base"
  for_each = [4]
  vars     = { workers = each.value, mode = "own" }
}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		vars        map[string]string
		base, swept string
	}{
		{map[string]string{"workers": "2", "mode": "007", "buffer_size": "16k"}, "x 2 007", "x 4 007"},
		{map[string]string{"workers": "auto", "swept:mode": "${x}"}, "x auto plain", "x 4 ${x}"},
		{map[string]string{"base:lines": `["a", "b"]`, "lines": "gzip on;", "base:workers": "2026-01-31"}, "x 2026-01-31 plain a b", "x 4 own gzip on;"},
	} {
		s, err := spec.LoadWithVars(t.Context(), c.vars, path)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, commandOf(t, s.Targets["base"]), c.base)
		equal(t, commandOf(t, s.Targets["swept-4"]), c.swept)
	}
	_, err := spec.LoadWithVars(t.Context(), map[string]string{"wrokers": "2"}, path)
	wantError(t, err, `the var "wrokers" changes no target`, `Did you mean "workers"?`)
	_, err = spec.LoadWithVars(t.Context(), map[string]string{"swept:workers": "2"}, path)
	wantError(t, err, "for_each must not set it")
	_, err = spec.LoadWithVars(t.Context(), map[string]string{"workers": "0"})
	wantError(t, err, "write TARGET:workers to set it in one")
	equal(t, strings.Count(err.Error(), "For target"), 1)
}
