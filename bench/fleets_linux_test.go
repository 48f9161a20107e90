package bench_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/preflight"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testengine"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testfleet"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// on puts a run on some of the test fleet's hosts, or on all.
func on(f *testfleet.Fleet, o bench.Options, hosts ...string) bench.Options {
	o.Fleet = f.Spec
	o.Fleet.Hosts = slices.DeleteFunc(slices.Clone(f.Spec.Hosts), func(h spec.Host) bool { return len(hosts) > 0 && !slices.Contains(hosts, h.Name) })
	return o
}

var threeHosts = []string{testfleet.Generator, testfleet.Target, testfleet.Origin1}

func wantNoAddressOrKey(t *testing.T, f *testfleet.Fleet, dir string) {
	t.Helper()
	secrets := []string{strings.Split(string(f.KeyPEM), "\n")[1]}
	for _, h := range f.Spec.Hosts {
		address, _, _ := net.SplitHostPort(h.Address)
		secrets = append(secrets, address)
		if h.LoadAddress != "" {
			secrets = append(secrets, h.LoadAddress)
		}
	}
	wantNowhere(t, dir, secrets...)
}

func wantNowhere(t *testing.T, dir string, secrets ...string) {
	t.Helper()
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		for _, secret := range secrets {
			if bytes.Contains(data, []byte(secret)) {
				t.Errorf("%s holds %s", path, secret)
			}
		}
		return err
	}))
}

func agentFolder(t *testing.T, f *testfleet.Fleet, name string) string {
	t.Helper()
	host := f.Spec.Hosts[slices.IndexFunc(f.Spec.Hosts, func(h spec.Host) bool { return h.Name == name })]
	dir := f.Path(name, filepath.Join(f.HomeOf(name, host.User), ".bench-agent"))
	_, err := os.Stat(dir)
	check(t, err)
	return dir
}

