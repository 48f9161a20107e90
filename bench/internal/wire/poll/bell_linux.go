package poll

import (
	"encoding/binary"
	"fmt"

	"golang.org/x/sys/unix"
)

// Bell lets any goroutine end a poller's wait.
type Bell struct{ fd int }

// NewBell returns a bell whose events have the ID 0 and the given generation.
func (p *Poller) NewBell(generation int32) (*Bell, error) {
	fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		return nil, fmt.Errorf("create eventfd: %w", err)
	}
	if err := p.Add(fd, 0, generation); err != nil {
		Close(fd)
		return nil, err
	}
	return &Bell{fd}, nil
}

// Ring causes one event. Each write is an edge, so the counter is never read.
func (b *Bell) Ring() {
	var one [8]byte
	binary.NativeEndian.PutUint64(one[:], 1)
	_, _ = unix.Write(b.fd, one[:]) // fails only after 2⁶⁴ rings
}

// Close frees a bell that nothing rings any more.
func (b *Bell) Close() { Close(b.fd) }
