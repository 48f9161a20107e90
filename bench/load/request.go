package load

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/http1"
)

const (
	// sizedBlock is long because every write can wake the peer, which costs more than the copy.
	sizedBlock   = 1 << 20
	chunkedBlock = 64 << 10
	// variants is the number of requests after which a generated body can repeat.
	variants = 1 << 20
)

// request is the bytes of a request, as a series of parts. Each part is some
// framing and then a block of the body. The first part's framing is the head,
// and a chunked request ends with a part that has no block.
type request struct {
	head    []byte
	isHEAD  bool
	nonceAt int // where the nonce goes in head; 0 if there is none
	body    []byte
	// generated says that body is a pool from which each request takes different blocks.
	generated     bool
	length, block int64
	blocks, parts int
	// chunkFrame and lastChunkFrame come before later blocks, and endFrame after the last.
	chunkFrame, lastChunkFrame, endFrame []byte
}

func newRequest(cfg Config, target *url.URL) request {
	r := request{body: cfg.Body, generated: cfg.BodySize > 0, length: cfg.bodyLength(), block: sizedBlock, isHEAD: cfg.Method == http.MethodHead}
	if cfg.Chunked {
		r.block = chunkedBlock
	}
	r.blocks = int((r.length + r.block - 1) / r.block)
	r.parts = max(r.blocks, 1)
	if r.generated {
		r.body = make([]byte, variants+min(r.block, r.length))
		_, _ = rand.Read(r.body) // never fails
	}
	r.head = commonHead(cfg, target)
	if cfg.Audit != nil && cfg.Audit.Key != nil {
		r.nonceAt = len(r.head) + len(http1.NonceHeader+": ")
		r.head = fmt.Appendf(r.head, "%s: %0*d\r\n", http1.NonceHeader, http1.TagLength, 0)
	}
	switch {
	case cfg.Chunked:
		r.head = fmt.Appendf(r.head, "Transfer-Encoding: chunked\r\n\r\n%x\r\n", r.blockLength(0))
		r.chunkFrame = fmt.Appendf(nil, "\r\n%x\r\n", r.block)
		r.lastChunkFrame = fmt.Appendf(nil, "\r\n%x\r\n", r.blockLength(r.blocks-1))
		r.endFrame = []byte("\r\n0\r\n\r\n")
		r.parts++
	case r.length > 0 || slices.Contains([]string{"POST", "PUT", "PATCH"}, cfg.Method):
		r.head = fmt.Appendf(r.head, "Content-Length: %d\r\n\r\n", r.length)
	default:
		r.head = append(r.head, "\r\n"...)
	}
	return r
}

// commonHead returns the request line and the headers that do not depend on the body.
func commonHead(cfg Config, target *url.URL) []byte {
	head := fmt.Appendf(nil, "%s %s HTTP/1.1\r\n", cfg.method(), strings.ReplaceAll(target.RequestURI(), " ", "%20"))
	if _, found := cfg.header("Host"); !found {
		head = fmt.Appendf(head, "Host: %s\r\n", target.Host)
	}
	if _, found := cfg.header("Authorization"); !found && target.User != nil {
		password, _ := target.User.Password()
		head = fmt.Appendf(head, "Authorization: Basic %s\r\n", base64.StdEncoding.EncodeToString([]byte(target.User.Username()+":"+password)))
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Headers)) {
		head = fmt.Appendf(head, "%s: %s\r\n", name, cfg.Headers[name])
	}
	return head
}

func (r *request) blockLength(part int) int64 {
	return max(min(r.block, r.length-int64(part)*r.block), 0)
}

// part returns one part of the request with the given nonce and serial number.
// The head is shared, so it is valid only until the next call.
func (r *request) part(part int, nonce, serial uint64) (frame, block []byte) {
	switch part {
	case 0:
		if frame = r.head; r.nonceAt > 0 {
			http1.PutTag(frame[r.nonceAt:], nonce)
		}
	case r.blocks:
		return r.endFrame, nil
	case r.blocks - 1:
		frame = r.lastChunkFrame
	default:
		frame = r.chunkFrame
	}
	return frame, r.body[r.blockStart(part, serial):][:r.blockLength(part)]
}

func (r *request) blockStart(part int, serial uint64) int64 {
	if r.generated {
		// An odd multiplier visits every offset before it repeats one.
		return int64((serial*0x9e3779b1 + uint64(part)*0x85ebca6b) % variants)
	}
	return int64(part) * r.block
}
