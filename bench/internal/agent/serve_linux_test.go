package agent

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/refproxy"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/rpc"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// TestMain lets the test binary be the reference proxy.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == refproxy.Command {
		fmt.Println(refproxy.Main(os.Args[2:], os.Stdout))
		return
	}
	goleak.VerifyTestMain(m)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// occupy has an agent start origins and a proxy, and returns their addresses.
func occupy(t *testing.T, c *Client) []netip.AddrPort {
	t.Helper()
	s, err := spec.Load()
	check(t, err)
	cpus, err := host.AllowedCPUs()
	check(t, err)
	check(t, c.Assign(t.Context(), Assignment{
		Role: spec.TargetRole, CPUs: cpus[:1], OwnCPUs: cpus, Address: netip.MustParseAddr("127.0.0.1"),
		Profile: s.Profiles["quick"], Limits: s.Limits[spec.DefaultLimits],
	}))
	origins, err := c.StartOrigins(t.Context(), OriginOrder{Count: 4, Key: make([]byte, proof.KeySize)})
	check(t, err)
	start, err := c.StartTarget(t.Context(), TargetOrder{Deployment: Deployment{Target: s.Targets["reference"], Runtime: spec.ProcessRuntime}, Origins: origins})
	if err != nil || start.Failure != "" {
		t.Fatal(err, start.Failure)
	}
	return append(origins, start.Listen)
}

func TestAgentCleansUp(t *testing.T) {
	for name, want := range map[string]error{"end of input": nil, "lapsed lease": rpc.ErrLeaseLapsed, "signal": nil} {
		t.Run(name, func(t *testing.T) {
			temp := t.TempDir()
			t.Setenv("TMPDIR", temp)
			near, far := net.Pipe()
			defer near.Close()
			ctx, signal := context.WithCancel(t.Context())
			defer signal()
			served := make(chan error, 1)
			go func() {
				served <- newAgent(runtimes{spec.ProcessRuntime: newProcessRuntime(false)}).serve(ctx, far, far, 2*time.Second)
			}()

			// This client's heartbeat is the test's to stop.
			c := &Client{rpc: rpc.NewClient(near)}
			beat, fallSilent := context.WithCancel(t.Context())
			defer fallSilent()
			go func() {
				for ; beat.Err() == nil; time.Sleep(50 * time.Millisecond) {
					_, _ = pingCall.Call(beat, c.rpc, none{})
				}
			}()
			addresses := occupy(t, c)
			switch name {
			case "end of input":
				check(t, near.Close())
			case "lapsed lease":
				fallSilent()
			case "signal":
				signal()
			}

			if err := <-served; !errors.Is(err, want) {
				t.Errorf("the agent ended with %v, want %v", err, want)
			}
			for _, address := range addresses {
				listener, err := net.Listen("tcp", address.String())
				check(t, err)
				check(t, listener.Close())
			}
			if left, _ := os.ReadDir(temp); len(left) > 0 {
				t.Errorf("temporary files are left: %v", left)
			}
		})
	}
}

func TestCallEndsWithItsContextWhileTheAgentDoesNotRead(t *testing.T) {
	near, _ := net.Pipe()
	ctx, cancel := context.WithTimeoutCause(t.Context(), 10*time.Millisecond, errors.New("a signal"))
	defer cancel()
	if _, err := Connect(ctx, near); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestGreetingListsEachCPUOnce(t *testing.T) {
	greeting, err := hello(t.Context(), none{})
	check(t, err)
	want, err := host.AllowedCPUs()
	check(t, err)
	if got := slices.Sorted(slices.Values(slices.Concat(greeting.Cores...))); !slices.Equal(got, want) {
		t.Errorf("the cores are %v, and the CPUs %v", greeting.Cores, want)
	}
}
