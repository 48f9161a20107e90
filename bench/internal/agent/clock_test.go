package agent

import (
	"context"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/rpc"
)

// distant is an agent whose clock is far from the controller's, behind a link that is slow on the way out now and then.
type distant struct {
	epoch time.Time
	pings atomic.Int32
	begun time.Time
}

const oneWay = 20 * time.Millisecond

func (d *distant) handlers() rpc.Server {
	s := rpc.Server{}
	helloCall.Handle(s, func(context.Context, none) (Greeting, error) {
		return Greeting{Protocol: protocolVersion, Build: thisBuild()}, nil
	})
	pingCall.Handle(s, func(context.Context, none) (time.Duration, error) {
		if d.pings.Add(1) != 5 {
			time.Sleep(3 * oneWay)
		}
		time.Sleep(oneWay)
		defer time.Sleep(oneWay)
		return time.Since(d.epoch), nil
	})
	beginCall.Handle(s, func(_ context.Context, clock time.Duration) (none, error) {
		d.begun = d.epoch.Add(clock)
		return none{}, nil
	})
	pollCall.Handle(s, func(context.Context, none) (Status, error) { return Status{Clock: time.Since(d.epoch)}, nil })
	return s
}

func TestClockOffsetIsMeasuredAndCorrected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		remote := &distant{epoch: time.Now().Add(-37 * time.Hour)}
		go func() { _ = remote.handlers().Serve(t.Context(), far, far, lease) }()
		c, err := Connect(t.Context(), near)
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		start := time.Now().Add(time.Second)
		if err := c.Begin(t.Context(), start); err != nil || !remote.begun.Equal(start) || c.RoundTrip != 2*oneWay {
			t.Errorf("it begins %v off, with a round trip of %v: %v", remote.begun.Sub(start), c.RoundTrip, err)
		}
		if status, err := c.Poll(t.Context()); err != nil || !status.Sample.Time.Equal(time.Now()) {
			t.Errorf("the sample is stamped %v ago: %v", time.Since(status.Sample.Time), err)
		}
	})
}
