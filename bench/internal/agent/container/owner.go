//go:build linux

package container

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/prometheus/procfs"
)

// An owner is the process that started a stack. An engine can serve several
// machines and PID namespaces, and outlasts boots, so a PID alone names nobody.
type owner struct {
	host, boot string
	namespace  uint32
	pid        int
	// started is in ticks since boot, and tells a reused PID apart.
	started uint64
}

const ownerFormat = "%s %s %d %d %d"

func (o owner) String() string {
	return strings.ReplaceAll(fmt.Sprintf(ownerFormat, o.host, o.boot, o.namespace, o.pid, o.started), " ", "/")
}

func parseOwner(label string) (owner, error) {
	var o owner
	_, err := fmt.Sscanf(strings.ReplaceAll(label, "/", " "), ownerFormat, &o.host, &o.boot, &o.namespace, &o.pid, &o.started)
	return o, err
}

var self = sync.OnceValues(func() (owner, error) {
	proc, err := procfs.Self()
	if err != nil {
		return owner{}, fmt.Errorf("identify this process: %w", err)
	}
	host, hostErr := os.Hostname()
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	stat, statErr := proc.Stat()
	namespaces, err := proc.Namespaces()
	if err := errors.Join(hostErr, bootErr, statErr, err); err != nil {
		return owner{}, fmt.Errorf("identify this process: %w", err)
	}
	return owner{host, strings.TrimSpace(string(boot)), namespaces["pid"].Inode, proc.PID, stat.Starttime}, nil
})

// outlived reports whether o can tell for certain that the other is dead.
func (o owner) outlived(other owner) bool {
	switch {
	case other.host != o.host || other.pid <= 0:
		return false
	case other.boot != o.boot:
		return true
	case other.namespace != o.namespace:
		return false
	}
	proc, err := procfs.NewProc(other.pid)
	if err != nil {
		// /proc may hide the processes of other users.
		return errors.Is(syscall.Kill(other.pid, 0), syscall.ESRCH)
	}
	stat, err := proc.Stat()
	return err == nil && (stat.Starttime != other.started || stat.State == "Z")
}
