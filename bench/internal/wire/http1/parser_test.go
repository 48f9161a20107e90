package http1

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// framed is how a stream was understood.
type framed struct {
	status int
	body   string
	closes bool
	rest   int // bytes after the message
}

// frame parses a response that arrives in the given pieces, after which the connection closes.
func frame(toHEAD bool, pieces ...[]byte) (framed, error) {
	var p parser
	var body []byte
	p.expectResponse(toHEAD)
	for i, data := range pieces {
		for event := headDone; event != needMore; {
			var piece []byte
			var err error
			if event, piece, data, err = p.next(data); err != nil {
				return framed{}, err
			}
			body = append(body, piece...)
			if event == messageDone {
				return framed{p.head.status, string(body), p.head.closes, len(data) + len(bytes.Join(pieces[i+1:], nil))}, nil
			}
		}
	}
	if !p.endsAtClose() {
		return framed{}, io.ErrUnexpectedEOF
	}
	return framed{p.head.status, string(body), true, 0}, nil
}

func frameWithNetHTTP(toHEAD bool, data []byte) (framed, error) {
	source := bytes.NewReader(data)
	reader := bufio.NewReaderSize(source, 2*len(data)+16)
	for {
		response, err := http.ReadResponse(reader, &http.Request{Method: map[bool]string{true: "HEAD", false: "GET"}[toHEAD]})
		if err != nil {
			return framed{}, err
		}
		body, err := io.ReadAll(response.Body)
		if err = errors.Join(err, response.Body.Close()); err != nil {
			return framed{}, err
		}
		if switching := response.StatusCode == statusSwitching; response.StatusCode/100 != 1 || switching {
			return framed{response.StatusCode, string(body), response.Close || switching, source.Len() + reader.Buffered()}, nil
		}
	}
}

const ok = "HTTP/1.1 200 OK\r\n"

var wellFormed = []string{
	ok + "Content-Length: 5\r\n\r\nhello",
	ok + "content-LENGTH:\t5 \r\nContent-Length: 5\r\n\r\nhelloSTRAY",
	ok + "Content-Length: 0\r\nConnection: Upgrade, CLOSE\r\n\r\n",
	ok + "Transfer-Encoding: Chunked\r\nContent-Length: 99\r\n\r\n2;a=\"b\"\r\nhe\r\n00A \r\n0123456789\r\n0\r\nSum: 1\r\nMore: 2\r\n\r\n",
	ok + "X-Folded: a\r\n Content-Length: 1\r\n\r\nuntil the close",
	"HTTP/1.1 200\nContent-Length: 1\n\nx",
	"HTTP/1.0 200 OK\r\nContent-Length: 1\r\n\r\nx",
	"HTTP/1.0 200 OK\r\nConnection: keep-alive\r\nTransfer-Encoding: chunked\r\nContent-Length: 1\r\n\r\nx",
	"HTTP/1.1 204 No Content\r\nContent-Length: 7\r\n\r\n",
	"HTTP/1.1 304 Not Modified\r\nTransfer-Encoding: chunked\r\n\r\n",
	"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 503 Busy\r\nContent-Length: 2\r\n\r\nno",
	"HTTP/1.1 101 Switching Protocols\r\nUpgrade: x\r\n\r\n",
}

func TestFramesAsNetHTTPDoesWhereverTheStreamIsSplit(t *testing.T) {
	for _, text := range wellFormed {
		for _, toHEAD := range []bool{false, true} {
			data := []byte(text)
			want, err := frameWithNetHTTP(toHEAD, data)
			if err != nil {
				t.Fatalf("%q: %v", text, err)
			}
			var bytewise [][]byte
			splits := [][][]byte{nil}
			for i := range data {
				bytewise, splits = append(bytewise, data[i:i+1]), append(splits, [][]byte{data[:i], data[i:]})
			}
			splits[0] = bytewise
			for _, pieces := range splits {
				if got, err := frame(toHEAD, pieces...); got != want || err != nil {
					t.Fatalf("%q, HEAD %t: got %+v, %v; want %+v", pieces, toHEAD, got, err, want)
				}
			}
		}
	}
}

