package poll

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// outcome turns a system call's returns into Go's. An Errno becomes an error without allocating.
// The calls go through package syscall, since those of unix add two jumps to each.
func outcome(n, _ uintptr, errno unix.Errno) (int, error) {
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

// WouldBlock reports whether a call failed only because the socket was not ready.
func WouldBlock(err error) bool {
	return err == unix.EAGAIN //nolint:errorlint // never wrapped, and on the hot path
}

// Recv reads from a socket; 0 bytes and no error is the end. It uses recvfrom,
// which skips the file layer that read goes through.
func Recv(fd int, buf []byte) (int, error) {
	return outcome(syscall.RawSyscall6(unix.SYS_RECVFROM, uintptr(fd), uintptr(unsafe.Pointer(&buf[0])), uintptr(len(buf)), 0, 0, 0))
}

// Discard is Recv without the copy: the kernel drops up to n bytes.
func Discard(fd, n int) (int, error) {
	return outcome(syscall.RawSyscall6(unix.SYS_RECVFROM, uintptr(fd), 0, uintptr(n), unix.MSG_TRUNC, 0, 0))
}

// Send writes as much of first and then second as fits. Not both may be empty.
func Send(fd int, first, second []byte) (int, error) {
	if len(first) == 0 {
		first, second = second, nil
	}
	if len(second) == 0 {
		return outcome(syscall.RawSyscall6(unix.SYS_SENDTO, uintptr(fd), uintptr(unsafe.Pointer(&first[0])), uintptr(len(first)), unix.MSG_NOSIGNAL, 0, 0))
	}
	parts := [2]unix.Iovec{{Base: &first[0]}, {Base: &second[0]}}
	parts[0].SetLen(len(first))
	parts[1].SetLen(len(second))
	message := unix.Msghdr{Iov: &parts[0], Iovlen: 2}
	return outcome(syscall.RawSyscall(unix.SYS_SENDMSG, uintptr(fd), uintptr(unsafe.Pointer(&message)), unix.MSG_NOSIGNAL))
}

// Unacknowledged reports whether the peer has yet to confirm some of what was sent.
func Unacknowledged(fd int) bool {
	n, err := unix.IoctlGetUint32(fd, unix.SIOCOUTQ)
	return err == nil && n > 0
}

// Close closes a socket, which also ends the watch on it.
func Close(fd int) {
	_ = unix.Close(fd) // the descriptor is gone whatever the error
}

// Dial starts to connect, from source if that is valid. The socket turns writable when DialError has the outcome.
// A source with a port takes that over from an earlier connection to the peer, even while it is in TIME_WAIT.
func Dial(peer, source netip.AddrPort) (int, error) {
	fd, err := open(peer.Addr())
	if err != nil {
		return 0, err
	}
	// Closing with a reset leaves no TIME_WAIT, which would use up ports and leak into the next turn.
	err = unix.SetsockoptLinger(fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1})
	if err == nil && source.IsValid() {
		// Without a port of its own, one is chosen by connect, and need only be unique for this peer.
		level, option := unix.IPPROTO_IP, unix.IP_BIND_ADDRESS_NO_PORT
		if source.Port() != 0 {
			level, option = unix.SOL_SOCKET, unix.SO_REUSEADDR
		}
		if err = unix.SetsockoptInt(fd, level, option, 1); err == nil {
			err = unix.Bind(fd, sockaddr(source))
		}
	}
	if err == nil {
		err = unix.Connect(fd, sockaddr(peer))
	}
	return dialed(fd, err)
}

// DialUnix is Dial for the path of a Unix socket.
func DialUnix(path string) (int, error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	if err = unix.Connect(fd, &unix.SockaddrUnix{Name: path}); WouldBlock(err) {
		err = errors.New("the queue of the Unix socket is full")
	}
	return dialed(fd, err)
}

func dialed(fd int, err error) (int, error) {
	if err != nil && err != unix.EINPROGRESS { //nolint:errorlint // never wrapped
		Close(fd)
		return 0, err
	}
	return fd, nil
}

// Shutdown sends the end of the stream, and returns the socket's own address, which a Dial may take over once it is closed.
func Shutdown(fd int) (local netip.AddrPort) {
	// These fail only for a connection that has ended already.
	_ = unix.SetsockoptLinger(fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{})
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	local, _ = localAddress(fd)
	_ = unix.Shutdown(fd, unix.SHUT_WR)
	return local
}

// localAddress is the zero AddrPort for a Unix socket.
func localAddress(fd int) (netip.AddrPort, error) {
	name, err := unix.Getsockname(fd)
	switch name := name.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(name.Addr), uint16(name.Port)), nil
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(name.Addr), uint16(name.Port)), nil
	}
	return netip.AddrPort{}, err
}

// DialError returns why a connection could not be made, or nil.
func DialError(fd int) error {
	errno, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ERROR)
	if err == nil && errno != 0 {
		return unix.Errno(errno)
	}
	return err
}

// Listen returns a socket that listens on address, which may leave the port to the kernel.
func Listen(address netip.AddrPort) (fd int, bound netip.AddrPort, err error) {
	if fd, err = Reserve(address); err != nil {
		return 0, bound, err
	}
	if err = BeginListening(fd); err == nil {
		bound, err = localAddress(fd)
	}
	if err == nil {
		return fd, netip.AddrPortFrom(address.Addr(), bound.Port()), nil
	}
	Close(fd)
	return 0, bound, fmt.Errorf("listen on %s: %w", address, err)
}

// Reserve returns a socket that holds an address, and refuses connections until BeginListening.
// The address may be that of a listener which has just been closed.
func Reserve(address netip.AddrPort) (fd int, err error) {
	if fd, err = open(address.Addr()); err != nil {
		return 0, fmt.Errorf("listen on %s: %w", address, err)
	}
	// Its connections inherit the option, so that they do not keep the port from a successor.
	if err = errors.Join(unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1), unix.Bind(fd, sockaddr(address))); err != nil {
		Close(fd)
		return 0, fmt.Errorf("listen on %s: %w", address, err)
	}
	return fd, nil
}

// BeginListening makes a reserved socket take connections.
func BeginListening(fd int) error {
	return unix.Listen(fd, 1<<16-1) // the kernel cuts this to somaxconn
}

// Accept returns the next connection of a listening socket.
func Accept(fd int) (int, error) {
	return outcome(syscall.RawSyscall6(unix.SYS_ACCEPT4, uintptr(fd), 0, 0, unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0, 0))
}

func open(address netip.Addr) (int, error) {
	family := unix.AF_INET6
	if address.Is4() {
		family = unix.AF_INET
	}
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	// Accepted sockets inherit this from their listener.
	if err := unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1); err != nil {
		Close(fd)
		return 0, err
	}
	return fd, nil
}

func sockaddr(address netip.AddrPort) unix.Sockaddr {
	ip, port := address.Addr(), int(address.Port())
	if ip.Is4() {
		return &unix.SockaddrInet4{Addr: ip.As4(), Port: port}
	}
	name := &unix.SockaddrInet6{Addr: ip.As16(), Port: port}
	if ip.Zone() != "" {
		if link, err := net.InterfaceByName(ip.Zone()); err == nil {
			name.ZoneId = uint32(link.Index)
		}
	}
	return name
}
