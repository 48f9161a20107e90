// Package application is the client of an application outside its loads: it
// probes readiness, runs set-up steps, and times the requests of tasks. It
// imports only catalog, endpoint, fixture, programs, stage, store and spec.
package application

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/endpoint"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/fixture"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// roundTrip follows no redirect, asks for no compression, and ignores the environment's proxy.
func roundTrip(to endpoint.Endpoint, request *http.Request) (*http.Response, error) {
	transport := &http.Transport{TLSClientConfig: to.TLS(), DisableKeepAlives: true, DisableCompression: true, WriteBufferSize: 256 << 10, ReadBufferSize: 64 << 10}
	return transport.RoundTrip(request)
}

// body streams a request's body. A generated one differs from seed to seed.
func body(r spec.Request, seed int64) io.Reader {
	if r.BodySize == 0 {
		return bytes.NewReader(r.Body)
	}
	return fixture.Reader(spec.Fixture{Name: "request body", Seed: seed, File: &spec.Content{Size: r.BodySize}})
}

func bodyLength(r spec.Request) int64 { return int64(len(r.Body)) + r.BodySize }

func newRequest(ctx context.Context, to endpoint.Endpoint, r spec.Request, content io.Reader) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, catalog.EscapeTarget(to.Join(r.Path)), nil)
	if err != nil {
		return nil, err
	}
	for name, value := range r.Headers {
		// The name keeps its spelling, unless net/http would then add a header of its own beside it.
		switch usual := http.CanonicalHeaderKey(name); usual {
		case "Host":
			request.Host = value
		case "User-Agent", "Connection":
			request.Header.Set(usual, value)
		default:
			request.Header[name] = []string{value}
		}
	}
	isLogin := func(name string) bool { return strings.EqualFold(name, "Authorization") }
	if user := request.URL.User; user != nil && !slices.ContainsFunc(slices.Collect(maps.Keys(r.Headers)), isLogin) {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	if length := bodyLength(r); length > 0 {
		request.Body, request.ContentLength = io.NopCloser(content), length
	}
	if r.Chunked {
		request.ContentLength = -1
	}
	return request, nil
}

func isSuccess(status int) bool { return status/100 == 2 }

// describeStatus leaves out the query of a redirect, which may hold a credential.
func describeStatus(from endpoint.Endpoint, response *http.Response) string {
	text := strings.TrimSpace(fmt.Sprintf("status %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
	if to, err := response.Location(); err == nil && response.StatusCode/100 == 3 && !from.Private {
		text += fmt.Sprintf(", a redirect to %.200q", to.Path)
	}
	return text
}

// jsonField returns the part of a document at a path such as "data.items.0.id", or all of it for an empty path.
func jsonField(document []byte, path string) (json.RawMessage, error) {
	if !json.Valid(document) {
		return nil, errors.New("it is not JSON")
	}
	field := json.RawMessage(bytes.TrimSpace(document))
	if path == "" {
		return field, nil
	}
	for key := range strings.SplitSeq(path, ".") {
		var fields map[string]json.RawMessage
		var items []json.RawMessage
		index, notIndex := strconv.Atoi(key)
		switch {
		case json.Unmarshal(field, &fields) == nil && fields[key] != nil:
			field = fields[key]
		case notIndex == nil && json.Unmarshal(field, &items) == nil && index >= 0 && index < len(items):
			field = items[index]
		default:
			return nil, fmt.Errorf("it has no JSON field %q", path)
		}
	}
	return field, nil
}

const (
	// Probes are a hundredth of the time so far apart, and at least shortestGap.
	// That times a start closely, and takes little of a slow starter's CPU.
	shortestGap  = 5 * time.Millisecond
	probeTimeout = 15 * time.Second
)

// AwaitReady repeats a request until it gets a 2xx, the timeout passes or ctx ends.
func AwaitReady(ctx context.Context, to endpoint.Endpoint, ready spec.Request, timeout time.Duration) error {
	late := fmt.Errorf("it was not ready within %v", timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, late)
	defer cancel()
	last := errors.New("no answer")
	for began := time.Now(); ; {
		err := probe(ctx, to, ready)
		if err == nil {
			return nil
		} else if ctx.Err() == nil {
			last = err
		}
		select {
		case <-time.After(max(shortestGap, time.Since(began)/100)):
		case <-ctx.Done():
			if cause := context.Cause(ctx); !errors.Is(cause, late) {
				return cause
			}
			return fmt.Errorf("%w: %s %s got %w. Check the application's ready block, or give it more time", late, ready.Method, ready.Path, last)
		}
	}
}

func probe(ctx context.Context, to endpoint.Endpoint, ready spec.Request) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := newRequest(ctx, to, ready, body(ready, 0))
	if err != nil {
		return err
	}
	response, err := roundTrip(to, request)
	if err != nil {
		return fmt.Errorf("no answer: %w", err)
	}
	defer response.Body.Close()
	if !isSuccess(response.StatusCode) {
		return errors.New(describeStatus(to, response))
	}
	return nil
}
