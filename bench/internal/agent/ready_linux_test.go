package agent

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
)

// What becomes of the body is for the load to count.
func TestTheHeadOfAReplyIsAnAnswer(t *testing.T) {
	for status, want := range map[int]bool{http.StatusOK: true, http.StatusBadGateway: false} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			w.WriteHeader(status)
		}))
		var p program
		p.Listen = netip.MustParseAddrPort(server.Listener.Addr().String())
		p.scope.Profile.Protocol, p.scope.Profile.Request.Path = catalog.HTTP1, "/"
		if got := p.probe(t.Context()); !got.answered || got.well != want || p.probes != 1 {
			t.Errorf("a %d without its body: %+v, %d probes", status, got, p.probes)
		}
		server.Close()
	}
}
