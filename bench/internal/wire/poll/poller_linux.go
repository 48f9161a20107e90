// Package poll is the event loop under the engine and the embedded origins:
// edge-triggered epoll with nanosecond timeouts, and socket calls that go
// around Go's scheduler. It is for Linux, and imports nothing of bench.
package poll

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const watched = unix.EPOLLIN | unix.EPOLLOUT | unix.EPOLLRDHUP | unix.EPOLLET

// timerID marks the timer's events, which callers never see.
const timerID = -1

// loops counts the open pollers, each of which keeps one of Go's processors.
var loops atomic.Int32

// Event is the readiness of one socket.
type Event unix.EpollEvent

// ID returns the number that the socket was added with.
func (e Event) ID() int { return int(e.Fd) }

// Generation tells a socket from an earlier one with the same ID.
func (e Event) Generation() int32 { return e.Pad }

// Readable reports that a read will not block: it gives data, the end or an error.
func (e Event) Readable() bool { return e.Events&unix.EPOLLIN != 0 || e.Ended() }

// Writable reports that there is room to write.
func (e Event) Writable() bool { return e.Events&unix.EPOLLOUT != 0 }

// Ended reports that the peer closed or reset the connection.
func (e Event) Ended() bool { return e.Events&(unix.EPOLLRDHUP|unix.EPOLLHUP|unix.EPOLLERR) != 0 }

// Poller waits for sockets. Only the goroutine that opened it may use it.
type Poller struct {
	fd     int
	timer  int // a timerfd where epoll_pwait2 is missing or denied, else -1
	procs  int32
	active bool // the last wait found something
	limit  unix.Timespec
	events []Event
}

// Open locks the calling goroutine to its thread for good, and returns a
// poller that reports up to batch sockets at a time.
func Open(batch int) (*Poller, error) {
	// The thread is never unlocked, so that its timer slack ends with it.
	runtime.LockOSThread()
	// The default slack makes every wake-up 50 us late. Without it pacing is coarser, and the lag shows that.
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, 1, 0, 0, 0)
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("create epoll: %w", err)
	}
	loops.Add(1)
	p := &Poller{fd: fd, timer: -1, procs: int32(runtime.GOMAXPROCS(0)), events: make([]Event, batch+1)}
	if _, err := p.Wait(0); err != nil {
		if err := p.useTimer(); err != nil {
			p.Close()
			return nil, err
		}
	}
	return p, nil
}

func (p *Poller) useTimer() (err error) {
	if p.timer, err = unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK); err != nil {
		return fmt.Errorf("create timer: %w", err)
	}
	return p.Add(p.timer, timerID, 0)
}

// Add watches a socket until it is closed. Each change is reported once.
func (p *Poller) Add(fd, id int, generation int32) error {
	return p.control(unix.EPOLL_CTL_ADD, fd, id, generation)
}

// Again has a socket reported once more if it is still ready, for a caller
// that stopped short so as to give the others their turn.
func (p *Poller) Again(fd, id int, generation int32) error {
	return p.control(unix.EPOLL_CTL_MOD, fd, id, generation)
}

func (p *Poller) control(op, fd, id int, generation int32) error {
	if err := unix.EpollCtl(p.fd, op, fd, &unix.EpollEvent{Events: watched, Fd: int32(id), Pad: generation}); err != nil {
		return fmt.Errorf("watch socket: %w", err)
	}
	return nil
}

// Wait returns the sockets that are ready, waiting for one at most timeout. It
// may return early with none. The events are valid until the next call.
func (p *Poller) Wait(timeout time.Duration) ([]Event, error) {
	p.limit = unix.NsecToTimespec(int64(max(timeout, 0)))
	wait := p.waitPrecisely
	if p.timer >= 0 {
		wait = p.waitForTimer
	}
	n, err := wait(timeout)
	p.active = err == nil && n > 0
	if p.active {
		return p.events[:n], nil
	}
	if err != nil && !errors.Is(err, unix.EINTR) {
		return nil, fmt.Errorf("wait for sockets: %w", err)
	}
	return nil, nil
}

func (p *Poller) waitPrecisely(timeout time.Duration) (int, error) {
	// Telling the scheduler of each wait keeps its monitor thread waking
	// thousands of times a second. A busy loop therefore keeps its processor,
	// as long as that leaves one for the other goroutines.
	if timeout <= 0 || (p.active || timeout < time.Millisecond) && loops.Load() < p.procs {
		return outcome(syscall.RawSyscall6(unix.SYS_EPOLL_PWAIT2, uintptr(p.fd),
			uintptr(unsafe.Pointer(&p.events[0])), uintptr(len(p.events)), uintptr(unsafe.Pointer(&p.limit)), 0, 0))
	}
	return outcome(syscall.Syscall6(unix.SYS_EPOLL_PWAIT2, uintptr(p.fd),
		uintptr(unsafe.Pointer(&p.events[0])), uintptr(len(p.events)), uintptr(unsafe.Pointer(&p.limit)), 0, 0))
}

func (p *Poller) waitForTimer(timeout time.Duration) (int, error) {
	millis := 0
	if timeout > 0 {
		millis = -1
		if err := unix.TimerfdSettime(p.timer, 0, &unix.ItimerSpec{Value: p.limit}, nil); err != nil {
			return 0, err
		}
	}
	n, err := outcome(syscall.Syscall6(unix.SYS_EPOLL_PWAIT, uintptr(p.fd),
		uintptr(unsafe.Pointer(&p.events[0])), uintptr(len(p.events)), uintptr(millis), 0, 0))
	return len(slices.DeleteFunc(p.events[:n], func(e Event) bool { return e.ID() == timerID })), err
}

// Close frees the poller, but not its sockets.
func (p *Poller) Close() {
	loops.Add(-1)
	Close(p.fd)
	if p.timer >= 0 {
		Close(p.timer)
	}
}
