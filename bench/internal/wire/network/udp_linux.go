package network

import (
	"net"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Dropped returns how many datagrams the kernel has dropped for want of room in a socket.
func Dropped(socket *net.UDPConn) int64 {
	var counters [unix.SK_MEMINFO_VARS]uint32
	if raw, err := socket.SyscallConn(); err == nil {
		size := uint32(unsafe.Sizeof(counters))
		// A socket that cannot be asked has no count.
		_ = raw.Control(func(fd uintptr) {
			_, _, _ = unix.Syscall6(unix.SYS_GETSOCKOPT, fd, unix.SOL_SOCKET, unix.SO_MEMINFO, uintptr(unsafe.Pointer(&counters)), uintptr(unsafe.Pointer(&size)), 0)
		})
	}
	return int64(counters[unix.SK_MEMINFO_DROPS])
}
