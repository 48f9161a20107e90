package spec_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	tooWide = `format("%9000000000s", "a")`
	refusal = "more than the limit of 150,000,000 steps"
)

// skipFullSize is for a test that has to do about as much work as the budget allows.
func skipFullSize(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it takes seconds to reach the real limits")
	}
}

func processWith(process string) string {
	return "target \"t\" {\nprocess {\n" + process + "\ncommand = [\"x\"]\n}\n}\n"
}

func TestRefusalNamesTheCauseAndTheWayOut(t *testing.T) {
	skipFullSize(t)
	t.Chdir(writeFiles(t, t.TempDir(), files{"a.hcl": `target "t" {
  kind = "direct"
  vars = {
    fine = range(10)
    vast = [for a in range(1000) : [for b in range(1000) : [for c in range(1000) : c]]]
  }
}`}))
	_, err := spec.LoadQuickly("a.hcl")
	wantError(t, err)
	equal(t, err.Error(), `a.hcl:5: The spec is too much work to evaluate. It takes more than the limit of 150,000,000 steps for one block, and this loop takes the most. `+
		`Loop over fewer items, use smaller texts and numbers, or make the data beforehand and keep it in a file
    5 |     vast = [for a in range(1000) : [for b in range(1000) : [for c in range(1000) : c]]]`)
}

func TestBudgetHoldsWhereverASpecIsRead(t *testing.T) {
	service := func(body string) string {
		return "target \"t\" {\napplication {\n" + body + "\n}\nkind = \"service\"\nprocess { command = [\"x\"] }\n}"
	}
	const call = "this call of format takes the most"
	wantOneMessageEach(t, nil, []mistake{
		{text: profileWith("hold = " + tooWide), line: "2", want: call},
		{text: "origins \"o\" {\ncount = " + tooWide + "\nbodies = { \"/a\" = 1 }\n}\n" + profileWith(`origins = "o"`), line: "2", want: call},
		{text: "template \"t\" {\nvars = { a = " + tooWide + " }\n}", line: "2", want: call},
		{text: processWith("env = { A = " + tooWide + " }"), line: "3", want: call},
		{text: processWith(`file "f" { template = "1e600000000" + 1 }`), line: "3", want: refusal},
		{text: processWith("file \"f\" {\ncontent = <<EOT\n" + strings.Repeat("\n", 200_000) + "EOT\n}"), line: "4", want: "parsing this text"},
		{text: "target \"t\" {\ncontainer {\nimage = " + tooWide + "\n}\n}", line: "3", want: call},
		{text: service(`step "s" { command = [` + tooWide + `] }`), line: "3", want: call},
		{text: service(`prefix = ` + tooWide), line: "3", want: call},
	})
}

func TestBudgetHoldsInOtherFiles(t *testing.T) {
	for want, texts := range map[string]files{
		"a.hcl.json:2: The spec is too much work": {"a.hcl.json": fmt.Sprintf("{\"target\": {\"t\":\n{\"vars\": {\"a\": [%q]}}}}", "${"+tooWide+"}")},
		"a.hcl.json:2: This number is":            {"a.hcl.json": "{\"target\": {\"t\":\n{\"vars\": {\"a\": 1e600000000}}}}"},
		"f.tftpl:302: The spec is too much work": {
			"a.hcl":   processWith(`file "f" { template = "f.tftpl" }`),
			"f.tftpl": strings.Repeat("line\n", 301) + "${" + tooWide + "}",
		},
	} {
		_, err := spec.LoadQuickly(writeFiles(t, t.TempDir(), texts))
		wantError(t, err, want)
	}
}

func TestBudgetHoldsForValuesThatArePassedOn(t *testing.T) {
	// The samples of a dry run do not reach this width.
	program := loadText(t, processWith(`env = { A = format("%${profile.connections}000s", "a") }`)).Targets["t"].Process
	_, err := programs.Program(program).Render(programs.Scope{Profile: programs.Profile{Connections: 1_000_000}})
	wantError(t, err, "process.source, line 2: ", refusal)

	target := spec.Target{Name: "t", Kind: spec.Service, Process: spec.Program{Source: "process { command = [" + tooWide + "] }"}}
	wantError(t, target.Validate(), "process.source, line 1: ", refusal)

	target.Application.Source = "application {\nstep \"s\" { command = [captured.n + 1] }\nprefix = captured.n + 1\n}"
	session := programs.Session{Captured: map[string]string{"n": "1e600000000"}}
	_, err = programs.Program(target.Application).RenderStep("s", programs.Scope{}, session)
	wantError(t, err, "application.source, line 2: ", refusal)
	_, err = programs.Program(target.Application).RenderRoute("", programs.Request{}, programs.Reply{}, programs.Scope{}, session)
	wantError(t, err, "application.source, line 3: ", refusal)
}

