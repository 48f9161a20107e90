//go:build unix

package network

import (
	"fmt"
	"syscall"
)

// spareDescriptors is kept for everything but the connections and their pollers.
const spareDescriptors = 32

// CheckDescriptors refuses more connections than this process may open. Go has
// already raised the soft limit to the hard one.
func CheckDescriptors(connections, threads int) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return fmt.Errorf("read the limit on open files: %w", err)
	}
	if need := connections + 3*threads + spareDescriptors; float64(need) > float64(limit.Cur) {
		return fmt.Errorf("%d connections need %d file descriptors, and the limit on open files is %d: raise it with ulimit -n", connections, need, limit.Cur)
	}
	return nil
}
