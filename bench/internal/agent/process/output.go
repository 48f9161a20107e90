//go:build linux

package process

import (
	"errors"
	"os"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

const outputLimit = 16 << 10

// output keeps the end of what comes through a pipe.
type output struct {
	pipe *os.File
	conn syscall.RawConn

	// mu covers each read as well as its result, which keeps the bytes in order.
	mu   sync.Mutex
	tail []byte
	buf  [outputLimit]byte
}

// newOutput returns an output that is already reading, and its pipe's other end.
func newOutput() (*output, *os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	conn, err := r.SyscallConn()
	if err != nil {
		return nil, nil, errors.Join(err, r.Close(), w.Close())
	}
	o := &output{pipe: r, conn: conn}
	go o.follow()
	return o, w, nil
}

// follow reads until the pipe ends or is closed.
func (o *output) follow() {
	for more := true; more; {
		more = false
		_ = o.conn.Read(func(fd uintptr) bool {
			n, err := o.read(fd)
			more = n > 0
			return !errors.Is(err, syscall.EAGAIN)
		})
	}
}

func (o *output) read(fd uintptr) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	n, err := syscall.Read(int(fd), o.buf[:])
	if n > 0 {
		excess := max(len(o.tail)+n-outputLimit, 0)
		o.tail = append(append(o.tail[:0], o.tail[excess:]...), o.buf[:n]...)
	}
	return n, err
}

// flush takes in what the pipe holds now. It does not wait for the pipe's end,
// which any descendant can put off.
func (o *output) flush() {
	_ = o.conn.Control(func(fd uintptr) {
		pending, _ := unix.IoctlGetUint32(int(fd), unix.TIOCINQ)
		for left := int(pending); left > 0; {
			n, _ := o.read(fd)
			if n <= 0 {
				return
			}
			left -= n
		}
	})
}

func (o *output) close() {
	o.flush()
	o.pipe.Close()
}

// String drops bytes that are not UTF-8, such as those of a character that the limit cut.
func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.ToValidUTF8(string(o.tail), "")
}
