package refproxy

import (
	"errors"
	"io"
	"net"
	"net/http"
)

// A retrier sends a request that got no reply to other origins, each at most once.
type retrier struct {
	transport http.RoundTripper
	origins   *rotation
	retries   int
}

func (t retrier) RoundTrip(r *http.Request) (*http.Response, error) {
	reply, err := t.try(r, r.URL.Host)
	if err == nil {
		return reply, nil
	}
	others := t.origins.others(r.URL.Host)
	for _, origin := range others[:min(t.retries, len(others))] {
		if !canRetry(r, err) {
			break
		}
		reply, err = t.try(r, origin)
	}
	return reply, err
}

func (t retrier) try(r *http.Request, origin string) (*http.Response, error) {
	request, url := *r, *r.URL
	url.Host, request.URL = origin, &url
	if r.Body != nil {
		// The transport closes a body even if it cannot connect. ReverseProxy closes the real one.
		request.Body = io.NopCloser(r.Body)
	}
	return t.transport.RoundTrip(&request)
}

// canRetry allows a body only after a failure to connect, since bodies are streamed and not kept.
func canRetry(r *http.Request, err error) bool {
	if err == nil || r.Context().Err() != nil {
		return false
	}
	var failed *net.OpError
	return r.Body == nil || errors.As(err, &failed) && failed.Op == "dial"
}
