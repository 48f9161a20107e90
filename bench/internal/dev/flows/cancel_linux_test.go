package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

// script returns a step of the nightly workflow, without its sudo.
func (j *job) script(workflowJob, id string) string {
	steps := jobsOf(j.T, "nightly")[workflowJob].Steps
	run := steps[slices.IndexFunc(steps, func(s step) bool { return s.ID == id })].Run
	check(j.T, os.WriteFile(j.path(id+".sh"), []byte(strings.TrimPrefix(run, ".ci/as-root ")), 0o644))
	return j.path(id + ".sh")
}

// cancelApply starts the apply step, and once it is ready cancels it as ProcessInvoker.cs of actions/runner does.
// Each signal goes to the step's shell alone, even the last, which the runner calls killing the process tree.
func (j *job) cancelApply(ready func() bool) {
	log, err := os.Create(j.path("apply.log"))
	check(j.T, err)
	defer log.Close()
	shell := exec.Command("bash", "-e", j.script("measure", "apply"))
	shell.Dir, shell.Env, shell.Stdout, shell.Stderr = checkout, j.env, log, log
	check(j.T, shell.Start())
	ended := make(chan error, 1)
	go func() { ended <- shell.Wait() }()
	j.Cleanup(func() {
		for _, pid := range j.processes() {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended
		}
		if j.Failed() {
			j.Logf("the apply printed:\n%s", j.read("apply.log"))
		}
	})
	for !ready() {
		select {
		case err := <-ended:
			j.Fatalf("the apply ended by itself: %v", err)
		case <-time.After(100 * time.Millisecond):
		}
	}
	for _, s := range []struct {
		signal syscall.Signal
		wait   time.Duration
	}{{syscall.SIGINT, 7500 * time.Millisecond}, {syscall.SIGTERM, 2500 * time.Millisecond}, {syscall.SIGKILL, time.Minute}} {
		_ = shell.Process.Signal(s.signal) // it may have just ended
		select {
		case <-ended:
			return
		case <-time.After(s.wait):
		}
	}
}

// processes lists all that the job has started and that still runs.
func (j *job) processes() (pids []int) {
	all, err := procfs.AllProcs()
	check(j.T, err)
	for _, p := range all {
		if env, _ := p.Environ(); slices.Contains(env, "WORK="+j.path("work")) {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

// destroyStep runs that step, after which nothing of the night may be left.
func (j *job) destroyStep(env ...string) (printed string) {
	j.Helper()
	printed = j.run(true, env, "bash", "-e", j.script("measure", "destroy"))
	// The make that the step's shell left behind ends a moment after its script.
	for tries := 0; len(j.processes()) > 0 && tries < 300; tries++ {
		time.Sleep(100 * time.Millisecond)
	}
	if pids, states := j.processes(), j.states(); len(pids)+len(states) > 0 {
		j.Errorf("destroy left the processes %v and the states %v:\n%s", pids, states, printed)
	}
	return printed
}

// inACloud gives the job a cloud whose machines are files that hold their tag. Real Terraform applies testdata/cloud.tf to it.
func (j *job) inACloud() {
	cloud, err := filepath.Abs("testdata/cloud.tf")
	check(j.T, err)
	check(j.T, os.Mkdir(j.path("machines"), 0o755))
	check(j.T, os.WriteFile(j.path("machines/i-of-another"), []byte("7-1\n"), 0o644))
	j.env = append(j.env, "CLOUD=aws", "AWS_REGION=eu-west-1", "GITHUB_REPOSITORY=a/b", "TERRAFORM="+j.path("bin/tf"),
		"MACHINES="+j.path("machines"), "STAND_IN="+cloud, "REAL="+testparts.Program(j.T, "terraform"))
	j.fake("tf", `dir=${1#-chdir=}
		case $2 in
		init) rm "$dir/outputs.tf" && cp "$STAND_IN" "$dir/main.tf" || exit;;
		apply) echo $$ >"$MACHINES/../terraform.pid";;
		esac
		exec "$REAL" "$@"`)
	j.fake("aws", `cd "$MACHINES"
		case $2 in
		describe-instances) grep -lxF "$(echo "$*" | sed 's/.*tag:bench:run,Values=\([^ ]*\).*/\1/')" * | paste -s;;
		terminate-instances) shift 3; rm "$@";;
		esac`)
}

func (j *job) machinesAreUp() bool {
	return j.has("machines/i-recorded") && j.has("machines/i-booting")
}

func (j *job) wantOnlyTheOtherRunsMachine() {
	j.Helper()
	if left, err := os.ReadDir(j.path("machines")); err != nil || len(left) != 1 || left[0].Name() != "i-of-another" {
		j.Errorf("the machines are %v: %v", left, err)
	}
}

func TestACancelledNightLeavesNothingRunning(t *testing.T) {
	testparts.Program(t, "terraform")
	// The nights below then find the programs up to date, and none writes what another copies.
	newJob(t).make("build")

	t.Run("while it measures", func(t *testing.T) {
		t.Parallel()
		j := newJob(t, "TARGETS=reference", "PROFILE=endless", "ROUNDS=1", "LIMITS=half_cpu")
		j.cancelApply(func() bool { return strings.Contains(j.read("apply.log"), "[1/1] reference") })
		says(t, j.run(false, nil, j.path("work/runs/7-1/tf"), "-chdir="+j.path("work/runs/7-1"), "state", "rm", "-dry-run", "bench_fleet.this"), "Error acquiring the state lock")
		says(t, j.makeFails("nightly-apply"), "still being applied")
		printed := j.destroyStep("STOP_SECONDS=600")
		says(t, printed, "Interrupting it", "Destroy complete")
		if strings.Contains(printed, "Killing it") {
			t.Errorf("the apply ignored the interrupt:\n%s", printed)
		}
	})

	t.Run("before Terraform has started", func(t *testing.T) {
		t.Parallel()
		j := newJob(t)
		j.inACloud()
		j.fake("curl", "exec sleep 600")
		j.cancelApply(func() bool { return j.has("curl.log") })
		says(t, j.destroyStep("STOP_SECONDS=1"), "Interrupting it", "nothing to destroy")
		j.wantOnlyTheOtherRunsMachine()
	})

	t.Run("while Terraform hangs, with a machine that it has not recorded", func(t *testing.T) {
		t.Parallel()
		j := newJob(t)
		j.inACloud()
		j.cancelApply(j.machinesAreUp)
		terraform, err := strconv.Atoi(strings.TrimSpace(j.read("terraform.pid")))
		check(t, err)
		check(t, syscall.Kill(terraform, syscall.SIGSTOP))
		says(t, j.destroyStep("STOP_SECONDS=1"), "Killing it", "i-booting i-recorded", "Destroy complete")
		j.wantOnlyTheOtherRunsMachine()
	})

	t.Run("if its runner is lost", func(t *testing.T) {
		t.Parallel()
		j := newJob(t)
		j.inACloud()
		j.cancelApply(j.machinesAreUp)
		for _, want := range []string{"i-booting i-recorded", "no machine left"} {
			says(t, j.run(true, []string{"WORK=" + j.path("another runner")}, "bash", "-e", j.script("terminate", "terminate")), want)
		}
		j.wantOnlyTheOtherRunsMachine()
	})
}
