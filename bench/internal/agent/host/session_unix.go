//go:build unix

package host

import "syscall"

// OwnSession starts a child out of reach of the terminal's signals. It can still read the terminal.
func OwnSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
