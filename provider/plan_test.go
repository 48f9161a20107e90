package provider_test

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAccPlanShowsChanges(t *testing.T) {
	accept(t, func(w workspace) {
		w.setUp(`
			variable "id" { default = "one" }
			resource "bench_fleet" "this" {}
			resource "bench_run" "this" {
			  fleet    = bench_fleet.this.handle
			  targets  = [local.absent]
			  profile  = local.tiny
			  triggers = { id = var.id }
			}
			output "dir" { value = bench_run.this.dir }`)
		w.edit("specs/test.hcl", "connections = 8", "connections = 1000")
		w.apply()
		first := output[string](w, "dir")

		w.omits(w.run("plan", "-replace=bench_fleet.this"), "bench_run.this must be replaced")

		w.edit("specs/proxy.conf.tftpl", "workers 1", "workers 2")
		w.says(w.run("plan"), "bench_run.this must be replaced", "listen ${listen.address} - workers 1 + workers 2 retries 0")
		w.edit("specs/proxy.conf.tftpl", "workers 2", "workers 1")

		w.edit("specs/test.hcl", "connections = 1000", "connections = 2000")
		plan := w.run("plan", "-out=saved")
		w.says(plan, "bench_run.this must be replaced", "~ profile = { # forces replacement ~ connections = 1000 -> 2000")
		w.omits(plan, "timeout", "ramp", "workers")
		// Terraform adds a line for each figure that the old result lacks, and cannot be told to hide those.
		change := plan[strings.Index(plan, "-/+ resource"):strings.Index(plan, "Plan:")]
		if lines := strings.Count(change, "\n") - strings.Count(change, "  + "); lines > 29 {
			w.Errorf("one changed field takes %d lines:\n%s", lines, plan)
		}

		w.edit("specs/test.hcl", "connections = 2000", "connections = 3000")
		w.run("apply", "saved")
		if got := w.turns(output[string](w, "dir"), 1)[0].Profile.Connections; got != 2000 {
			w.Errorf("the saved plan ran %d connections, want the planned 2000", got)
		}
		w.turns(first, 1)

		w.edit("specs/test.hcl", "connections = 3000", "connections = 2000")
		w.says(w.run("plan", "-var=id=two"), `~ triggers = { # forces replacement ~ "id" = "one" -> "two"`)
	})
}

func TestAccUnknownValues(t *testing.T) {
	accept(t, func(w workspace) {
		w.setUp(`
			resource "bench_fleet" "this" {}
			resource "terraform_data" "late" {
			  input = {
			    dir     = "elsewhere"
			    specs   = "./specs"
			    handle  = bench_fleet.this.handle
			    profile = local.tiny
			    limits  = data.bench_spec.this.limits["half_cpu"]
			    target  = local.absent
			    targets = [local.absent]
			    name    = "renamed"
			    two     = 2
			  }
			}
			locals { late = terraform_data.late.output }

			provider "bench" {
			  alias       = "late"
			  results_dir = local.late.dir
			}
			data "bench_spec" "late" { paths = [local.late.specs] }

			resource "bench_run" "objects" {
			  provider = bench.late
			  fleet    = local.late.handle
			  targets  = local.late.targets
			  profile  = local.late.profile
			  limits   = local.late.limits
			  rounds   = local.late.two
			  triggers = { name = local.late.name }
			}
			resource "bench_run" "elements" {
			  provider = bench.late
			  targets  = [local.late.target, merge(local.absent, { name = "other" })]
			  profile  = merge(data.bench_spec.late.profiles["tiny"], { name = "late" })
			}
			resource "bench_run" "fields" {
			  provider = bench.late
			  targets  = [merge(local.absent, { name = local.late.name })]
			  profile = merge(local.tiny, {
			    connections  = local.late.two
			    ramp         = local.late.profile.ramp
			    request      = merge(local.tiny.request, { headers = { Name = local.late.name } })
			    error_budget = pow(0.1, local.late.two) # a float that state cannot contain exactly
			  })
			}
			resource "bench_report" "this" {
			  provider = bench.late
			  runs     = [bench_run.objects.dir, bench_run.elements.dir, bench_run.fields.dir]
			}
			output "dir" { value = bench_run.fields.dir }`)
		w.apply()

		dir := output[string](w, "dir")
		if filepath.Dir(dir) != w.path("elsewhere/runs") {
			w.Errorf("dir is %s, want it in elsewhere", dir)
		}
		turn := w.turns(dir, 1)[0]
		if turn.Target != "renamed" || turn.Profile.Connections != 2 || turn.Profile.Request.Headers["Name"] == "" {
			w.Errorf("ran %s with %+v", turn.Target, turn.Profile)
		}
		w.exists(w.path("elsewhere/latest/report.html"))
		w.planNothing()

		w.says(w.run("plan", "-replace=terraform_data.late"),
			"bench_run.objects must be replaced", "bench_run.elements must be replaced", "bench_run.fields must be replaced")
	})
}

