package spec_test

import (
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
)

func TestTargetTakesWhatItLacksFromItsTemplates(t *testing.T) {
	s := load(t, writeFiles(t, t.TempDir(), files{
		"shared/x.tftpl": "${vars.a} ${vars.b} ${vars.c}",
		"shared/base.hcl": `
template "base" {
  description = "base"
  requires    = ["x"]
  vars        = { a = "base", b = "base", c = "base" }
  process {
    command = ["x"]
    file "x.conf" { template = "x.tftpl" }
  }
}`,
		"mine.hcl": `
template "middle" {
  extends = "base"
  vars    = { b = "middle", c = "middle" }
}
target "t" {
  extends     = "middle"
  description = "own"
  vars        = { c = "$${own}" }
}`,
	}))
	validateAll(t, s)
	target := s.Targets["t"]
	equal(t, target.Description, "own")
	equal(t, target.Requires, []string{"x"})
	launch, err := programs.Program(target.Process).Render(programs.Scope{})
	equal(t, err, nil)
	equal(t, launch.Files, files{"x.conf": "base middle ${own}"})

	_, err = s.Target("base")
	wantError(t, err, `unknown target "base"`)
}

func TestTemplateMistakes(t *testing.T) {
	const base = "template \"base\" {\nprocess { command = [vars.program] }\n}\n"
	wantOneMessageEach(t, nil, []mistake{
		{text: base + `target "t" { extends = "bsae" }`, line: "4", want: `Did you mean "base"?`},
		{text: base + `target "t" { extends = "base" }`, line: "2", want: `"program"`},
		{text: `template "a" { extends = "a" }`, line: "1", want: "extend itself"},
		{text: `template "a" { vars = [1] }`, line: "1", want: "vars must be"},
	})
}
