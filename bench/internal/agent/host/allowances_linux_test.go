package host

import (
	"os/exec"
	"runtime"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

// Only EC2's driver has allowances, so a counter of veth's stands in for them.
func TestDriverCounters(t *testing.T) {
	testparts.Root(t)
	ip := testparts.Program(t, "ip")
	runtime.LockOSThread() // never unlocked, so that the thread and its network end with the test
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(ip, "link", "add", "near", "index", "41", "type", "veth", "peer", "name", "far", "index", "42").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	got, err := driverCounters("near", "_ifindex")
	if diff := cmp.Diff(map[string]int64{"peer_ifindex": 42}, got); diff != "" || err != nil {
		t.Errorf("%v; (-want +got):\n%s", err, diff)
	}
	for name, wantSkipped := range map[string]bool{"near": true, "lo": true, "not-yet-there": false} {
		got := allowancesExceeded(name)
		if _, skipped := withoutAllowances.Load(name); got != nil || skipped != wantSkipped {
			t.Errorf("%s has the allowances %v, and is skipped from now on: %t", name, got, skipped)
		}
	}
}
