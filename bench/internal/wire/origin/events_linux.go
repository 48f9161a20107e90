package origin

import (
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/poll"
)

// Stop makes an origin drop its connections and refuse new ones, until resume is called. Only one on TCP can stop.
func (p *Pool) Stop(index int) (resume func()) {
	o := p.origins[index]
	change := func(by int32) {
		o.stops.Add(by)
		if bell := o.bell.Load(); bell != nil {
			bell.Ring()
		}
	}
	change(1)
	return func() { change(-1) }
}

// Slow makes an origin answer later, until restore is called.
func (p *Pool) Slow(index int, by time.Duration) (restore func()) {
	o := p.origins[index]
	o.slowness.Add(int64(by))
	return func() { o.slowness.Add(-int64(by)) }
}

// stopAndResume makes the loop's origins what they have been told to be.
func (l *loop) stopAndResume() error {
	for i, o := range l.origins {
		var err error
		switch stopped := o.stops.Load() > 0; {
		case stopped == o.stopped:
		case stopped:
			err = l.stop(o)
		default:
			err = l.resume(i)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stop keeps the port, which any outgoing connection of the machine could otherwise take.
func (l *loop) stop(o *origin) error {
	poll.Close(o.fd)
	o.fd, o.stopped = -1, true
	reserved, err := poll.Reserve(o.address)
	if err != nil {
		return err
	}
	o.fd = reserved
	for _, c := range l.conns {
		if c != nil && c.origin == o {
			l.drop(c)
		}
	}
	return nil
}

func (l *loop) resume(index int) error {
	o := l.origins[index]
	o.stopped = false
	if err := poll.BeginListening(o.fd); err != nil {
		return err
	}
	return l.poller.Add(o.fd, index, listening)
}
