// Package audit makes each request's body, and decides whether a reply is what was expected and
// shows that the work was done. It imports protocol, proof and result.
package audit

import (
	"bytes"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

const (
	// Replies up to compareAll bytes all have their content compared. Of
	// longer ones, a secret sample of one in compareOneIn does.
	compareAll   = 16 << 10
	compareOneIn = 32
)

// Rules are what a reply must be to count. Package load documents Expect and Reply.
type Rules struct {
	Expect Expect
	Reply  Reply
	// Audit turns on the fairness checks.
	Audit *Fairness
	// Mirror says that a reply's body must be the request's own, whatever length Audit gives.
	Mirror bool
}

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

// Fairness makes the engine look for replies that claim work that was not done.
// It notes compression that was not asked for, and now and then holds back the
// last byte of a request body to see that no success comes before it.
type Fairness struct {
	// Length is that of every reply's body, or -1 if it is not known.
	Length int64
	// Key, if set, is shared with bench's embedded origins. Each request then
	// carries a nonce, and each reply must carry their proof and content.
	Key []byte
}

// Auditor is what the requests of a load share. Each worker has its own copy.
type Auditor struct {
	Rules
	// Proves says that requests carry a nonce, and Plain that replies must not be compressed.
	Proves, Plain bool

	body   body
	prover proof.Prover
	// length is that of every reply's body, or -1.
	length  int64
	scratch []byte
}

// New returns the auditor of a request.
func New(rules Rules, r protocol.Request) (Auditor, error) {
	a := Auditor{Rules: rules, body: newBody(r), length: -1}
	if rules.Audit != nil {
		_, asked := r.Header("Accept-Encoding")
		_, askedInCall := r.Header("Grpc-Accept-Encoding")
		a.length, a.Plain, a.Proves = rules.Audit.Length, !asked && !askedInCall, rules.Audit.Key != nil
	}
	if rules.Mirror {
		a.length = r.BodyLength()
	}
	if a.Proves {
		prover, err := proof.New(rules.Audit.Key, max(a.length, 0))
		if err != nil {
			return a, err
		}
		a.prover = *prover
		a.body.prepareDigests()
	}
	return a, nil
}

// Check follows one request and its reply. Begin reuses it for the next, without allocating.
type Check struct {
	// BytesOut and BytesIn count the two bodies so far.
	BytesOut, BytesIn int64

	auditor *Auditor
	serial  uint64
	length  int64 // of the reply's body, or -1
	secret  proof.Secret
	differs bool // the reply's content is not the origin's
	found   bool // the reply holds Reply.Contains
	crc     uint32
	// kept is nil unless an echo or a text is looked for, so that other loads touch less memory.
	kept *kept
}

type kept struct {
	echo   hash.Hash
	start  []byte // the start of the reply's body, in which to look for the echo
	latest []byte // the body's latest bytes, in which Reply.Contains may begin
}

// Begin starts on a request. Its serial number decides a generated body.
func (c *Check) Begin(a *Auditor, serial, nonce uint64) {
	*c = Check{auditor: a, serial: serial, length: a.length, kept: c.kept}
	if a.Proves {
		c.secret = a.prover.Secret(nonce)
	}
	if c.kept == nil && (a.Expect.Echo != "" || c.seeksText()) {
		c.kept = &kept{echo: newEcho(a.Expect)}
	}
	if c.kept != nil {
		c.kept.start, c.kept.latest = c.kept.start[:0], c.kept.latest[:0]
	}
	if c.echoes() {
		c.kept.echo.Reset()
	}
}

// ExpectLength gives this reply its own length, which is no more than the Fairness's, or -1 if it is not known.
func (c *Check) ExpectLength(length int64) { c.length = length }

func (c *Check) echoes() bool { return c.kept != nil && c.kept.echo != nil }

// Unsent returns the next bytes of the request's body.
func (c *Check) Unsent() []byte { return c.auditor.body.from(c.BytesOut, c.serial) }

// Sent notes that n bytes of Unsent were written.
func (c *Check) Sent(n int) {
	if c.echoes() {
		_, _ = c.kept.echo.Write(c.Unsent()[:n]) // never fails
	}
	c.BytesOut += int64(n)
}

func (c *Check) comparesContent() bool {
	a := c.auditor
	return a.Mirror || a.Proves && c.length >= 0 && (c.length <= compareAll || c.secret.OneIn(compareOneIn))
}

// expected returns what the reply's body must go on with.
func (c *Check) expected() []byte {
	a := c.auditor
	if a.Mirror {
		return a.body.from(min(c.BytesIn, c.length), c.serial) // a message is no longer than a block
	}
	return a.prover.Content(c.secret, c.length)[min(c.BytesIn, c.length):]
}

// WantsBody reports whether the rest of the reply's body must be seen.
func (c *Check) WantsBody() bool {
	return c.echoes() || c.comparesContent() || c.auditor.Reply.CRC32 != nil || c.seeksText()
}

// Body takes the next piece of the reply's body.
func (c *Check) Body(piece []byte) {
	if c.comparesContent() {
		c.differs = c.differs || !bytes.HasPrefix(c.expected(), piece)
	}
	if c.echoes() {
		c.kept.start = append(c.kept.start, piece[:min(len(piece), maxEchoReply-len(c.kept.start))]...)
	}
	c.readForReply(piece)
	c.BytesIn += int64(len(piece))
}

// Breach returns what is wrong with a complete success, if anything, and how to say so.
func (c *Check) Breach(head protocol.Head) (result.Breach, string) {
	a, length := c.auditor, c.BytesIn
	if head.Encoded && c.length >= 0 {
		// The origin's bytes cannot be seen, but its proof still can.
		length, c.differs = c.length, false
	}
	switch {
	case a.Proves && !head.HasProof:
		return result.NoProof, "without an origin's proof"
	case a.Mirror && !a.Proves && (length != c.length || c.differs):
		return result.WrongEcho, "which are not the message that was sent"
	case c.length >= 0 && length != c.length:
		return result.WrongLength, "which is not the origin's length"
	case a.Proves && head.Proof != a.prover.Proof(c.secret, a.body.digest(c.serial), length):
		return result.WrongProof, "with a proof for another request or request body"
	case c.differs:
		return result.WrongContent, "which are not the origin's"
	case c.echoes() && !holdsEcho(c.kept.start, c.kept.echo, &a.scratch):
		return result.WrongEcho, "without the echo of the request body"
	case a.Reply.Length != nil && c.BytesIn != *a.Reply.Length:
		return result.WrongLength, "which is not the expected length"
	case a.Reply.CRC32 != nil && c.crc != *a.Reply.CRC32:
		return result.WrongContent, "which are not the expected ones"
	case c.seeksText():
		return result.WrongContent, "without the expected text"
	}
	return "", ""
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
	c.kept.latest = append(c.kept.latest, piece[:min(len(piece), overlap)]...)
	c.found = bytes.Contains(c.kept.latest, r.Contains) || bytes.Contains(piece, r.Contains)
	last := c.kept.latest
	if len(piece) > overlap {
		last = piece
	}
	c.kept.latest = append(c.kept.latest[:0], last[max(len(last)-overlap, 0):]...)
}
