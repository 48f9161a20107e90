package spec_test

import (
	"strings"
	"testing"
	"time"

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
	s := loadText(t, suiteWith(`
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
	equal(t, suite.Fixtures["tree"].Groups[0].PathOf(27), "d02/7")
	equal(t, suite.Needs(suite.Scenarios[0]), []spec.Fixture{suite.Fixtures["a.bin"]})
	equal(t, suite.Needs(suite.Scenarios[1]), []spec.Fixture{suite.Fixtures["tree"], suite.Fixtures["tree.zip"]})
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
		{suiteWith(""), "1", "scenario is missing"},
		{suiteWith("targets = [\"ngnix\"]\nscenario \"c\" {\ntask {}\n}"), "2", `Did you mean "nginx"?`},
		{scenario(""), "2", "exactly one of load and task"},
		{beside(`fixtures = ["tre"]`), "3", `Did you mean "tree"?`},
		{beside(`expect { status = 429 }`), "3", "never throughput"},
		{beside(`expect { fixture = "tree" }`), "3", "with a file block"},
		{beside(`expect { json_field = "a[0]" }`), "3", "joined by dots"},
		{load(""), "3", "exactly one of duration, requests and ramp"},
		{load("rate = 5\nrequests = 5"), "4", "goes with duration"},
		{load("rate = 0\nduration = \"1s\""), "4", "Leave it out for a closed loop"},
		{load("rate = 0.1\nduration = \"3s\""), "5", "no request is due at 0.1 a second"},
		{load("ramp {\nfrom = 0\nto = 0.3\nduration = \"3s\"\n}"), "7", "no request is due at 0.15 a second"},
		{load("duration = 10"), "4", "no unit"},
		{task("runs = 1001"), "4", "from 1 to 1000"},
		{task(`reset { remove = ["../x"] }`), "4", "inside the data folder"},
		{task(`reset { remove = ["/etc"] }`), "4", "inside the data folder"},
		{task(`reset { remove = ["*"] }`), "4", `would change the fixture "tree"`},
		{task(`reset { copy = { "tree/x" = "a.bin" } }`), "4", `would change the fixture "tree"`},
		{task(`check { paths = ["a["] }`), "4", "square brackets"},
		{task("check {\nabsent = true\nfiles = 1\npaths = [\"x\"]\n}"), "5", "no output to check"},
		{task("check {\narchive_of = \"a.bin\"\npaths = [\"x\"]\n}"), "5", "with a files block"},
		{fixture(""), "2", "exactly one of file, files and archive"},
		{fixture(`file { size = "65GiB" }`), "3", "64 GiB"},
		{strings.Replace(fixture(`file { size = 1 }`), `"f"`, `"../f"`, 1), "2", "plain file name"},
		{fixture("archive {\nformat = \"tgz\"\nof = \"tree\"\n}"), "4", `"tar.gz"`},
		{group("count = 1000001\npath = \"{index}\""), "4", "from 1 to 1000000"},
		{group("path = \"x\"\ncount = 2"), "4", "must differ from file to file"},
		{group("path = \"{idx}\"\ncount = 2"), "4", "no other braces"},
		{group("path = \"../{index}\"\ncount = 2"), "4", "inside the fixture"},
		{group("path = \"{folder}/{file}\"\ncount = 2"), "4", "needs per_folder"},
	})
}
