package provider_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// The configuration in testdata/contract is public: it must keep working as it is.
func TestAccContract(t *testing.T) {
	accept(t, func(w workspace) {
		w.check(os.CopyFS(w.dir, os.DirFS("testdata/contract")))
		w.init()
		w.apply()
		w.exists(output[string](w, "report"))
		w.turns(w.path("results/latest"), 6)
	})
}

// The manual's blocks are applied together, with stand-ins for the proxies.
func TestAccManual(t *testing.T) {
	accept(t, func(w workspace) {
		manual, err := os.ReadFile("../docs/terraform.md")
		w.check(err)
		config := `resource "bench_run" "longer" {
		  targets = [data.bench_spec.this.targets["nginx"]]
		  profile = local.longer
		}
		`
		for _, block := range regexp.MustCompile("(?s)```hcl\n(.*?)```").FindAllSubmatch(manual, -1) {
			config += string(block[1])
		}
		w.write("main.tf", config)
		w.write("specs_override.tf", `data "bench_spec" "this" { paths = ["./specs"] }`)
		w.check(os.CopyFS(w.path("specs"), os.DirFS("testdata/contract/specs")))
		w.init()

		w.says(w.fail("apply", "-auto-approve"), "bench_run.longer: Creation complete", "nginx sustained less than")
		w.exists(w.path("results/latest/report.html"))
		w.run("destroy", "-auto-approve")
	})
}

// copyExample takes only the sources, since an example's folder may hold the state of make run.
func (w workspace) copyExample(name string) {
	files, err := filepath.Glob("../examples/" + name + "/*.tf")
	w.check(err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		w.check(err)
		w.write(filepath.Base(file), string(text))
	}
}

func TestAccLocalExample(t *testing.T) {
	accept(t, func(w workspace) {
		w.copyExample("local")
		w.init()
		w.run("fmt", "-check")
		w.run("validate")
		w.says(w.run("plan"), `name = "haproxy"`, `name = "nginx"`, `name = "reference"`, `name = "direct"`, `name = "quick"`, `name = "half_cpu"`)

		w.check(os.CopyFS(w.path("specs"), os.DirFS("testdata/base/specs")))
		w.write("terraform.tfvars", `specs = ["specs"]`+"\n"+`profile = "tiny"`)
		out := w.apply("-var=results_dir="+w.path("out"), "-var=run_id=1", `-var=targets=["reference", "absent"]`)
		w.says(out, `report = "`+w.path("out/latest/report.html"), `"absent" = "skipped"`, "req/s")

		// A gate that passed judges the next run too, though the report's path is the same.
		out = w.fail("apply", "-auto-approve", "-var=results_dir="+w.path("out"), "-var=rounds=2", `-var=targets=["broken"]`)
		w.says(out, "The gate failed", "broken (tiny, half_cpu) failed")
		w.turns(w.path("out/latest"), 2)
		w.run("destroy", "-auto-approve")
	})
}

func TestAccReferenceExample(t *testing.T) {
	accept(t, func(w workspace) {
		w.check(os.CopyFS(w.dir, os.DirFS("examples/resources/bench_versus")))
		w.write("main.tf", `terraform {
		  required_providers { bench = { source = "terraform.local/rampbench/bench" } }
		}`)
		w.init()
		w.says(w.run("plan"), "2 to add")
	})
}
