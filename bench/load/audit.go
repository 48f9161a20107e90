package load

import (
	"bytes"
	"fmt"
	"math/rand/v2"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

const (
	// Replies up to compareAll bytes all have their content compared. Of
	// longer ones, a secret sample of one in compareOneIn does.
	compareAll   = 16 << 10
	compareOneIn = 32
)

// auditor checks replies against what the origin must have sent. Each worker has its own copy.
type auditor struct {
	proves bool
	prover proof.Prover
	// pool gives the digests of a generated body, and fixed is that of any other.
	pool  *proof.Pool
	fixed proof.Digest
	// length is that of every reply's body, or -1.
	length int64
	// plain says that no compression was asked for.
	plain   bool
	scratch []byte
}

func newAuditor(cfg Config, r *request) (auditor, error) {
	if cfg.Audit == nil {
		return auditor{length: -1}, nil
	}
	_, asked := cfg.header("Accept-Encoding")
	a := auditor{length: cfg.Audit.Length, plain: !asked, proves: cfg.Audit.Key != nil}
	if a.proves {
		prover, err := proof.New(cfg.Audit.Key, max(a.length, 0))
		if err != nil {
			return a, err
		}
		if a.prover = *prover; r.generated {
			a.pool = proof.NewPool(r.body, r.blockLength(0), r.blockLength(r.blocks-1))
		} else {
			a.fixed.Add(r.body)
		}
	}
	return a, nil
}

func (a *auditor) begin(c *conn, random *rand.ChaCha8) {
	if a.proves {
		c.nonce = random.Uint64()
		c.secret = a.prover.Secret(c.nonce)
	}
	if c.echo != nil {
		c.echo.Reset()
		c.reply = c.reply[:0]
	}
}

// wrote notes a piece of the request's body.
func (a *auditor) wrote(c *conn, piece []byte) {
	if c.echo != nil {
		_, _ = c.echo.Write(piece) // never fails
	}
}

func (a *auditor) comparesContent(c *conn) bool {
	return a.proves && a.length >= 0 && (a.length <= compareAll || c.secret.OneIn(compareOneIn))
}

func (a *auditor) readsBody(c *conn) bool { return c.echo != nil || a.comparesContent(c) }

// read notes a piece of the reply's body, which follows c.bodyBytes of it.
func (a *auditor) read(c *conn, piece []byte) {
	if a.comparesContent(c) {
		c.differs = c.differs || !bytes.HasPrefix(a.prover.Content(c.secret, a.length)[min(c.bodyBytes, a.length):], piece)
	}
	if c.echo != nil {
		c.reply = append(c.reply, piece[:min(len(piece), maxEchoReply-len(c.reply))]...)
	}
}

// digest returns that of the body that c has sent.
func (a *auditor) digest(c *conn, r *request) proof.Digest {
	digest := a.fixed
	for part := 0; r.generated && part < r.blocks; part++ {
		a.pool.Add(&digest, r.blockStart(part, c.serial), r.blockLength(part))
	}
	return digest
}

// breach returns what is wrong with a complete success, if anything.
func (a *auditor) breach(c *conn, r *request) result.Breach {
	head, length := &c.parser.Head, c.bodyBytes
	if head.Encoded && a.length >= 0 {
		// The origin's bytes cannot be seen, but its proof still can.
		length, c.differs = a.length, false
	}
	switch {
	case a.proves && !head.Tagged:
		return result.NoProof
	case a.length >= 0 && length != a.length:
		return result.WrongLength
	case a.proves && head.Tag != a.prover.Proof(c.secret, a.digest(c, r), length):
		return result.WrongProof
	case c.differs:
		return result.WrongContent
	case c.echo != nil && !holdsEcho(c.reply, c.echo, &a.scratch):
		return result.WrongEcho
	}
	return ""
}

// judge returns the class of a complete reply, or "" if it is ok.
func (w *worker) judge(c *conn) result.Class {
	head, expected := &c.parser.Head, w.cfg.Expect.Status
	if head.Status != expected && (expected != 0 || head.Status/100 != 2) {
		w.tally.explain(string(result.Status), func() string { return fmt.Sprintf("status %d", head.Status) })
		return result.Status
	}
	if head.Encoded && w.audit.plain {
		w.noteBreach(c, result.Compressed, "", breachTexts[result.Compressed])
	}
	if !w.written(c) {
		return w.noteBreach(c, result.EarlySuccess, result.Write, breachTexts[result.EarlySuccess])
	}
	if breach := w.audit.breach(c, &w.request); breach != "" {
		return w.noteBreach(c, breach, result.Mismatch, breachTexts[breach])
	}
	if breach, text := w.cfg.Reply.breach(c); breach != "" {
		return w.noteBreach(c, breach, result.Mismatch, text)
	}
	return ""
}

// noteBreach counts a breach, and returns the class that it puts the request in.
func (w *worker) noteBreach(c *conn, breach result.Breach, class result.Class, text string) result.Class {
	count(&w.tally.Breaches, breach, 1)
	describe := func() string {
		return fmt.Sprintf("status %d with %d bytes of body, %s", c.parser.Head.Status, c.bodyBytes, text)
	}
	if w.tally.explain(string(breach), describe); class != "" {
		w.tally.explain(string(class), describe)
	}
	return class
}

var breachTexts = map[result.Breach]string{
	result.NoProof:      "without an origin's proof",
	result.WrongProof:   "with a proof for another request or request body",
	result.WrongLength:  "which is not the origin's length",
	result.WrongContent: "which are not the origin's",
	result.WrongEcho:    "without the echo of the request body",
	result.Compressed:   "compressed without being asked",
	result.EarlySuccess: "before the whole request was sent",
}
