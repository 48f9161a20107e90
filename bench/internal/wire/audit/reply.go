package audit

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
)

// MaxStatus is the highest status code.
const MaxStatus = 999

// Expect is the status of a success, and its echo of the request's body.
type Expect struct {
	Status    int
	Echo      string
	TailBytes int
}

// Reply is what the body of a success must be.
type Reply struct {
	Contains []byte
	Length   *int64
	CRC32    *uint32
}

// Validate returns why the rules make no sense, or nil.
func (r Rules) Validate() error {
	switch e := r.Expect; {
	case e.Status != 0 && (e.Status < 100 || e.Status > MaxStatus):
		return fmt.Errorf("%d is not a status code", e.Status)
	case e.Echo != "" && newEcho(e) == nil:
		return fmt.Errorf("the echo is crc32, sha256 or tail, not %q", e.Echo)
	case e.Echo == "tail" && (e.TailBytes < 1 || e.TailBytes > maxEchoReply):
		return fmt.Errorf("the tail must be from 1 to %d bytes", maxEchoReply)
	case r.Reply.Length != nil && *r.Reply.Length < 0:
		return errors.New("the reply's length must not be negative")
	}
	return nil
}

func (c *Check) seeksText() bool { return len(c.auditor.Reply.Contains) > 0 && !c.found }

// readForReply notes what Reply asks about a piece of the body.
func (c *Check) readForReply(piece []byte) {
	r := &c.auditor.Reply
	if r.CRC32 != nil {
		c.crc = crc32.Update(c.crc, crc32.IEEETable, piece)
	}
	if !c.seeksText() {
		return
	}
	// The text may begin in the last bytes before this piece.
	overlap := len(r.Contains) - 1
	c.latest = append(c.latest, piece[:min(len(piece), overlap)]...)
	c.found = bytes.Contains(c.latest, r.Contains) || bytes.Contains(piece, r.Contains)
	last := c.latest
	if len(piece) > overlap {
		last = piece
	}
	c.latest = append(c.latest[:0], last[max(len(last)-overlap, 0):]...)
}
