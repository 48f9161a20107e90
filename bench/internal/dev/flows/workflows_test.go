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
)

// Actionlint checks the workflows' syntax. These tests check what they promise.

const checkout = "../../../.."

type step struct {
	ID, If, Uses, Run string
	With              map[string]string
	Minutes           int `yaml:"timeout-minutes"`
}

type workflowJob struct {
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
	targets := strings.Fields(regexp.MustCompile(`\.PHONY:.*`).FindString(string(rules)))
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
	for id, condition := range map[string]string{"sweep": "env.CLOUD", "publish": "!cancelled()", "destroy": "always()"} {
		at := slices.IndexFunc(steps, func(s step) bool { return s.ID == id })
		if at < 1 {
			t.Fatalf("there is no step %s", id)
		}
		says(t, steps[at].If, condition)
		says(t, steps[at-1].If, condition)
		says(t, steps[at-1].Uses, "configure-aws-credentials")
	}
}