func TestMalformed(t *testing.T) {
	chunked := ok + "Transfer-Encoding: chunked\r\n\r\n"
	for text, want := range map[string]error{
		"\x16\x03\x01":                          errStartLine,
		"HTTP/2.0 200 OK\r\n\r\n":               errStartLine,
		"HTTP/1.1 20 OK\r\n\r\n":                errStartLine,
		ok + "no colon\r\n\r\n":                 errHeader,
		ok + "Content-Length: 1\r\n 2\r\n\r\n":  errHeader,
		ok + "Content-Length: -1\r\n\r\n":       errLength,
		ok + "Transfer-Encoding: gzip\r\n\r\n":  errCoding,
		chunked + "x\r\n":                       errChunk,
		chunked + "1\nx\r\n0\r\n\r\n":           errChunk,
		chunked + "1\r\nxy\r\n":                 errChunk,
		chunked + "ffffffffffffffff\r\n":        errChunk,
		ok + "Content-Length: 4\r\n\r\nabc":     io.ErrUnexpectedEOF,
		ok + "X: " + strings.Repeat("x", 1<<20): errHeadSize,

		ok + "Content-Length: 1\r\nContent-Length: 2\r\n\r\n":          errLength,
		ok + "Content-Length: 99999999999999999999\r\n\r\n":            errLength,
		ok + "Connection: " + strings.Repeat("x", maxLine) + "\r\n":    errLineSize,
		strings.Repeat("HTTP/1.1 100 Continue\r\n\r\n", maxHead/25+10): errHeadSize,
	} {
		if _, err := frame(false, []byte(text)); !errors.Is(err, want) {
			t.Errorf("%.80q: got %v, want %v", text, err, want)
		}
	}
}

func TestLongHeaderIsStreamedInBoundedMemory(t *testing.T) {
	var p parser
	p.expectResponse(false)
	for _, piece := range append([]string{ok + "X: "}, strings.SplitAfter(strings.Repeat(strings.Repeat("x", 999)+"y", 900), "y")...) {
		if event, _, _, err := p.next([]byte(piece)); event != needMore || err != nil {
			t.Fatal(event, err)
		}
	}
	if event, _, _, err := p.next([]byte("\r\n\r\n")); event != headDone || err != nil || cap(p.carry) > 2*maxLine {
		t.Errorf("event %v, error %v, %d bytes kept", event, err, cap(p.carry))
	}
}

func TestRequestHead(t *testing.T) {
	var p parser
	p.expectRequest()
	tag := protocol.AppendTag(nil, 0xfeedface00000001)
	event, _, rest, err := p.next(fmt.Appendf(nil, "HEAD /a?b HTTP/1.0\r\n%s: %s\r\nExpect: 100-continue\r\n\r\n", protocol.NonceHeader, tag))
	h := p.head
	if event != headDone || err != nil || string(h.path) != "/a" || !h.tagged || h.tag != 0xfeedface00000001 || !h.isHEAD || !h.http10 || !h.closes || !h.expectsContinue {
		t.Errorf("event %v, error %v, head %+v", event, err, h)
	}
	if event, _, _, _ := p.next(rest); event != messageDone {
		t.Errorf("a request without a length has no body, but the event is %v", event)
	}
}

func TestWhatRealServersSendAndNetHTTPRefuses(t *testing.T) {
	for _, text := range []string{
		"\r\n" + ok + "Content-Length: 2\r\n\r\nhi",
		"\n\r\nHTTP/1.1 100 Continue\r\n\r\n\r\n" + ok + "Content-Length: 2\r\n\r\nhi",
		ok + "Transfer-Encoding: chunked\r\n\r\n2 ;a=b\r\nhi\r\n0\t;c\r\n\r\n",
	} {
		for i := range text {
			if got, err := frame(false, []byte(text[:i]), []byte(text[i:])); got != (framed{status: 200, body: "hi"}) || err != nil {
				t.Fatalf("%q, split at %d: got %+v, %v", text, i, got, err)
			}
		}
	}
}

