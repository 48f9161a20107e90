package provider_test

import (
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// beginNights moves to a new folder with examples/ssh for three hosts of the test fleet, some specs, and a copy of the command.
func (w *workspace) beginNights(specs string) {
	w.dir = w.TempDir()
	w.copyExample("ssh")
	w.check(os.CopyFS(w.path("specs"), os.DirFS(specs)))
	w.write("terraform.tfvars", fmt.Sprintf(`
		hosts            = %s
		bastion          = %s
		private_key_file = %q
		specs            = ["specs/night.hcl"]
		benchmark        = "night"
		shared           = true
		`, os.Getenv("TF_VAR_hosts"), os.Getenv("TF_VAR_bastion"), os.Getenv("TF_VAR_private_key_file")))
	w.write("fleet_override.tf", `
		resource "bench_fleet" "this" {
		  hosts = [for host in slice(var.hosts, 0, 3) : merge(host, { private_key_file = var.private_key_file })]
		}`)
	w.init()
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", w.path("bench"), "../bench/cmd/bench").CombinedOutput(); err != nil {
		w.Fatalf("build bench: %v\n%s", err, out)
	}
}

// Each night applies examples/ssh, notifies and destroys. The rehearsal then checks that nothing is left on the hosts.
func TestAccThreeNights(t *testing.T) {
	onTestFleet(t, func(w workspace, fleet spec.Fleet) {
		findProgram(w.T, "haproxy")
		w.beginNights("testdata/nights")

		heard := make(chan string, 8)
		webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			heard <- string(body)
		}))
		defer webhook.Close()
		w.Setenv("DISCORD_WEBHOOK_URL", webhook.URL)
		w.Setenv("SLACK_WEBHOOK_URL", "")

		night := func(number, status int) (applied, message string) {
			applied = w.bench(status, "watch", "results", "--", w.program, "apply", "-auto-approve", "-json", fmt.Sprint("-var=run_id=", number))
			w.bench(0, "notify", "results/latest", "specs/night.hcl", "--benchmark=night")
			w.omits(w.run("destroy", "-auto-approve"), "Warning")
			if len(heard) != 1 {
				w.Fatalf("the webhook heard %d messages in night %d", len(heard), number)
			}
			return applied, <-heard
		}
		for i, doubt := range []string{"no earlier run", "too few earlier runs"} {
			applied, message := night(i+1, 0)
			w.says(applied, "Warning: The gate has too little evidence", doubt, "Report: ")
			w.omits(applied, "will be created", "@level")
			w.says(message, "Benchmark passed, with too little evidence", doubt)
		}

		w.edit("specs/night.hcl", "msleep(250)", "msleep(2000)")
		applied, message := night(3, 1)
		w.says(applied, "bench_publish.this[0]: Creation complete", "Error: The gate failed", "p50 latency rose", "over 2 earlier runs")
		w.says(message, "Benchmark failed", "tardy: p50 latency regressed")

		var latest analysis.Report
		w.check(json.Unmarshal([]byte(w.read("site/latest/report.json")), &latest))
		if p50 := latest.Results[0].Latency.P50; p50 < 1_900_000 {
			w.Errorf("the site's latest p50 is %d µs", p50)
		}
		front := html.UnescapeString(w.read("site/index.html"))
		if !strings.Contains(front, "3 runs") || !regexp.MustCompile(`\+[4-9]\d\d\.\d%`).MatchString(front) {
			w.Errorf("the site shows no three runs that end in a rise of some 700%%:\n%s", front)
		}
		for _, host := range fleet.Hosts {
			ip, _, err := net.SplitHostPort(host.Address)
			w.check(err)
			w.nowhere(`^site/`, ip)
			w.omits(message, ip)
		}
	})
}

// The server burns a set CPU time for each request, so its ratios are known however busy this machine is.
func TestAccThreePairedNights(t *testing.T) {
	needAcceptance(t)
	w := workspace{T: t, program: findProgram(t, "terraform"), dir: t.TempDir()}
	w.check(buildPlugin())
	w.copyExample("local")
	w.check(os.CopyFS(w.path("specs"), os.DirFS("testdata/paired")))
	w.write("terraform.tfvars", `
		specs     = ["specs/night.hcl"]
		benchmark = "night"
		`)
	w.init()
	commit := func(microseconds string) {
		w.write("specs/burner/work", microseconds)
		for _, args := range []string{"init --initial-branch=main", "add --all", "commit --allow-empty --message=night"} {
			w.git("specs/burner", strings.Fields(args)...)
		}
	}
	latest := func() (r analysis.Report) {
		w.check(json.Unmarshal([]byte(w.read("site/latest/report.json")), &r))
		return r
	}

	w.edit("specs/night.hcl", `"SLOWDOWN"`, strconv.Quote(w.path("slowdown")))
	w.write("slowdown", "1")
	commit("400")
	w.says(w.run("apply", "-auto-approve", "-var=run_id=1"), "no earlier run")
	first := latest()

	// A harmless commit passes on a machine of a third of the speed. To show it unchanged within 2% could take minutes.
	w.write("slowdown", "3")
	commit("400")
	w.edit("specs/night.hcl", "min_effect = 0.02", "min_effect = 0.2")
	w.omits(w.run("apply", "-auto-approve", "-var=run_id=2"), "earlier run")
	w.edit("specs/night.hcl", "min_effect = 0.2", "min_effect = 0.02")
	second := latest()
	if before, after := *first.Results[0].CPUPerRequest, *second.Results[0].CPUPerRequest; after < 2*before {
		w.Errorf("a request took %g µs, and %g on the slower machine", before, after)
	}
	if p := second.Pairs; len(p) != 1 || p[0].Finding != analysis.Unchanged || p[0].BaseSide.Source.Commit != first.Results[0].Source.Commit {
		w.Fatalf("the second night has the pairs %+v", p)
	}

	w.write("slowdown", "1")
	commit("421") // 5% fewer requests, which the faster machine would hide
	w.says(w.fail("apply", "-auto-approve", "-var=run_id=3"), "The gate failed", "throughput is", "more than the 2% allowed")
	w.says(w.read("site/index.html"), "burner: throughput −", "Throughput against the baseline")
}

// bench runs the workspace's own copy of the command, which must exit with status.
func (w workspace) bench(status int, args ...string) string {
	w.Helper()
	cmd := w.command("version")
	cmd.Path, cmd.Args = w.path("bench"), append([]string{"bench"}, args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		w.Fatalf("bench %v: got %v, want status %d\n%s", args, err, status, out)
	}
	return string(out)
}
