//go:build !linux

package network

import (
	"net"
	"time"
)

const nativeEngine = portableEngine

var newNativeNetwork = newPortableNetwork

// Dropped has no count to read here.
func Dropped(*net.UDPConn) int64 { return 0 }

// Alarm is a timer for a goroutine that paces a load.
type Alarm struct{ timer *time.Timer }

// NewAlarm returns an alarm that is not set.
func NewAlarm() (*Alarm, error) { return &Alarm{time.NewTimer(0)}, nil }

// After returns a channel that gets a value after the wait.
func (a *Alarm) After(wait time.Duration) <-chan time.Time {
	a.timer.Reset(wait)
	return a.timer.C
}

// Close frees the alarm.
func (a *Alarm) Close() { a.timer.Stop() }