func TestAllBlocksTogetherHaveALimit(t *testing.T) {
	skipFullSize(t)
	targets := func(n int) string {
		text := "template \"base\" {\nprocess {\ncommand = [format(\"%1000000s\", \"a\")]\n}\n}\n"
		for i := range n {
			text += fmt.Sprintf("target \"t%d\" { extends = \"base\" }\n", i)
		}
		return text
	}
	loadText(t, targets(20))
	wantOneMessageEach(t, nil, []mistake{{text: targets(1000), line: "3", want: "600,000,000 steps for all blocks together, and this call of format"}})
}

func TestWhatBlocksShareCountsForEach(t *testing.T) {
	skipFullSize(t)
	profiles := func(n int, settings string) string {
		var text strings.Builder
		for i := range n {
			text.WriteString(strings.Replace(profileWith(settings), `"p"`, fmt.Sprintf(`"p%d"`, i), 1))
		}
		return text.String()
	}
	const pool = `origins "o" {
  count  = 1
  bodies = merge([for a in range(10) : { for b in range(1000) : "/${a}/${b}" => 1 }]...)
}
`
	_, err := spec.LoadQuickly(writeFiles(t, t.TempDir(), files{"a.hcl": pool + profiles(1000, `origins = "o"`)}))
	wantError(t, err, "for all blocks together")

	var scenarios strings.Builder
	for i := range 100 {
		fmt.Fprintf(&scenarios, "scenario \"c%d\" {\nrequest { body_file = \"body\" }\ntask {}\n}\n", i)
	}
	_, err = spec.LoadQuickly(writeFiles(t, t.TempDir(), files{"a.hcl": "suite \"s\" {\n" + scenarios.String() + "}", "body": strings.Repeat("a", 4<<20)}))
	wantError(t, err, "a.hcl:3: ", refusal, "body takes the most. Make it smaller")
}

func TestRefusalIsAlwaysTheSame(t *testing.T) {
	var blocks strings.Builder
	for i := range 20 {
		fmt.Fprintf(&blocks, "file \"f%02d\" { content = %s }\n", i, tooWide)
	}
	target := spec.Target{Name: "t", Kind: spec.Service, Process: spec.Program{Source: "process {\n" + blocks.String() + "command = [\"x\"]\n}"}}
	for range 10 {
		wantError(t, target.Validate(), "process.source, line 2: ", refusal)
	}
}

func TestLargeButSaneSpec(t *testing.T) {
	skipFullSize(t)
	const servers, plainLines = 5000, 25_000
	var list strings.Builder
	for i := range servers {
		fmt.Fprintf(&list, "{ host = \"host-%d\", port = %d },\n", i, i)
	}
	s := load(t, writeFiles(t, t.TempDir(), files{
		"a.hcl": "target \"t\" {\nvars = { servers = [" + list.String() + "] }\nprocess {\ncommand = [\"x\"]\nfile \"f\" { template = \"f.tftpl\" }\n}\n}",
		"f.tftpl": strings.Repeat("proxy_set_header Host $host; # plain\n", plainLines) +
			"%{ for s in vars.servers ~}\nserver ${s.host}:${s.port + 1};\n%{ endfor ~}\n",
	}))
	text := render(t, s.Targets["t"].Process, fullScope()).Files["f"]
	equal(t, strings.Count(text, "\n"), plainLines+servers)
	equal(t, text[strings.LastIndex(text, "server"):], "server host-4999:5000;\n")
}

func TestMessagesStayShort(t *testing.T) {
	for _, value := range []string{`indent(-1, "a")`, `try(pow(-1, 0.5))`, `(1 / 0) % 2`, `format("%1000000s", "a")`} {
		_, err := spec.LoadQuickly(writeFiles(t, t.TempDir(), files{"a.hcl": profileWith("hold = " + `"a${` + value + `}"`)}))
		wantError(t, err, "a.hcl:2: ")
		if text := err.Error(); strings.Contains(text, "goroutine") || len(text) > 7000 {
			t.Errorf("%s: %.500s", value, text)
		}
	}
}

func TestLoadStopsAfterManyProblems(t *testing.T) {
	// Profiles are read last, so this refusal shows only if the load goes on.
	var text strings.Builder
	text.WriteString(profileWith("hold = " + tooWide))
	for i := range 1000 {
		fmt.Fprintf(&text, "template \"t%d\" { extends = \"none\" }\n", i)
	}
	_, err := spec.LoadQuickly(writeFiles(t, t.TempDir(), files{"a.hcl": text.String()}))
	wantError(t, err, "names no template", "Further problems are not shown.")
	equal(t, strings.Contains(err.Error(), refusal), false)
}

func TestLoadContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s, err := spec.LoadContext(ctx)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, s, load(t))

	cancel()
	if _, err := spec.LoadContext(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v; want it to be cancelled", err)
	}
}
