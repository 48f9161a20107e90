//go:build linux

package main

import (
	"bytes"
	"io"
	"net/http"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

func TestNginxCountsRequests(t *testing.T) {
	for _, p := range []protocol{protoHTTP1, protoHTTP2} {
		t.Run(string(p), func(t *testing.T) { checkNginxCounts(t, p) })
	}
}

func checkNginxCounts(t *testing.T, p protocol) {
	srv, err := startNginx(t.Context(), testparts.Program(t, "nginx"), oneCore(t).serverCPU, t.TempDir(), workload{protocol: p, connections: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer srv.stop()

	const upload = 1 << 20
	client := statusClient(p == protoHTTP2)
	client.Transport.(*http.Transport).MaxConnsPerHost = 1
	defer client.CloseIdleConnections()
	for _, tc := range []struct {
		method, path  string
		send, receive int64
	}{
		{http.MethodPost, "/upload", upload, int64(len("received"))},
		{http.MethodGet, "/1k", 0, smallBody},
		{http.MethodGet, "/100k", 0, largeBody},
	} {
		req, err := http.NewRequestWithContext(t.Context(), tc.method, srv.baseURL()+tc.path, bytes.NewReader(make([]byte, tc.send)))
		if err != nil {
			t.Fatal(err)
		}
		resp, err := client.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		n, err := io.Copy(io.Discard, resp.Body)
		resp.Body.Close()
		if err != nil || resp.StatusCode != http.StatusOK || n != tc.receive {
			t.Errorf("%s: %s with %d bytes, error %v; want 200 with %d", tc.path, resp.Status, n, err, tc.receive)
		}
	}
	if got, err := srv.status(t.Context()); err != nil || got != (status{open: 1, requests: 3}) {
		t.Errorf("status %+v, error %v; want 3 requests on 1 connection", got, err)
	}
	if got, err := srv.firstRequests(t.Context()); err != nil || len(got) != 1 || got[0] < upload {
		t.Errorf("first requests %v, error %v; want one that holds the whole upload", got, err)
	}
}
