package network

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Alarm is a timer for a goroutine that paces a load. Go's own rounds a wait up to a millisecond
// when nothing else happens, so a timerfd among the files that Go watches ends the short ones.
type Alarm struct {
	timer *time.Timer
	fd    int
	file  *os.File
}

// NewAlarm returns an alarm that is not set.
func NewAlarm() (*Alarm, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK)
	if err != nil {
		return nil, fmt.Errorf("create timer: %w", err)
	}
	// Nothing reads the file: it only has to wake the scheduler, which then finds the timer due.
	return &Alarm{timer: time.NewTimer(0), fd: fd, file: os.NewFile(uintptr(fd), "timerfd")}, nil
}

// After returns a channel that gets a value after the wait, or shortly before the end of a long one.
func (a *Alarm) After(wait time.Duration) <-chan time.Time {
	const coarse = 2 * time.Millisecond
	if wait > 2*coarse {
		a.timer.Reset(wait - coarse)
	} else {
		a.timer.Reset(wait)
		_ = unix.TimerfdSettime(a.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(wait))}, nil) // without it the wait is coarser, and the lag shows that
	}
	return a.timer.C
}

// Close frees the alarm.
func (a *Alarm) Close() {
	a.timer.Stop()
	_ = a.file.Close() // nothing was written
}
