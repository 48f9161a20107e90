package spec_test

import (
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/fixture"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const fixtures = `
fixture "a.bin" {
  file { size = "1KiB" }
}
fixture "tree" {
  seed = 3
  files {
    count      = 30
    size       = 8
    text       = true
    path       = "d{folder:2}/{file}"
    per_folder = 10
  }
}
fixture "tree.zip" {
  archive {
    of     = "tree"
    format = "zip"
  }
}
`

// suiteWith is a suite "s" with the fixtures, and more blocks from line 2 on.
func suiteWith(blocks string) string { return "suite \"s\" {\n" + blocks + fixtures + "}\n" }

func TestEverySuiteSetting(t *testing.T) {
	s := loadText(t, "target \"nginx\" { kind = \"direct\" }\n"+suiteWith(`
targets = ["nginx"]
settle  = "1s"
scenario "get" {
  tags     = ["read"]
  fixtures = ["a.bin"]
  unlike   = "they differ"
  expect {
    status      = 206
    contains    = "x"
    fixture     = "a.bin"
    json_length = 0
    json_field  = "data.0"
  }
  load {
    connections = 2
    rate        = 50
    duration    = "3s"
  }
}
scenario "unpack" {
  request { method = "POST" }
  task {
    credit = "tree"
    reset {
      remove = ["out*"]
      copy   = { "in.zip" = "tree.zip" }
      sync   = true
    }
    check {
      paths   = ["out"]
      files   = 30
      size    = 240
      same_as = "tree"
    }
  }
}`))
	equal(t, s.Suites["s"], spec.Suite{
		Name: "s", Targets: []string{"nginx"}, Settle: time.Second, Idle: 3 * time.Second,
		Scenarios: []spec.Scenario{{
			Name: "get", Tags: []string{"read"}, Fixtures: []string{"a.bin"}, Unlike: "they differ",
			Request: spec.Request{Method: "GET", Path: "/"},
			Reply:   spec.Reply{Status: 206, Contains: "x", Fixture: "a.bin", JSONLength: new(0), JSONField: "data.0"},
			Load: &spec.ScenarioLoad{
				Connections: 2, Ramp: spec.Ramp{From: 50, To: 50, Duration: 3 * time.Second},
				Warmup: time.Second, Timeout: 10 * time.Second, ErrorBudget: 0.01,
			},
		}, {
			Name: "unpack", Request: spec.Request{Method: "POST", Path: "/"},
			Task: &spec.Task{
				Runs: 5, Timeout: 10 * time.Minute, Credit: "tree",
				Reset: spec.Reset{Remove: []string{"out*"}, Copy: map[string]string{"in.zip": "tree.zip"}, Sync: true},
				Check: spec.DiskCheck{Paths: []string{"out"}, Files: new(int64(30)), Size: new(int64(240)), SameAs: "tree"},
			},
		}},
		Fixtures: map[string]spec.Fixture{
			"a.bin": {Name: "a.bin", File: &spec.Content{Size: 1024}},
			"tree": {Name: "tree", Seed: 3, Groups: []spec.FileGroup{
				{Count: 30, Content: spec.Content{Size: 8, Text: true}, Path: "d{folder:2}/{file}", PerFolder: 10},
			}},
			"tree.zip": {Name: "tree.zip", Archive: &spec.Archive{Of: "tree", Format: "zip", Top: "tree"}},
		},
	})
	validateAll(t, s)

	suite := s.Suites["s"]
	equal(t, fixture.Needs(suite, suite.Scenarios[0]), []spec.Fixture{suite.Fixtures["a.bin"]})
	equal(t, fixture.Needs(suite, suite.Scenarios[1]), []spec.Fixture{suite.Fixtures["tree"], suite.Fixtures["tree.zip"]})
}

func TestSelect(t *testing.T) {
	suite := spec.Suite{Name: "s", Scenarios: []spec.Scenario{
		{Name: "list-50", Tags: []string{"read"}}, {Name: "list-500", Tags: []string{"read", "slow"}}, {Name: "café [1"},
	}}
	for _, c := range []struct{ only, except, want []string }{
		{nil, nil, []string{"list-50", "list-500", "café [1"}},
		{[]string{"list-*"}, nil, []string{"list-50", "list-500"}},
		{[]string{"read"}, []string{"slow"}, []string{"list-50"}},
		{[]string{"cafe\u0301 [1"}, nil, []string{"café [1"}},
	} {
		selected, err := suite.Select(c.only, c.except)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, scenario := range selected.Scenarios {
			names = append(names, scenario.Name)
		}
		equal(t, names, c.want)
	}
	_, err := suite.Select([]string{"raed"}, nil)
	wantError(t, err, `Did you mean "read"?`)
	_, err = suite.Select([]string{"slow"}, []string{"read"})
	wantError(t, err, "leave no scenario")
}

func TestSuiteMistakes(t *testing.T) {
	scenario := func(settings string) string { return suiteWith("scenario \"c\" {\n" + settings + "\n}") }
	beside := func(settings string) string { return scenario(settings + "\ntask {}") }
	load := func(settings string) string { return scenario("load {\n" + settings + "\nconnections = 1\n}") }
	task := func(settings string) string { return scenario("task {\n" + settings + "\n}\nfixtures = [\"tree\"]") }
	fixture := func(settings string) string {
		return suiteWith("fixture \"f\" {\n" + settings + "\n}\nscenario \"c\" {\ntask {}\n}")
	}
	group := func(settings string) string { return fixture("files {\n" + settings + "\nsize = 1\n}") }
	wantOneMessageEach(t, nil, []mistake{
		{text: suiteWith(""), line: "1", want: "scenario is missing"},
		{text: suiteWith("targets = [\"ngnix\"]\nscenario \"c\" {\ntask {}\n}") + "\ntarget \"nginx\" { kind = \"direct\" }", line: "2", want: `Did you mean "nginx"?`},
		{text: scenario(""), line: "2", want: "exactly one of load and task"},
		{text: beside(`fixtures = ["tre"]`), line: "3", want: `Did you mean "tree"?`},
		{text: beside(`expect { status = 429 }`), line: "3", want: "never counts as a success"},
		{text: beside(`expect { fixture = "tree" }`), line: "3", want: "with a file block"},
		{text: beside(`expect { json_field = "a[0]" }`), line: "3", want: "joined by dots"},
		{text: load(""), line: "3", want: "exactly one of duration, requests and ramp"},
		{text: load("rate = 5\nrequests = 5"), line: "4", want: "goes with duration"},
		{text: load("rate = 0\nduration = \"1s\""), line: "4", want: "Leave it out for a closed loop"},
		{text: load("rate = 0.1\nduration = \"3s\""), line: "5", want: "too short for even one request at 0.1 a second"},
		{text: load("ramp {\nfrom = 0\nto = 0.3\nduration = \"3s\"\n}"), line: "7", want: "too short for even one request at 0.15 a second"},
		{text: load("duration = 10"), line: "4", want: "no unit"},
		{text: task("runs = 1001"), line: "4", want: "from 1 to 1000"},
		{text: task(`reset { remove = ["../x"] }`), line: "4", want: "inside the data folder"},
		{text: task(`reset { remove = ["/etc"] }`), line: "4", want: "inside the data folder"},
		{text: task(`reset { remove = ["*"] }`), line: "4", want: `would change the fixture "tree"`},
		{text: task(`reset { copy = { "tree/x" = "a.bin" } }`), line: "4", want: `would change the fixture "tree"`},
		{text: task(`check { paths = ["a["] }`), line: "4", want: "square brackets"},
		{text: task("check {\nabsent = true\nfiles = 1\npaths = [\"x\"]\n}"), line: "5", want: "nothing to check"},
		{text: task("check {\narchive_of = \"a.bin\"\npaths = [\"x\"]\n}"), line: "5", want: "with a files block"},
		{text: fixture(""), line: "2", want: "exactly one of file, files and archive"},
		{text: fixture(`file { size = "65GiB" }`), line: "3", want: "64 GiB"},
		{text: strings.Replace(fixture(`file { size = 1 }`), `"f"`, `"../f"`, 1), line: "2", want: "plain file name"},
		{text: fixture("archive {\nformat = \"tgz\"\nof = \"tree\"\n}"), line: "4", want: `"tar.gz"`},
		{text: group("count = 1000001\npath = \"{index}\""), line: "4", want: "from 1 to 1000000"},
		{text: group("path = \"x\"\ncount = 2"), line: "4", want: "must differ from file to file"},
		{text: group("path = \"{idx}\"\ncount = 2"), line: "4", want: "no other braces"},
		{text: group("path = \"../{index}\"\ncount = 2"), line: "4", want: "inside the fixture"},
		{text: group("path = \"{folder}/{file}\"\ncount = 2"), line: "4", want: "needs per_folder"},
	})
}
