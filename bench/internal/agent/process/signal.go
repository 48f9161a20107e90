//go:build linux

package process

import (
	"errors"
	"syscall"
)

// Signal sends a signal to the started process alone.
func (p *Process) Signal(signal syscall.Signal) error {
	if p.Exit() != "" {
		return errors.New("the process has ended") // its PID may be another's by now
	}
	return syscall.Kill(p.pid, signal)
}
