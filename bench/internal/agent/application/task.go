package application

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/endpoint"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/fixture"
	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// maxKept is the longest reply that is searched for text or read as JSON.
const maxKept = 256 << 20

// Want reads the fixture that a reply must equal, if there is one.
func Want(reply spec.Reply, fixtures map[string]spec.Fixture) (w stage.Reply, err error) {
	w.Reply = reply
	if reply.Fixture == "" {
		return w, nil
	} else if fixtures[reply.Fixture].File == nil {
		return w, fmt.Errorf("the reply must equal fixture %q, and the suite has no file of that name", reply.Fixture)
	}
	sum := crc32.NewIEEE()
	w.Length, err = io.Copy(sum, fixture.Reader(fixtures[reply.Fixture]))
	w.CRC32 = sum.Sum32()
	return w, err
}

// TimedRequest is one request to time.
type TimedRequest struct {
	To      endpoint.Endpoint
	Request spec.Request
	// Seed chooses a generated body.
	Seed    int64
	Wanted  stage.Reply
	Timeout time.Duration
}

// BodyDigest returns the SHA-256 of a request's body, in hexadecimal.
func BodyDigest(ctx context.Context, r TimedRequest) (string, error) {
	return fixture.Digest(ctx, body(r.Request, r.Seed), bodyLength(r.Request))
}

// Time sends the request on a connection that is made beforehand, and judges
// the reply once the clock has stopped. What the server does wrong is in the run.
func (t TimedRequest) Time(ctx context.Context) (run store.TaskRun) {
	ctx, cancel := context.WithTimeoutCause(ctx, t.Timeout, fmt.Errorf("no complete reply within %v", t.Timeout))
	defer cancel()
	run.Start = time.Now()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { run.Start = time.Now() }})
	sent, got := &countingReader{Reader: body(t.Request, t.Seed)}, &received{wanted: t.Wanted}
	err := t.exchange(ctx, sent, got)
	run.Elapsed, run.Reply = time.Since(run.Start), got.length
	if got.response != nil {
		run.Status = got.response.StatusCode
	}
	switch status := t.Wanted.Status; {
	case run.Status != 0 && run.Status != status && (status != 0 || !isSuccess(run.Status)):
		run.Failure = describeStatus(t.To, got.response)
	case err != nil && ctx.Err() != nil:
		run.Failure = context.Cause(ctx).Error()
	case err != nil:
		run.Failure = "no complete reply: " + err.Error()
	case sent.count.Load() < bodyLength(t.Request):
		run.Unmet = "the reply came before the whole request was sent"
	default:
		run.Unmet = got.unmet()
	}
	return run
}

func (t TimedRequest) exchange(ctx context.Context, content io.Reader, got *received) error {
	request, err := newRequest(ctx, t.To, t.Request, content)
	if err != nil {
		return err
	}
	response, err := roundTrip(t.To, request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	got.response = response
	_, err = io.CopyBuffer(got, response.Body, make([]byte, 256<<10))
	return err
}

type countingReader struct {
	io.Reader
	count atomic.Int64
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count.Add(int64(n))
	return n, err
}

// received keeps no more of a reply than judging it needs.
type received struct {
	wanted   stage.Reply
	response *http.Response
	length   int64
	crc      uint32
	kept     bytes.Buffer
}

func (r *received) keeps() bool { return r.wanted.Contains != "" || r.wanted.JSONLength != nil }

func (r *received) Write(p []byte) (int, error) {
	r.length += int64(len(p))
	if r.keeps() && r.length <= maxKept {
		r.kept.Write(p)
	}
	if r.wanted.Fixture != "" {
		r.crc = crc32.Update(r.crc, crc32.IEEETable, p)
	}
	return len(p), nil
}

func (r *received) unmet() string {
	switch w, coding := r.wanted, r.response.Header.Get("Content-Encoding"); {
	case coding != "" && coding != "identity" && r.response.Request.Header.Get("Accept-Encoding") == "":
		return "the reply was compressed without being asked"
	case w.Fixture != "" && r.length != w.Length:
		return fmt.Sprintf("the reply has %d bytes, and fixture %q %d", r.length, w.Fixture, w.Length)
	case w.Fixture != "" && r.crc != w.CRC32:
		return fmt.Sprintf("the reply differs from fixture %q", w.Fixture)
	case r.keeps() && r.length > maxKept:
		return fmt.Sprintf("the reply is longer than the %d MiB that can be checked", maxKept>>20)
	case !bytes.Contains(r.kept.Bytes(), []byte(w.Contains)):
		return fmt.Sprintf("the reply does not contain %q", w.Contains)
	case w.JSONLength != nil:
		return unmetLength(r.kept.Bytes(), w.JSONField, *w.JSONLength)
	}
	return ""
}

func unmetLength(document []byte, path string, want int) string {
	field, err := jsonField(document, path)
	if err != nil {
		return "the reply cannot be counted: " + err.Error()
	}
	var items []json.RawMessage
	switch {
	case json.Unmarshal(field, &items) != nil || items == nil:
		return "the reply has no JSON array to count"
	case len(items) != want:
		return fmt.Sprintf("the reply lists %d items, not %d", len(items), want)
	}
	return ""
}