func TestSSHFleet(t *testing.T) {
	f := testfleet.Start(t)

	t.Run("six hosts", func(t *testing.T) {
		const telltale = `
target "telltale" {
  process {
    command = ["sh", "-c", "echo cannot reach ${origins[0].address} from ${listen.host}; exit 1"]
  }
}`
		o := on(f, trial{blocks: telltale}.options(t, "haproxy", "direct", "telltale"))
		results := run(t, o)
		wantFigure(t, results["haproxy"])
		wantFigure(t, results["direct"])
		wantOutcome(t, results["haproxy"], analysis.Passed, "proof", "origin_share", "socket", "limits")
		if output := results["telltale"].Output; !strings.Contains(output, "cannot reach <origin-1>:") || !strings.Contains(output, "from <target>") {
			t.Errorf("the output is %q", output)
		}
		if rig := results["haproxy"].Settings.Rig; len(rig.Hosts) != 6 || !rig.Shared || rig.Hosts[5].Machine.Kernel == "" || rig.Hosts[5].Runtimes == "" {
			t.Errorf("the rig is %+v", rig)
		}
		wantNoAddressOrKey(t, f, o.Dir)
	})

	t.Run("events and a mix", func(t *testing.T) { testEventsOn(t, f) })
	t.Run("a URL needs only a generator", func(t *testing.T) { testURLFrom(t, f) })

	t.Run("a pair", func(t *testing.T) {
		v := versusOf(on(f, trial{}.options(t, "haproxy", "reference"), threeHosts...))
		versusTogether(t, 1, v)
		wantSideBySide(t, v.Dir, 1)
		wantNoAddressOrKey(t, f, v.Dir)
	})

	t.Run("three generators share one schedule", func(t *testing.T) {
		o := on(f, trial{ramp: "from = 0\nto = 2000\nduration = \"1s\""}.options(t, "reference"))
		for i, h := range o.Fleet.Hosts {
			if h.Name == testfleet.Origin1 || h.Name == testfleet.Origin2 {
				o.Fleet.Hosts[i].Role = spec.GeneratorRole
			}
		}
		wantFigure(t, run(t, o)["reference"])
		turn := storedTurns(t, o.Dir)[0]
		for i, w := range turn.Stages[0].Windows[:10] {
			if want := int64(10 + 20*i); w.Scheduled != want {
				t.Errorf("window %d has %d requests, want %d", i, w.Scheduled, want)
			}
		}
		total, served := result.Merge(turn.Stages[0].Windows...), -turn.Stages[0].Warmup.OK
		for _, origin := range turn.Evidence.Origins {
			served += origin.Requests
		}
		for _, light := range turn.Stages[1:] {
			served -= result.Merge(light.Windows...).OK
		}
		if total.OK != 1000 || total.Latency.Count() != 1000 || served != 1000 || turn.Stages[0].Connected != 4 || turn.Stages[0].Threads != 3 || len(turn.Evidence.Origins) != 4 {
			t.Errorf("%d ok, %d timed and %d served by %d origins; the load is %+v", total.OK, total.Latency.Count(), served, len(turn.Evidence.Origins), turn.Stages[0].Warmup)
		}
	})

	t.Run("one machine plays every role", func(t *testing.T) {
		o := on(f, trial{}.options(t, "reference"), testfleet.Origin3)
		machine := o.Fleet.Hosts[0]
		machine.PrivateKeyFile, o.Keys, o.Fleet.Hosts = "", [][]byte{f.KeyPEM}, nil
		for _, role := range []spec.Role{spec.GeneratorRole, spec.TargetRole} {
			machine.Name, machine.Role = string(role), role
			o.Fleet.Hosts = append(o.Fleet.Hosts, machine)
		}
		wantFigure(t, run(t, o)["reference"])
	})

	t.Run("preflight refuses, and tuning mends and restores", func(t *testing.T) {
		const backlog = "/proc/sys/net/core/somaxconn"
		onTarget := func(script string) string {
			output, err := f.Exec(testfleet.Target, "sh", "-c", script)
			check(t, err)
			return strings.TrimSpace(output)
		}
		before := onTarget("cat " + backlog + "; echo 2 >" + backlog)
		defer onTarget("echo " + before + " >" + backlog)
		o := on(f, trial{}.options(t, "reference"), threeHosts...)
		o.Dir = filepath.Join(o.Dir, "new")
		unfit := o
		unfit.Fleet.Sizes = map[spec.Role]spec.MachineSize{spec.OriginRole: {Count: 1, Cores: 999, Memory: 1 << 30}}
		unfit.Fleet.Hosts = slices.Clone(o.Fleet.Hosts)
		unfit.Fleet.Hosts[2].LoadAddress = "127.0.0.1"
		_, err := bench.Run(t.Context(), unfit)
		for _, want := range []string{`"target", listen backlog: needs 4, has 2; raise net.core.somaxconn`, "cores: needs 999", `route to "origin-1"`} {
			if !errors.Is(err, preflight.ErrUnfit) || !strings.Contains(err.Error(), want) {
				t.Errorf("want %q in %v", want, err)
			}
		}
		if _, err := os.Stat(o.Dir); err == nil {
			t.Error("a refused run made its folder")
		}

		o.Fleet.Tune = true
		during := ""
		o.Progress = func(p result.Progress) {
			if p.Phase == result.Ramping && during == "" {
				during = onTarget("cat " + backlog)
			}
		}
		wantFigure(t, run(t, o)["reference"])
		if after := onTarget("cat " + backlog); during != "65535" || after != "2" {
			t.Errorf("the backlog was %s during the ramp and %s after it", during, after)
		}
	})

	t.Run("a run outlives the removal of its agent", func(t *testing.T) {
		o := on(f, trial{blocks: unrunnable}.options(t, "absent", "refuses"), threeHosts...)
		o.Progress = func(p result.Progress) {
			if p.Phase == result.Starting && p.Turn == 1 {
				check(t, os.RemoveAll(agentFolder(t, f, testfleet.Origin1)))
			}
		}
		wantNoFigure(t, run(t, o)["refuses"], analysis.Failed, "exit status 3", "start_failed")
	})

	t.Run("a source is built where destroy removes it", func(t *testing.T) {
		o := on(f, trial{blocks: sourced("built", "", `files = { "proxy.in" = "test.hcl" }`)}.options(t, "built"), threeHosts...)
		o.Targets[0].Source = spec.Source{Files: map[string]string{"proxy": string(launcher("built"))}, Build: []string{"chmod", "+x", "proxy"}}
		wantFigure(t, run(t, o)["built"])
		if built, _ := filepath.Glob(filepath.Join(agentFolder(t, f, testfleet.Target), "sources/*/source/proxy")); len(built) != 1 {
			t.Errorf("the cache holds %v", built)
		}
	})

	t.Run("destroy leaves nothing, twice, and only warns of a host that is gone", func(t *testing.T) {
		access := bench.Access{Fleet: f.Spec}
		if hosts, err := bench.Prepare(t.Context(), access); err != nil || len(hosts) != 6 || len(f.Leftovers()) == 0 {
			t.Fatalf("prepared %d hosts: %v", len(hosts), err)
		}
		if warnings, err := bench.Destroy(t.Context(), access); err != nil || len(warnings) > 0 || len(f.Leftovers()) > 0 {
			t.Errorf("error %v, warnings %v, left %v", err, warnings, f.Leftovers())
		}
		f.Kill(testfleet.Origin2)
		access.Fleet.BootTimeout = 3 * time.Second
		warnings, err := bench.Destroy(t.Context(), access)
		if err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], testfleet.Origin2) || len(f.Leftovers()) > 0 {
			t.Errorf("error %v, warnings %v, left %v", err, warnings, f.Leftovers())
		}
	})
}

