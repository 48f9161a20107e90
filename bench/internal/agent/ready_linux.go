package agent

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/engine"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/network"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

const (
	// startTimeout is how long a server has to answer its first request.
	startTimeout = 30 * time.Second
	// settleTime is how long a server that answers with errors is given to finish starting.
	settleTime = 2 * time.Second
)

func (p *program) awaitAnswer(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	var firstAnswer time.Time
	for {
		answered, well := p.probe(ctx)
		if answered && firstAnswer.IsZero() {
			firstAnswer = time.Now()
		}
		// An error that lasts is for the load to count, and so is another protocol than the profile's.
		if well || answered && time.Since(firstAnswer) > settleTime {
			return nil
		}
		select {
		case <-p.Done():
			return fmt.Errorf("it ended with %s before it answered", p.Exit())
		case <-ctx.Done():
			return fmt.Errorf("it did not answer on its port within %v", startTimeout)
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// probe asks for the profile's path in its protocol, and failing that in HTTP/1.1.
func (p *program) probe(ctx context.Context) (answered, well bool) {
	spoken := p.scope.Profile.Protocol
	// Under HTTP/3 a request to a port that is not open yet gets no refusal, and would wait for its timeout.
	if spoken != catalog.HTTP1 && (spoken != catalog.HTTP3 || p.mayListenOnUDP()) {
		if answered, well = p.ask(ctx, spoken); answered {
			return true, well
		}
	}
	answered, well = p.ask(ctx, catalog.HTTP1)
	return answered, well && spoken == catalog.HTTP1
}

// port is the one that the profile's load goes to.
func (p *program) port() process.Port {
	return process.Port{Number: int(p.Listen.Port()), UDP: p.scope.Profile.Protocol == catalog.HTTP3}
}

func (p *program) mayListenOnUDP() bool {
	sockets, err := p.Sockets(p.port())
	return err != nil || sockets.Own+sockets.Foreign > 0
}

// ask sends one request without a body. A target may answer only the host name or the credentials that the load carries.
func (p *program) ask(ctx context.Context, spoken string) (answered, well bool) {
	var status int
	request, scheme := p.scope.Profile.Request, "http://"
	if p.scope.TLS != nil {
		scheme = "https://"
	}
	l, _ := engine.Run(ctx, engine.Config{ // a request that could not be made has no answer
		Protocol: spoken, Connections: 1, RequestsPerConnection: 1, Schedule: result.Schedule{From: 1000, To: 1000, Duration: time.Millisecond},
		Timeout: max(p.scope.Profile.Timeout, settleTime),
		OnHead:  func(code int) { status = code }, // what becomes of the body is for the load to count
		Request: protocol.Request{URL: scheme + p.Listen.String() + request.Path, Headers: protocol.SortedHeaders(request.Headers)},
		// The generator checks the certificate, on the connections that count.
		Options: network.Options{TLS: &tls.Config{ServerName: ServerName, InsecureSkipVerify: true}},
	})
	if status == 0 {
		return false, false
	}
	p.probes++
	// With these answers, the server's routes or upstreams may still be missing.
	return true, status != http.StatusNotFound && status < http.StatusInternalServerError && len(result.Merge(l.Windows...).GRPCStatuses) == 0
}
