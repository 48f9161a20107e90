package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Actionlint checks the workflows' syntax. These tests check what they promise.

const checkout = "../../../.."

type step struct {
	ID, If, Uses, Run string
	With              map[string]string
	Minutes           int `yaml:"timeout-minutes"`
}

type workflowJob struct {
	If      string
	Needs   yaml.Node
	Env     map[string]string
	Steps   []step
	Minutes int `yaml:"timeout-minutes"`
}

func jobsOf(t *testing.T, name string) map[string]workflowJob {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(checkout, ".github/workflows", name+".yml"))
	check(t, err)
	var workflow struct{ Jobs map[string]workflowJob }
	check(t, yaml.Unmarshal(text, &workflow))
	return workflow.Jobs
}

func TestWorkflowsAreThinAndUploadOnlyResults(t *testing.T) {
	rules, err := os.ReadFile(filepath.Join(checkout, ".ci/flows.mk"))
	check(t, err)
	targets := append(strings.Fields(regexp.MustCompile(`\.PHONY:.*`).FindString(string(rules))), "build")
	for _, name := range []string{"nightly", "weekly", "review", "ci", "smoke"} {
		for _, job := range jobsOf(t, name) {
			for _, s := range job.Steps {
				if target := regexp.MustCompile(`make ([\w-]+)`).FindStringSubmatch(s.Run); target != nil && !slices.Contains(targets, target[1]) {
					t.Errorf("%s runs the unknown target %s", name, target[1])
				}
				if strings.Contains(s.Run, "${{") {
					t.Errorf("%s puts an expression into a script: %s", name, s.Run)
				}
				if strings.HasPrefix(s.Uses, "actions/upload-artifact") && s.With["path"] != "results" {
					t.Errorf("%s uploads %q, which may hold a state", name, s.With["path"])
				}
			}
		}
	}
}

func TestTimeoutsNest(t *testing.T) {
	for name, measuring := range map[string]string{"nightly": "apply", "weekly": "run"} {
		job, sum := jobsOf(t, name)["measure"], 0
		own, err := strconv.Atoi(job.Env["MINUTES"])
		check(t, err)
		for _, s := range job.Steps {
			// The script allows 5 minutes to stop, and the machines live 30 beyond its limit.
			sum += s.Minutes
			if s.Minutes == 0 || s.ID == measuring && (s.Minutes <= own+5 || s.Minutes >= own+30) {
				t.Errorf("%s has the step %+v", name, s)
			}
		}
		if sum >= job.Minutes || job.Minutes > 360 {
			t.Errorf("the steps of %s may take %d minutes, and the job %d", name, sum, job.Minutes)
		}
	}
}

func TestNightlySignsInAfreshAndAlwaysDestroys(t *testing.T) {
	steps := jobsOf(t, "nightly")["measure"].Steps
	for id, condition := range map[string]string{"publish": "!cancelled()", "destroy": "always()"} {
		at := slices.IndexFunc(steps, func(s step) bool { return s.ID == id })
		if at < 1 {
			t.Fatalf("there is no step %s", id)
		}
		says(t, steps[at].If, condition)
		says(t, steps[at-1].If, condition)
		says(t, steps[at-1].Uses, "configure-aws-credentials")
	}
	says(t, jobsOf(t, "nightly")["terminate"].If, "always()")
}

func TestABucketNeedsNoFleet(t *testing.T) {
	night := jobsOf(t, "nightly")["measure"]
	if cloud := night.Env["CLOUD"]; strings.Contains(cloud, "HISTORY") {
		t.Errorf("a bucket makes a fleet: %s", cloud)
	}
	for _, job := range []workflowJob{night, jobsOf(t, "weekly")["publish"]} {
		says(t, job.Env["ROLE"], "vars.BENCH_HISTORY_ROLE_ARN")
		for _, s := range job.Steps {
			if strings.Contains(s.Uses, "configure-aws-credentials") {
				says(t, s.If, "env.ROLE")
				says(t, s.With["role-to-assume"], "env.ROLE")
			}
		}
	}
}

func TestNoScheduleSpendsAPrivateRepositorysMinutesUnasked(t *testing.T) {
	agreed := jobsOf(t, "nightly")["measure"].If
	says(t, agreed, "!github.event.repository.private", "vars.BENCH_SCHEDULE == 'true'")
	for _, workflow := range []string{"nightly", "weekly", "smoke"} {
		for name, job := range jobsOf(t, workflow) {
			want := agreed
			if name == "paused" {
				want = "${{ !(" + agreed + ") }}"
			}
			if job.Needs.IsZero() && job.If != want {
				t.Errorf("the job %s of %s runs if %q, want %q", name, workflow, job.If, want)
			}
		}
	}
}

func TestTheWeeklyFitsAHostedRunner(t *testing.T) {
	const threads = 4
	s, err := spec.Load(filepath.Join(checkout, benchmarksFile))
	check(t, err)
	for name, b := range s.Benchmarks {
		for _, limits := range b.Limits {
			if b.Fleet.Name == "local" && limits.CPUs >= threads {
				t.Errorf("%s would always skip %s, which leaves the generator no CPU", name, limits.Name)
			}
		}
	}
}