func TestAccPlanWarns(t *testing.T) {
	accept(t, func(w workspace) {
		w.setUp(`
			resource "bench_run" "this" {
			  targets = [local.absent, merge(local.absent, { name = "copy" })]
			  profile = local.tiny
			}`)
		w.omits(withoutSummary(w.run("plan")), "Warning")

		w.edit("specs/proxy.conf.tftpl", "listen ${listen.address}", "listen 8080\npid /run/proxy.pid")
		w.edit("specs/test.hcl", "connections = 8", "connections = 8\norigins = \"embedded-20ms\"")
		plan := squeeze(w.run("plan"))
		for _, warning := range []string{
			`target "absent" would listen on a fixed port`, `target "absent" names paths outside its workdir`,
			`target "copy" would listen on a fixed port`, `target "copy" names paths outside its workdir`,
			"carry at most 400 req/s. For 400 req/s, use at least 10 connections",
		} {
			if n := strings.Count(plan, warning); n != 1 {
				w.Errorf("%q stands %d times in:\n%s", warning, n, plan)
			}
		}
		w.omits(plan, "similar warning")
	})
}

func TestAccValidation(t *testing.T) {
	faults := []struct{ name, arguments, want string }{
		{"falling", `profile = merge(local.tiny, { ramp = merge(local.tiny.ramp, { to = 100 }) })`, "a ramp cannot fall"},
		{"beside_unknown", `profile = merge(local.tiny, { timeout = "soon", connections = terraform_data.late.output })`, `profile.timeout: "soon" is not a duration`},
		{"no_cpu", `limits = merge(data.bench_spec.this.limits["one_cpu"], { cpus = 0 })`, "Invalid limits"},
		{"kind", `targets = [terraform_data.late.output == 0 ? local.broken : local.absent, merge(local.reference, { kind = "proxi" })]`, "Invalid targets[1]"},
		{"twice", `targets = [local.absent, local.absent]`, `"absent" is given twice`},
		{"none", `targets = [for t in data.bench_spec.this.targets : t if t.name == ""]`, "at least 1 element"},
		{"no_rounds", `rounds = local.tiny.connections * 0`, "rounds value must be at least 1"},
		{"no_handle", `fleet = local.tiny.name`, "not a fleet's handle"},
		{"newer_handle", `fleet = jsonencode({ version = local.tiny.connections })`, "upgrade the provider"},
	}
	const late = `resource "terraform_data" "late" { input = 0 }` + "\n"
	run := func(name, arguments string) string {
		if !strings.HasPrefix(arguments, "targets") {
			arguments += "\ntargets = [local.absent]"
		}
		if !strings.HasPrefix(arguments, "profile") {
			arguments += "\nprofile = local.tiny"
		}
		return `resource "bench_run" "` + name + "\" {\n" + arguments + "\n}\n"
	}

	accept(t, func(w workspace) {
		config := late
		for _, fault := range faults {
			config += run(fault.name, fault.arguments)
		}
		w.setUp(config)
		plan := w.fail("plan")
		for _, fault := range faults {
			w.says(plan, fault.want)
		}

		w.write("main.tf", late+run("this", `profile = merge(local.tiny, { connections = terraform_data.late.output })`))
		w.says(w.fail("apply", "-auto-approve"), "terraform_data.late: Creation complete", "Invalid profile", "connections")
		if runs, _ := filepath.Glob(w.path("results/runs/*")); len(runs) > 0 {
			w.Errorf("an invalid run left %v", runs)
		}
	})
}
