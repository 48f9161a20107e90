package agent

import (
	"net"
	"net/rpc"
	"net/rpc/jsonrpc"
	"testing"
	"testing/synctest"
	"time"
)

// distant is an agent whose clock is far from the controller's, behind a link that is slow on the way out now and then.
type distant struct {
	epoch time.Time
	pings int
	begun time.Time
}

const oneWay = 20 * time.Millisecond

func (*distant) Hello(_ None, reply *Greeting) error {
	reply.Protocol, reply.Build = Protocol, thisBuild()
	return nil
}

func (d *distant) Ping(_ None, clock *time.Duration) error {
	if d.pings++; d.pings != 5 {
		time.Sleep(3 * oneWay)
	}
	time.Sleep(oneWay)
	*clock = time.Since(d.epoch)
	time.Sleep(oneWay)
	return nil
}

func (d *distant) Begin(clock time.Duration, _ *None) error {
	d.begun = d.epoch.Add(clock)
	return nil
}

func (d *distant) Poll(_ None, news *Status) error {
	news.Clock = time.Since(d.epoch)
	return nil
}

func TestClockOffsetIsMeasuredAndCorrected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		remote, server := &distant{epoch: time.Now().Add(-37 * time.Hour)}, rpc.NewServer()
		if err := server.RegisterName("Agent", remote); err != nil {
			t.Fatal(err)
		}
		go server.ServeCodec(jsonrpc.NewServerCodec(far))
		c, err := Connect(t.Context(), near)
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		start := time.Now().Add(time.Second)
		if err := c.Begin(t.Context(), start); err != nil || !remote.begun.Equal(start) || c.RoundTrip != 2*oneWay {
			t.Errorf("it begins %v off, with a round trip of %v: %v", remote.begun.Sub(start), c.RoundTrip, err)
		}
		if news, err := c.Poll(t.Context()); err != nil || !news.Sample.Time.Equal(time.Now()) {
			t.Errorf("the sample is stamped %v ago: %v", time.Since(news.Sample.Time), err)
		}
	})
}
