package agent

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize/english"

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

// A probed is what became of a request for readiness.
type probed struct {
	answered, well bool
	// failure says why there was no answer, if that is known.
	failure result.Class
}

func (p *program) awaitAnswer(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	var firstAnswer time.Time
	var lastFailure result.Class
	for {
		got := p.probe(ctx)
		if got.answered && firstAnswer.IsZero() {
			firstAnswer = time.Now()
		}
		if ctx.Err() == nil {
			lastFailure = got.failure
		}
		// An error that lasts is for the load to count, and so is another protocol than the profile's.
		ready := got.well || got.answered && time.Since(firstAnswer) > settleTime
		if ready && p.Exit() != process.Detached {
			return nil
		}
		select {
		case <-p.Done():
			return earlyEnd(p.Exit())
		case <-ctx.Done():
			pids, _ := p.Processes() // without them, no port is named
			return silence(lastFailure, p.port(), process.Ports(pids))
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// earlyEnd explains a program that ended while it was awaited.
func earlyEnd(exit string) error {
	const advice = "add its flag for that to the command, or turn off the daemon setting in its config"
	switch exit {
	case process.Detached:
		return errors.New("it went into the background, and its command ended with exit status 0. It must stay in the foreground: " + advice)
	case "exit status 0": // the end of a container's command takes its daemon along
		return errors.New("it ended with exit status 0 before it answered. If it is a daemon, it must stay in the foreground: " + advice)
	}
	return fmt.Errorf("it ended with %s before it answered. Its output may say why, and `bench up` starts it by hand", exit)
}

// silence explains a program that never answered, from its last failure and the TCP ports on which it listens.
func silence(failure result.Class, given process.Port, held []int) error {
	said := fmt.Sprintf("it did not answer on its port within %v", startTimeout)
	switch {
	case failure == result.Reset || failure == result.Write:
		return errors.New(`it listens on its port and closes each connection without a reply, as a default server may for an unknown name. ` +
			`Try a Host header that it serves, with request { headers = { Host = "example.com" } } in the profile. If it expects TLS, set tls there`)
	case failure == result.Timeout:
		return errors.New(said + ". It accepts connections and sends no reply, so check that it forwards to the addresses in origins")
	case failure == result.Protocol:
		return errors.New(said + ". What it sends is not the profile's protocol, so check that its config follows the profile's protocol and tls")
	case len(held) > 0 && !given.UDP && !slices.Contains(held, given.Number):
		ports := make([]string, len(held))
		for i, port := range held {
			ports[i] = strconv.Itoa(port)
		}
		return fmt.Errorf("it listens on %s %s, and not on the port that bench picked for it. Have it listen on ${listen.address}, in a template or in its command. "+
			"If it should already, check that no absolute path in its config leads it to the installed files",
			english.PluralWord(len(held), "port", ""), english.WordSeries(ports, "and"))
	case slices.Contains(held, given.Number):
		return errors.New(said + ". It listens there, so check that it does so on ${listen.address}, and with the profile's protocol and tls")
	case len(held) == 0 && !given.UDP:
		return errors.New(said + ", and was not seen to listen on any. Check that it reads the file that has ${listen.address}: an include by an absolute path leads it to the installed files instead")
	}
	return errors.New(said + ". Check that it listens on ${listen.address}. `bench up` shows its rendered config")
}

// probe asks for the profile's path in its protocol, and failing that in HTTP/1.1.
func (p *program) probe(ctx context.Context) probed {
	spoken := p.scope.Profile.Protocol
	// Under HTTP/3 a request to a port that is not open yet gets no refusal, and would wait for its timeout.
	if spoken != catalog.HTTP1 && (spoken != catalog.HTTP3 || p.mayListenOnUDP()) {
		if got := p.ask(ctx, spoken); got.answered {
			return got
		}
	}
	got := p.ask(ctx, catalog.HTTP1)
	got.well = got.well && spoken == catalog.HTTP1
	return got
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
func (p *program) ask(ctx context.Context, spoken string) probed {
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
	counts := result.Merge(l.Windows...)
	if status == 0 {
		for _, class := range result.Classes() {
			if counts.Failed[class] > 0 {
				return probed{failure: class}
			}
		}
		return probed{}
	}
	p.probes++
	// With these answers, the server's routes or upstreams may still be missing.
	return probed{answered: true, well: status != http.StatusNotFound && status < http.StatusInternalServerError && len(counts.GRPCStatuses) == 0}
}
