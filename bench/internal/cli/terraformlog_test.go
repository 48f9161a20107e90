package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTerraformLogHidesOnlyThePlan(t *testing.T) {
	const input = `{"@level":"info","@message":"Terraform 1.5.7","type":"version"}
{"@level":"info","@message":"bench_run.this: Plan to create","type":"planned_change"}
{"@level":"info","@message":"Outputs: 1","outputs":{"report":{"action":"create"}},"type":"outputs"}
{"@level":"error","@message":"Error: The gate failed","diagnostic":{"detail":"- slow","address":"bench_gate.this","range":{"filename":"main.tf","start":{"line":4}},"snippet":{"code":"  resource {","values":[{"traversal":"var.min","statement":"is 1"}]}},"type":"diagnostic"}
{"@level":"warn","@message":"Warning: Little evidence","diagnostic":{},"type":"diagnostic"}
{"@level":"info","@message":"Something new","type":"unheard_of"}
{"@level":"info","@message":"Outputs: 2","outputs":{"report":{"value":"r.html"},"key":{"sensitive":true,"value":"secret"}},"type":"outputs"}
{"another":"program's"}
panic: plain text
{"@level":"error","@message":"cut o`
	const want = `
Warning: Little evidence
Something new
report = "r.html"
{"another":"program's"}
panic: plain text
{"@level":"error","@message":"cut o`
	for _, size := range []int{1, 7, len(input)} {
		var out strings.Builder
		log := terraformLog{out: &out}
		for chunk := range slices.Chunk([]byte(input), size) {
			if n, err := log.Write(chunk); n != len(chunk) || err != nil {
				t.Fatal(n, err)
			}
		}
		log.flush()
		if diff := cmp.Diff(want+"\nError: The gate failed\n  main.tf:4: resource {\n  var.min is 1\n  with bench_gate.this\n- slow\n", out.String()+log.errors); diff != "" {
			t.Errorf("in writes of %d bytes:\n%s", size, diff)
		}
	}
}

func TestTerraformLogShowsAPromptAtOnce(t *testing.T) {
	var out strings.Builder
	if _, err := (&terraformLog{out: &out}).Write([]byte("Enter a value: ")); err != nil || out.String() != "Enter a value: " {
		t.Errorf("got %q, %v", &out, err)
	}
}

func TestAWarningOfThePlanIsNotRepeatedAtApply(t *testing.T) {
	var out strings.Builder
	warning := `{"@level":"warn","@message":"Warning: This plan measures","type":"diagnostic"}` + "\n"
	if _, err := (&terraformLog{out: &out}).Write([]byte(warning + warning)); err != nil || strings.Count(out.String(), "Warning") != 1 {
		t.Errorf("got %q, %v", &out, err)
	}
}
