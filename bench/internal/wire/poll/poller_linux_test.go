package poll

import (
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestWait(t *testing.T) {
	for _, way := range []string{"epoll_pwait2", "timerfd"} {
		t.Run(way, func(t *testing.T) {
			p, err := Open(4)
			if err == nil && way == "timerfd" && p.timer < 0 {
				err = p.useTimer()
			}
			pair, pairErr := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK, 0)
			if err != nil || pairErr != nil {
				t.Fatal(err, pairErr)
			}
			defer p.Close()
			defer Close(pair[0])
			defer Close(pair[1])

			// Each of these would hang if the timeout were lost, and a signal may end one early.
			for deadline := time.Now().Add(5 * time.Millisecond); time.Now().Before(deadline); {
				if events, err := p.Wait(200 * time.Microsecond); len(events) > 0 || err != nil {
					t.Fatalf("with nothing to watch: %v, %v", events, err)
				}
			}
			if _, err := Send(pair[1], []byte("a"), []byte("b")); err != nil {
				t.Fatal(err)
			}
			for _, arm := range []func(fd, id int, generation int32) error{p.Add, p.Again} {
				if err := arm(pair[0], 3, 9); err != nil {
					t.Fatal(err)
				}
				if events, err := p.Wait(time.Minute); err != nil || len(events) != 1 || events[0].ID() != 3 || events[0].Generation() != 9 || !events[0].Readable() || events[0].Ended() {
					t.Fatalf("got %v, %v", events, err)
				}
				if events, _ := p.Wait(0); len(events) > 0 {
					t.Fatalf("reported twice: %v", events)
				}
			}
		})
	}
}
