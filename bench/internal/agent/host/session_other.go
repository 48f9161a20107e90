//go:build !unix

package host

import "syscall"

// OwnSession changes nothing where there are no sessions.
func OwnSession() *syscall.SysProcAttr { return nil }
