package agent

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/rpc"
)

const clockSamples = 8

// Client controls one agent.
type Client struct {
	Greeting Greeting
	// RoundTrip is the quickest that was seen. The clocks agree to within half of it.
	RoundTrip time.Duration

	// epoch is when the agent's clock read 0.
	epoch   time.Time
	link    io.Closer
	rpc     *rpc.Client
	stop    context.CancelFunc
	beating sync.WaitGroup
	lapsed  atomic.Bool
}

// Connect greets the agent at the other end of link, and keeps its lease alive
// until Close. Closing link must end the agent's input.
func Connect(ctx context.Context, link io.ReadWriteCloser) (*Client, error) {
	beat, stop := context.WithCancel(context.WithoutCancel(ctx))
	c := &Client{link: link, rpc: rpc.NewClient(link), stop: stop}
	c.beating.Go(func() { c.renewLease(beat) })
	var err error
	if c.Greeting, err = helloCall.Call(ctx, c.rpc, none{}); err == nil {
		err = thisBuild().accept(c.Greeting)
	}
	if err == nil {
		err = c.Synchronize(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Client) renewLease(ctx context.Context) {
	lapse := time.AfterFunc(lease, func() { c.lapsed.Store(true) })
	defer lapse.Stop()
	for ticks := time.Tick(heartbeat); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		sent := time.Now()
		if _, err := pingCall.Call(ctx, c.rpc, none{}); err != nil {
			return // the next real call reports it
		}
		lapse.Reset(lease - time.Since(sent))
	}
}

// Lapsed reports whether the agent was ever out of touch for long enough to have stopped by itself.
func (c *Client) Lapsed() bool { return c.lapsed.Load() }

// Synchronize measures the offset of the agent's clock. That clock is
// monotonic, so it neither matters how a host's time is set nor if it is changed.
func (c *Client) Synchronize(ctx context.Context) error {
	for i := range clockSamples {
		sent := time.Now()
		clock, err := pingCall.Call(ctx, c.rpc, none{})
		if err != nil {
			return err
		}
		if took := time.Since(sent); i == 0 || took < c.RoundTrip {
			c.RoundTrip, c.epoch = took, sent.Add(took/2-clock)
		}
	}
	return nil
}

// Close makes the agent stop all that it started.
func (c *Client) Close() error {
	c.stop()
	err := c.link.Close()
	c.beating.Wait()
	return err
}

// Answered reports whether a call's error is the reply of an agent that still works.
func Answered(err error) bool {
	_, answered := errors.AsType[rpc.ServerError](err)
	return answered
}
