package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// The guest's users, which setup.sh makes.
const (
	root     = "root"
	ordinary = "user"  // has no sudo
	sudoer   = "admin" // has sudo without a password, as the user of a CI runner does
)

// A job is a shell command that one user runs in the guest's checkout.
type job struct {
	name, user, command string
	// results is where the command stores a run, whose limits are then checked.
	results string
	// tests must each have passed. A Go test that skips also exits with 0.
	tests []string
}

const (
	specs = "bench/internal/dev/vm/testdata"
	// makeRun is the recipe of `make run` itself, with the programs that the host has built.
	makeRun = `TF_VAR_specs="[\"$PWD/` + specs + `\"]" make --old-file=build run TOOLS=bin/tools PLATFORM=linux_amd64`
	// overSSH measures on a host that is reached as any other is: through sshd, PAM and logind.
	overSSH = "bin/bench run " + specs + " --fleet this_machine --target haproxy --profile emulated --limits emulated --out results/ssh"

	fleetTest  = "env CI=true ../bin/bench.test -test.v -test.run 'TestSSHFleet/six_hosts'"
	limitsTest = "env CI=true bin/process.test -test.v -test.run 'Throttling|OOMKill|ReadBack|ConfinedFromTheStart|KeepsTheCallerPinned'"
)

var (
	fleetTests = []string{"TestSSHFleet/six_hosts"}
	// These show that the kernel acts on the limits: it throttles a busy loop, and kills a program that takes too much memory.
	limitsTests = []string{"TestThrottlingIsCounted", "TestOOMKillIsNamed"}
)

var jobs = []job{
	{name: "cgroup-root", user: root, command: "env CI=true bin/cgroup.test -test.v", tests: []string{"TestSweepTakesOnlyGroupsWithoutAnOwner"}},
	{name: "limits-root", user: root, command: limitsTest, tests: limitsTests},
	{name: "limits-user", user: ordinary, command: limitsTest, tests: limitsTests},
	{name: "run-root", user: root, command: makeRun, results: "results/latest"},
	{name: "run-user", user: ordinary, command: makeRun, results: "results/latest"},
	{name: "fleet-root", user: root, command: "cd bench && " + fleetTest, tests: fleetTests},
	// Only root can make the test fleet's namespaces, so this user does as the workflows do.
	{name: "fleet-sudo", user: sudoer, command: "cd bench && ../.ci/as-root " + fleetTest, tests: fleetTests},
	{name: "ssh-user", user: ordinary, command: overSSH, results: "results/ssh"},
}

func (j job) String() string { return j.name }

// jobsNamed returns all jobs if there are no names.
func jobsNamed(names []string) ([]job, error) {
	if len(names) == 0 {
		return jobs, nil
	}
	known := seq.Map(jobs, job.String)
	chosen := make([]job, len(names))
	for i, name := range names {
		at := slices.Index(known, name)
		if at < 0 {
			return nil, fmt.Errorf("there is no job named %q; the jobs are %s", name, strings.Join(known, ", "))
		}
		chosen[i] = jobs[at]
	}
	return chosen, nil
}

// passedLine is what the guest prints for a job that has passed, and what the host looks for.
func (j job) passedLine() string { return "vm: " + j.name + " passed" }
