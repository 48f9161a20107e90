//go:build linux

package container

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testengine"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// ownerVariable makes the test binary start a stack in that folder, and hold it.
const ownerVariable = "BENCH_TEST_STACK_OWNER"

var idle = spec.Program{Source: `container {
  image   = "base"
  command = ["sleep", "600"]
  port    = 80
  mount "/data" { volume = "data" }
  mount "/scratch" {}
}`}

func TestMain(m *testing.M) {
	if workdir := os.Getenv(ownerVariable); workdir != "" {
		_, err := Start(context.Background(), idle, programs.Scope{Workdir: workdir, Listen: programs.Endpoint{Host: "127.0.0.1", Port: 8081}}, spec.Limits{}, nil, nil)
		fmt.Println(err)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	goleak.VerifyTestMain(m)
}

func TestRealEngine(t *testing.T) {
	testengine.Run(t, func(t *testing.T) {
		testengine.Import(t, testengine.Image{Reference: "base", Programs: []string{"nginx", "mkdir", "setarch", "unshare"}})
		for _, test := range []struct {
			name string
			run  func(*testing.T)
		}{
			{"versions", testVersions},
			{"nginx", testNginx},
			{"haproxy as another user", testHAProxy},
			{"settings", testSettings},
			{"added system calls", testAllowSyscalls},
			{"side services", testSideServices},
			{"unhealthy side service", testUnhealthySide},
			{"cancelled start", testCancelledStart},
			{"crash", testCrash},
			{"out of memory", testOutOfMemory},
			{"pulling", testPulling},
			{"build", testBuild},
			{"compose file", testComposeFile},
			{"compose file on the host's network", testComposeOnHostNetwork},
			{"refused compose files", testRefusedComposeFiles},
			{"SELinux", testSELinux},
			{"sweep", testSweep},
		} {
			t.Run(test.name, test.run)
			if left := testengine.Leftovers(t); len(left) > 0 {
				t.Fatalf("%s left %v", test.name, left)
			}
		}
	})
}

func testVersions(t *testing.T) {
	version, err := Engine(t.Context())
	check(t, err)
	if !strings.HasPrefix(version, "Docker ") || !strings.Contains(version, ", Compose ") {
		t.Errorf("version %q", version)
	}
	t.Log(version)

	t.Setenv("DOCKER_HOST", "unix://"+t.TempDir()+"/absent")
	_, err = Engine(t.Context())
	wantError(t, err, "no Docker engine answers")
	check(t, Sweep(t.Context()))
}

func testSweep(t *testing.T) {
	testengine.Docker(t, "volume", "create", "theirs")
	defer testengine.Docker(t, "volume", "rm", "theirs")
	live := start(t, idle, newScope(t))
	before := testengine.Leftovers(t)

	doomed := exec.Command(os.Args[0])
	doomed.Env = append(os.Environ(), ownerVariable+"="+t.TempDir())
	_, err := doomed.StdinPipe()
	check(t, err)
	said, err := doomed.StdoutPipe()
	check(t, err)
	check(t, doomed.Start())
	line, _ := bufio.NewReader(said).ReadString('\n')
	equal(t, line, "<nil>\n")

	check(t, Sweep(t.Context()))
	equal(t, len(testengine.Leftovers(t)), len(before)+4) // a container, a network and two volumes
	check(t, doomed.Process.Kill())
	_ = doomed.Wait()
	check(t, Sweep(t.Context()))
	equal(t, testengine.Leftovers(t), before)
	equal(t, live.Exit(), "")
}

func TestWithoutDocker(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := Engine(t.Context())
	wantError(t, err, "no docker command")
	check(t, Sweep(t.Context()))
	check(t, Purge(t.Context()))
}

func TestOnlyTheCertainlyDeadAreSwept(t *testing.T) {
	me, err := self()
	check(t, err)
	for name, test := range map[string]struct {
		change func(*owner)
		dead   bool
	}{
		"itself":            {func(*owner) {}, false},
		"a reused PID":      {func(o *owner) { o.started-- }, true},
		"a free PID":        {func(o *owner) { o.pid = 1 << 30 }, true},
		"an earlier boot":   {func(o *owner) { o.boot = "x" }, true},
		"another machine":   {func(o *owner) { o.host, o.boot = "x", "x" }, false},
		"another namespace": {func(o *owner) { o.namespace, o.pid = 1, 1<<30 }, false},
	} {
		other := me
		test.change(&other)
		other, err := parseOwner(other.String())
		check(t, err)
		if got := me.outlived(other); got != test.dead {
			t.Errorf("%s: dead is %v", name, got)
		}
	}
}
