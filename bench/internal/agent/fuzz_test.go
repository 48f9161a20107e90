package agent

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/application"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/endpoint"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/generator"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/rpc"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// echo answers a call with its own argument, so that no input can make an agent do anything.
func echo[Args, Reply any](s rpc.Server, call rpc.Method[Args, Reply]) {
	rpc.Method[Args, Args]{Name: call.Name}.Handle(s, func(_ context.Context, args Args) (Args, error) { return args, nil })
}

func echoServer() rpc.Server {
	s := rpc.Server{}
	echo(s, assignCall)
	echo(s, beginCall)
	echo(s, checkCall)
	echo(s, prepareApplicationCall)
	echo(s, prepareCall)
	echo(s, reachCall)
	echo(s, routeCall)
	echo(s, startLoadCall)
	echo(s, startTargetCall)
	echo(s, timeRequestCall)
	return s
}

func encoded[T any](t testing.TB, value T) []byte {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func request(method string, args []byte) []byte {
	return fmt.Appendf(nil, `{"id":0,"method":"Agent.%s","params":[%s]}`+"\n", method, args)
}

var nonsense = []string{"", "\n", "{}\n", "12\n34\n", "{\n\n", "Welcome!\n", `{"id":0`, `{"id":{},"method":7}` + "\n", `{"id":1,"error":[]}` + "\n", `{"id":0,"cancel":true}` + "\n"}

// In a bubble, a hang lets the lease lapse at once, and a goroutine that is left fails the test.
func FuzzCalls(f *testing.F) {
	address := netip.MustParseAddrPort("127.0.0.1:1")
	for method, args := range map[string][]byte{
		"Begin": []byte("1"), "Absent": []byte("{}"), "Reach": encoded(f, address),
		"Check": encoded(f, CheckOrder{}), "PrepareApplication": encoded(f, ApplicationOrder{}), "Prepare": encoded(f, PrepareOrder{}),
		"Route": encoded(f, RouteOrder{}), "TimeRequest": encoded(f, application.TimedRequest{To: endpoint.At(address)}),
		"StartLoad": encoded(f, generator.Order{Destination: generator.Destination{Peers: []netip.AddrPort{address}}}), "StartTarget": encoded(f, TargetOrder{}), "Assign": encoded(f, Assignment{}),
	} {
		f.Add(bytes.Repeat(request(method, args), 2))
	}
	for _, text := range nonsense {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		synctest.Test(t, func(t *testing.T) {
			var output bytes.Buffer
			err := echoServer().Serve(t.Context(), bytes.NewReader(input), &output, lease)
			synctest.Wait()
			calls := 0
			for line := range bytes.Lines(input) {
				// A cancellation gets no reply of its own.
				var message struct{ Cancel bool }
				_ = json.Unmarshal(line, &message)
				if bytes.HasSuffix(line, []byte("\n")) && !message.Cancel {
					calls++
				}
			}
			replies := bytes.Count(output.Bytes(), []byte("\n"))
			if errors.Is(err, rpc.ErrLeaseLapsed) || replies > calls || err == nil && replies < calls {
				t.Errorf("%d replies to %d calls, and then %v", replies, calls, err)
			}
		})
	})
}

func failure[T any](_ T, err error) error { return err }

func FuzzReplies(f *testing.F) {
	var latency result.Recorder
	latency.Record(time.Millisecond)
	status := Status{Status: generator.Status{Load: &result.Load{}, Windows: []result.Window{{Latency: latency.Take()}}}}
	for _, reply := range [][]byte{
		encoded(f, status), encoded(f, Greeting{Protocol: protocolVersion}), encoded(f, TargetStart{}), encoded(f, Inspection{}),
		encoded(f, Prepared{}), encoded(f, PreparedApplication{}), encoded(f, Routed{}), encoded(f, timedRun{}), []byte("null"),
	} {
		f.Add(fmt.Appendf(nil, `{"id":1,"result":%s}`+"\n", reply))
	}
	for _, text := range nonsense {
		f.Add([]byte(text))
	}
	calls := []func(context.Context, *Client) error{
		func(ctx context.Context, c *Client) error { return c.Synchronize(ctx) },
		func(ctx context.Context, c *Client) error { return failure(helloCall.Call(ctx, c.rpc, none{})) },
		func(ctx context.Context, c *Client) error { return failure(c.StartTarget(ctx, TargetOrder{})) },
		func(ctx context.Context, c *Client) error { return failure(c.Inspect(ctx)) },
		func(ctx context.Context, c *Client) error { return failure(c.Prepare(ctx, PrepareOrder{})) },
		func(ctx context.Context, c *Client) error {
			return failure(c.PrepareApplication(ctx, ApplicationOrder{}))
		},
		func(ctx context.Context, c *Client) error { return failure(c.Route(ctx, RouteOrder{})) },
		func(ctx context.Context, c *Client) error {
			return failure(c.TimeRequest(ctx, application.TimedRequest{}))
		},
		func(ctx context.Context, c *Client) error {
			status, err := c.Poll(ctx)
			result.Merge(status.Windows...).Latency.Quantile(0.99)
			return err
		},
	}
	f.Fuzz(func(t *testing.T, reply []byte) {
		synctest.Test(t, func(t *testing.T) {
			for i, ask := range calls {
				near, far := net.Pipe()
				go func() {
					defer far.Close()
					_, _ = bufio.NewReader(far).ReadBytes('\n')
					_, _ = far.Write(reply)
				}()
				c, began := &Client{rpc: rpc.NewClient(near)}, time.Now()
				err := ask(t.Context(), c)
				if time.Since(began) > 0 || err == nil && !bytes.HasPrefix(reply, []byte("{")) {
					t.Errorf("call %d ended after %v with %v", i, time.Since(began), err)
				}
				_ = near.Close()
			}
		})
	})
}
