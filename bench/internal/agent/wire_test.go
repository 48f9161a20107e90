package agent

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/application"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/generator"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// parrot takes an agent's arguments and only says them back, so that no input can make it do anything.
type parrot struct{}

func echo[T any](args T, reply *T) error {
	*reply = args
	return nil
}

func (parrot) Begin(a time.Duration, r *time.Duration) error         { return echo(a, r) }
func (parrot) Check(a CheckOrder, r *CheckOrder) error               { return echo(a, r) }
func (parrot) Furnish(a ApplicationOrder, r *ApplicationOrder) error { return echo(a, r) }
func (parrot) PrepareSource(a SourceOrder, r *SourceOrder) error     { return echo(a, r) }
func (parrot) Reach(a netip.AddrPort, r *netip.AddrPort) error       { return echo(a, r) }
func (parrot) Route(a RouteOrder, r *RouteOrder) error               { return echo(a, r) }
func (parrot) RunErrand(a application.TimedRequest, r *application.TimedRequest) error {
	return echo(a, r)
}
func (parrot) StartLoad(a generator.Order, r *generator.Order) error { return echo(a, r) }
func (parrot) StartTarget(a TargetOrder, r *TargetOrder) error       { return echo(a, r) }
func (parrot) Take(a Assignment, r *Assignment) error                { return echo(a, r) }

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

var nonsense = []string{"", "\n", "{}\n", "12\n34\n", "{\n\n", "Welcome!\n", `{"id":0`, `{"id":{},"method":7}` + "\n", `{"id":0,"error":[]}` + "\n"}

// In a bubble, a hang lets the lease lapse at once, and a goroutine that is left fails the test.
func FuzzCalls(f *testing.F) {
	address := netip.MustParseAddrPort("127.0.0.1:1")
	for method, args := range map[string][]byte{
		"Begin": []byte("1"), "Absent": []byte("{}"), "Reach": encoded(f, address),
		"Check": encoded(f, CheckOrder{}), "PrepareApplication": encoded(f, ApplicationOrder{}), "PrepareSource": encoded(f, SourceOrder{}),
		"Route": encoded(f, RouteOrder{}), "TimeRequest": encoded(f, application.TimedRequest{To: address}),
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
			err := answer(t.Context(), &parrot{}, bytes.NewReader(input), &output, lease)
			synctest.Wait()
			calls, replies := bytes.Count(input, []byte("\n")), bytes.Count(output.Bytes(), []byte("\n"))
			if errors.Is(err, errLeaseLapsed) || replies > calls || err == nil && replies < calls {
				t.Errorf("%d replies to %d calls, and then %v", replies, calls, err)
			}
		})
	})
}

func failure[T any](_ T, err error) error { return err }

func FuzzReplies(f *testing.F) {
	var latency result.Recorder
	latency.Record(time.Millisecond)
	news := Status{Status: generator.Status{Load: &result.Load{}, Windows: []result.Window{{Latency: latency.Take()}}}}
	for _, reply := range [][]byte{
		encoded(f, news), encoded(f, Greeting{Protocol: Protocol}), encoded(f, TargetStart{}), encoded(f, Inspection{}),
		encoded(f, Prepared{}), encoded(f, PreparedApplication{}), encoded(f, Routed{}), encoded(f, TimedRun{}), []byte("null"),
	} {
		f.Add(fmt.Appendf(nil, `{"id":0,"result":%s}`+"\n", reply))
	}
	for _, text := range nonsense {
		f.Add([]byte(text))
	}
	calls := []func(context.Context, *Client) error{
		func(ctx context.Context, c *Client) error { return c.Synchronize(ctx) },
		func(ctx context.Context, c *Client) error { return failure(call[Greeting](ctx, c, "Hello", None{})) },
		func(ctx context.Context, c *Client) error { return failure(c.StartTarget(ctx, TargetOrder{})) },
		func(ctx context.Context, c *Client) error { return failure(c.Inspect(ctx)) },
		func(ctx context.Context, c *Client) error { return failure(c.PrepareSource(ctx, SourceOrder{})) },
		func(ctx context.Context, c *Client) error {
			return failure(c.PrepareApplication(ctx, ApplicationOrder{}))
		},
		func(ctx context.Context, c *Client) error { return failure(c.Route(ctx, RouteOrder{})) },
		func(ctx context.Context, c *Client) error {
			return failure(c.TimeRequest(ctx, application.TimedRequest{}))
		},
		func(ctx context.Context, c *Client) error {
			news, err := c.Poll(ctx)
			result.Merge(news.Windows...).Latency.Quantile(0.99)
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
				c, began := &Client{rpc: newCaller(near)}, time.Now()
				err := ask(t.Context(), c)
				if time.Since(began) > 0 || err == nil && !bytes.HasPrefix(reply, []byte("{")) {
					t.Errorf("call %d ended after %v with %v", i, time.Since(began), err)
				}
				_ = near.Close()
			}
		})
	})
}

// endless repeats a text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func TestEndlessValueIsNotBuffered(t *testing.T) {
	for start, c := range map[string]struct{ repeated, want string }{
		`{"a":"`: {strings.Repeat("a", 1000), "longer than 1 MiB"},
		`{"a":[`: {"\n", "not JSON"},
		"1":      {"1\n", `"11\n" came in place of a message`},
	} {
		in := newMessages(io.MultiReader(strings.NewReader(start), endless(c.repeated)), 1<<20)
		if err := json.NewDecoder(in).Decode(new(json.RawMessage)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", start, err, c.want)
		}
	}
}

func TestLimitIsForEachMessage(t *testing.T) {
	text := strings.Repeat(`{"a":1}`+"\n", 10)
	if got, err := io.ReadAll(newMessages(strings.NewReader(text), 8)); err != nil || string(got) != text {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestCallsCannotPileUp(t *testing.T) {
	unread, out := io.Pipe()
	defer unread.Close()
	err := answer(t.Context(), &parrot{}, endless(request("Begin", []byte("1"))), out, time.Hour)
	if err == nil || !strings.Contains(err.Error(), "calls are unanswered") {
		t.Errorf("got %v", err)
	}
}