func TestTheTargetMayBeAWholeURL(t *testing.T) {
	for target, want := range map[string]string{"http://origin:80/1k?q=/x": "/1k", "https://origin": "/", "/to/http://other/1k": "/to/http://other/1k"} {
		var p parser
		p.expectRequest()
		if _, _, _, err := p.next([]byte("GET " + target + " HTTP/1.1\r\n\r\n")); err != nil || string(p.head.path) != want {
			t.Errorf("%s has the path %q, %v", target, p.head.path, err)
		}
	}
}

// FuzzResponse holds the parser to net/http. The two may differ only in what they refuse, in the ways listed.
func FuzzResponse(f *testing.F) {
	for i, text := range wellFormed {
		f.Add([]byte(text), uint(7*i), false)
	}
	f.Fuzz(func(t *testing.T, data []byte, split uint, toHEAD bool) {
		split %= uint(len(data) + 1)
		got, err := frame(toHEAD, data)
		if inTwo, splitErr := frame(toHEAD, data[:split], data[split:]); inTwo != got || (err == nil) != (splitErr == nil) {
			t.Fatalf("whole: %+v, %v; split: %+v, %v", got, err, inTwo, splitErr)
		}
		want, wantErr := frameWithNetHTTP(toHEAD, data)
		switch {
		case err == nil && wantErr == nil && got != want:
			t.Fatalf("got %+v, and net/http %+v", got, want)
		case err == nil && wantErr != nil && !onlyNetHTTPChecks(wantErr):
			t.Fatalf("accepted what net/http refuses with %v", wantErr)
		case err != nil && wantErr == nil && !onlyBenchChecks(err):
			t.Fatalf("refused with %v what net/http frames as %+v", err, want)
		}
	})
}

// onlyNetHTTPChecks lists refusals that do not bear on where a message ends: also blank lines before it, and spaces after a chunk's size.
func onlyNetHTTPChecks(err error) bool {
	for _, text := range []string{"malformed MIME header", "trailer", "multiple Content-Length", "too much non-data", "too long", `malformed HTTP response ""`, "invalid byte in chunk length"} {
		if strings.Contains(err.Error(), text) {
			return true
		}
	}
	return false
}

// onlyBenchChecks lists where bench is stricter: other versions and odd status codes, folded framing headers, and its limits.
func onlyBenchChecks(err error) bool {
	return errors.Is(err, errStartLine) || errors.Is(err, errHeader) || errors.Is(err, errLineSize) || errors.Is(err, errHeadSize)
}

// FuzzRecall requires that a head is read the same whichever came before it.
func FuzzRecall(f *testing.F) {
	const proven = ok + "Bench-Proof: %s\r\nX: 00000000000000aa\r\nbench-proof:\t%s \r\nContent-Length: %d\r\n\r\n"
	first := fmt.Appendf(nil, proven, "00000000000000aa", "00000000000000AA", 1)
	for _, tag := range []string{"00000000000000aa", "00000000000000bb", "0000000000000\r\nb"} {
		f.Add(first, fmt.Appendf(nil, proven, "00000000000000aa", tag, 1))
		f.Add(first, fmt.Appendf(nil, proven, tag, "00000000000000AA", 2))
	}
	for _, text := range wellFormed {
		f.Add([]byte(text), []byte(text))
	}
	f.Fuzz(func(t *testing.T, earlier, data []byte) {
		var r recall
		var before, got, want parser
		for _, p := range []*parser{&before, &got, &want} {
			p.expectResponse(false)
		}
		_, _, _, _ = r.next(&before, earlier)
		event, _, rest, err := r.next(&got, data)
		wantEvent, _, wantRest, wantErr := want.next(data)
		want.tagEnd, want.carry = got.tagEnd, got.carry
		if event != wantEvent || len(rest) != len(wantRest) || !errors.Is(err, wantErr) || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v; want %+v, %v", got, err, want, wantErr)
		}
	})
}
