package provider_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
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
	w.check(os.CopyFS(w.path("specs"), os.DirFS("../examples/"+name+"/specs")))
}

func TestAccLocalExample(t *testing.T) {
	accept(t, func(w workspace) {
		w.copyExample("local")
		w.init()
		w.run("fmt", "-check")
		w.run("validate")
		w.says(w.run("plan"), `name = "haproxy"`, `name = "nginx"`, `name = "reference"`, `name = "direct"`, `name = "quick"`, `name = "half_cpu"`)

		w.check(os.CopyFS(w.path("specs"), os.DirFS("testdata/base/specs")))
		w.edit("specs/local.hcl", `"quick"`, `"tiny"`)
		w.edit("specs/local.hcl", `"haproxy", "nginx", "reference", "direct"`, `"reference", "absent"`)
		out := w.apply("-var=results_dir="+w.path("out"), "-var=run_id=1")
		w.says(out, `report = "`+w.path("out/latest/report.html"), `"absent" = "skipped"`, "req/s")

		// A gate that passed judges the next run too, though the report's path is the same.
		w.edit("specs/local.hcl", `["reference", "absent"]`, "[\"broken\"]\nrounds = 2")
		out = w.fail("apply", "-auto-approve", "-var=results_dir="+w.path("out"))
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

func TestAccEdgeExample(t *testing.T) {
	accept(t, func(w workspace) {
		w.copyExample("edge")
		w.init()
		w.run("fmt", "-check")
		w.says(w.run("plan"), `name = "traefik"`, `name = "assets"`, `action = "stop_origin"`, `delay = "20ms"`)

		for from, to := range map[string]string{`"22s"`: `"4s"`, `"2s"`: `"200ms"`, "times  = 3": "times = 1", `"15s"`: `"2200ms"`, `duration = "3s"`: `duration = "300ms"`,
			"rounds  = 4": "", `"haproxy", "nginx", "caddy", "traefik"`: `"reference"`} {
			w.edit("specs/edge.hcl", from, to)
		}
		w.write("figures.tf", `output "figures" {
		  value = [for r in bench_run.this.results : "${r.events["deploy"].fired} ${r.events["outage"].fired} ${r.mix["assets"].counts.ok > 0}"][0]
		}`)
		w.apply()
		w.says(output[string](w, "figures"), "1 1 true")
		w.run("destroy", "-auto-approve")
	})
}

func TestAccServiceExampleAndStarterPlan(t *testing.T) {
	accept(t, func(w workspace) {
		w.copyExample("service")
		w.init()
		w.run("fmt", "-check")
		w.says(w.run("plan"), `measures benchmark "service"`, "It takes 8 turns")

		w.dir = w.TempDir()
		w.check(os.CopyFS(w.dir, os.DirFS("../bench/internal/cli/starter")))
		w.init()
		w.run("fmt", "-check")
		w.says(w.run("plan"), `measures benchmark "starter"`, "It takes 3 turns")
	})
}

func TestAccURL(t *testing.T) {
	accept(t, func(w workspace) {
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		defer server.Close()
		var paths strings.Builder
		for i := range 50_000 {
			fmt.Fprintf(&paths, "/page/%d\n", i)
		}
		w.write("paths", paths.String())
		w.write("site.hcl", `profile "site" {
		  connections = 4
		  timeout     = "5s"
		  warmup      = "0s"
		  ramp {
		    from     = 100
		    to       = 100
		    duration = "1s"
		  }
		  mix "pages" { paths_file = "paths" }
		}`)
		w.write("main.tf", `terraform {
		  required_providers { bench = { source = "terraform.local/rampbench/bench" } }
		}
		variable "url" {}
		data "bench_spec" "this" { paths = ["site.hcl"] }
		resource "bench_run" "this" {
		  targets = [{ name = "staging", kind = "service", url = var.url }]
		  profile = data.bench_spec.this.profiles["site"]
		}
		resource "bench_report" "this" { runs = [bench_run.this.dir] }
		resource "bench_gate" "this" {
		  report     = bench_report.this.json_path
		  thresholds = [{ metric = "error_rate.pages", max = 0 }]
		}
		output "ok" { value = bench_run.this.results["staging"].mix["pages"].counts.ok }`)
		w.init()
		address := server.Listener.Addr().String()
		w.omits(w.apply("-var=url="+server.URL), address)
		w.omits(w.read("results/latest/report.json"), address, "/page/1")
		w.says(fmt.Sprint(output[int](w, "ok")), "100")
		w.omits(w.run("plan", "-var=url=http://shop.test/token"), address, "shop.test")
	})
}
