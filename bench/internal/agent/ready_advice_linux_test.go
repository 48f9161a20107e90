package agent

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
)

// thisProcess stands for a started program that never ends.
type thisProcess struct{ instance }

func (thisProcess) Exit() string              { return "" }
func (thisProcess) Done() <-chan struct{}     { return nil }
func (thisProcess) Processes() ([]int, error) { return []int{os.Getpid()}, nil }

func TestASilentTargetIsToldWhy(t *testing.T) {
	closer := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer closer.Close()
	gone := httptest.NewServer(nil)
	gone.Close()
	for server, wants := range map[*httptest.Server][]string{
		closer: {"closes each connection without a reply", "Host header"},
		gone:   {strconv.Itoa(closer.Listener.Addr().(*net.TCPAddr).Port), "not on the port that bench picked", "${listen.address}"},
	} {
		p := program{instance: thisProcess{}}
		p.Listen = server.Listener.Addr().(*net.TCPAddr).AddrPort()
		p.scope.Profile.Protocol, p.scope.Profile.Request.Path = catalog.HTTP1, "/"
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		said := fmt.Sprint(p.awaitAnswer(ctx))
		cancel()
		for _, want := range wants {
			if !strings.Contains(said, want) {
				t.Errorf("%q lacks %q", said, want)
			}
		}
	}
}

func TestOnlyACleanEndSuggestsADaemon(t *testing.T) {
	for exit, want := range map[string]bool{process.Detached: true, "exit status 0": true, "exit status 1": false} {
		if err := earlyEnd(exit); strings.Contains(err.Error(), "stay in the foreground") != want {
			t.Errorf("after %s: %v", exit, err)
		}
	}
}