func isAgent(pid int) bool {
	command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return bytes.Contains(command, []byte("\x00bench-agent\x00"))
}

func TestContainerTargets(t *testing.T) {
	testengine.Run(t, func(t *testing.T) {
		testengine.Import(t, testengine.Image{Reference: "nginx:stable", Programs: []string{"nginx"}})
		o := trial{profile: "tls = \"1.3\"\naccess_log = true"}.options(t, "nginx", "haproxy", "reference")
		o.Fleet = spec.Fleet{Runtime: spec.ContainerRuntime, NoPull: true}
		results := run(t, o)

		nginx := results["nginx"]
		wantFigure(t, nginx)
		wantOutcome(t, nginx, analysis.Passed, "proof", "protocol", "socket", "limits", "access_log")
		if len(nginx.Images) != 1 || nginx.Images[0].Size == 0 || !strings.Contains(nginx.Images[0].Digest, "sha256:") ||
			nginx.Runtime != spec.ContainerRuntime || nginx.Version == "" || nginx.PeakMemory == nil || *nginx.PeakMemory == 0 {
			t.Errorf("nginx %q ran as a %s from %+v", nginx.Version, nginx.Runtime, nginx.Images)
		}
		wantNoFigure(t, results["haproxy"], analysis.Failed, "could not pull or build its images", "start_failed")
		wantFigure(t, results["reference"])
		if results["reference"].Runtime != spec.ProcessRuntime {
			t.Errorf("a target without a container ran as a %s", results["reference"].Runtime)
		}
		wantNothingLeft := func(t *testing.T) {
			if left := testengine.Leftovers(t); len(left) > 0 {
				t.Errorf("left: %v", left)
			}
		}
		wantNothingLeft(t)

		t.Run("a pair", func(t *testing.T) {
			v := versusOf(trial{}.options(t, "nginx", "nginx"))
			v.Fleet = o.Fleet
			versusTogether(t, 1, v)
			wantSideBySide(t, v.Dir, 1)
			wantNothingLeft(t)
		})

		t.Run("a process's turn clears a killed agent's containers", func(t *testing.T) {
			killed := trial{ramp: endless, blocks: unrunnable}.options(t, "nginx", "absent")
			killed.Fleet = o.Fleet
			var agent int
			killed.Progress = func(p result.Progress) {
				if p.Phase == result.Starting && agent == 0 {
					pids := descendants(t, os.Getpid())
					agent = pids[slices.IndexFunc(pids, isAgent)]
				}
			}
			results := run(t, midRamp(killed, func() { check(t, syscall.Kill(agent, syscall.SIGKILL)) }))
			wantNoFigure(t, results["nginx"], analysis.Failed, "the cause is unknown: the target's host failed", "rig_failed")
			wantNothingLeft(t)
		})

		t.Run("each set of limits has its own images", func(t *testing.T) {
			sweep := trial{blocks: "target \"sized\" {\n container {\n image = \"absent:${limits.name}\"\n }\n}"}.options(t, "sized")
			sweep.Fleet, sweep.Limits = o.Fleet, slices.Repeat(sweep.Limits, 2)
			sweep.Limits[1].Name = "other"
			_, err := bench.Run(t.Context(), sweep)
			check(t, err)
			for _, turn := range storedTurns(t, sweep.Dir) {
				if !strings.Contains(turn.Cause, "its images: image absent:"+turn.Limits.Name) {
					t.Errorf("under %s: %s", turn.Limits.Name, turn.Cause)
				}
			}
		})
	})
}
