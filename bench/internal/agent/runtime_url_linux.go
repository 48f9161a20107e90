package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/engine"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/network"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// A server that is running already gets a few tries, a second apart, and at least answerTimeout for each.
const answerTries, answerTimeout = 3, 5 * time.Second

// urlRuntime starts nothing. It sees that a URL answers, and lets an application's steps go there.
type urlRuntime struct{}

func (urlRuntime) survey(context.Context, *Survey) {}
func (urlRuntime) needs(spec.Target) Needs         { return Needs{} }
func (urlRuntime) purge(context.Context) error     { return nil }
func (urlRuntime) hostAddress(context.Context) netip.Addr {
	return netip.AddrFrom4([4]byte{127, 0, 0, 1})
}

func (urlRuntime) prepare(context.Context, *role, PrepareOrder) (Prepared, error) {
	return Prepared{}, nil
}

func (urlRuntime) start(_ context.Context, p *program, d Deployment) error {
	p.aim(d.Target)
	p.instance, p.began = elsewhere{}, time.Now()
	p.awaitReady = func(p *program, ctx context.Context) error {
		if err := p.reach(ctx); err != nil || p.application == nil || !programs.Program(d.Target.Application).DeclaresReady() {
			return err
		}
		return p.awaitApplication(ctx)
	}
	return nil
}

// reach waits for any answer in the profile's protocol. An error status is for the load to count.
func (p *program) reach(ctx context.Context) error {
	profile, answered := p.scope.Profile, false
	cfg := engine.Config{
		Protocol: profile.Protocol, Connections: 1, Schedule: result.Schedule{From: 1000, To: 1000, Duration: time.Millisecond},
		Timeout: max(profile.Timeout, answerTimeout), OnHead: func(int) { answered = true }, Options: network.Options{TLS: p.endpoint.TLS()},
		Request: protocol.Request{URL: p.endpoint.Join(profile.Request.Path), Headers: protocol.SortedHeaders(profile.Request.Headers)},
	}
	for try := 1; ; try++ {
		l, err := engine.Run(ctx, cfg)
		if answered {
			return nil
		}
		for _, class := range slices.Sorted(maps.Keys(l.Messages)) {
			err = cmp.Or(err, errors.New(l.Messages[class]))
		}
		if try == answerTries || !sleepUntil(ctx, time.Now().Add(time.Second)) {
			return noAnswer(try, cfg, cmp.Or(err, errors.New("no reply came")))
		}
	}
}

// noAnswer has only the text of the last failure to go by.
func noAnswer(tries int, cfg engine.Config, last error) error {
	err := fmt.Errorf("its URL gave no usable answer in %d tries: %w", tries, last)
	if strings.Contains(last.Error(), "unknown authority") {
		return fmt.Errorf("%w. Name that authority's certificate in the target's ca_file, or set insecure = true", err)
	}
	if cmp.Or(cfg.Protocol, catalog.HTTP1) != catalog.HTTP1 {
		return fmt.Errorf("%w. Check that the server speaks %s at that address", err, catalog.Title(cfg.Protocol))
	}
	return err
}

// elsewhere is a server of which nothing can be read.
type elsewhere struct{}

var errElsewhere = errors.New("bench did not start this server")

func (elsewhere) Exit() string                      { return "" }
func (elsewhere) Usage() (store.Usage, error)       { return store.Usage{}, nil }
func (elsewhere) Queued() time.Duration             { return 0 }
func (elsewhere) SideUsage() map[string]store.Usage { return nil }
func (elsewhere) Done() <-chan struct{}             { return nil }
func (elsewhere) Output(context.Context) string     { return "" }
func (elsewhere) Version(context.Context) string    { return "" }
func (elsewhere) Stop() error                       { return nil }
func (elsewhere) Signal(syscall.Signal) error       { return errElsewhere }
func (elsewhere) Processes() ([]int, error)         { return nil, errElsewhere }

func (elsewhere) Exec(context.Context, string, []string) (string, error) { return "", errElsewhere }
func (elsewhere) Confinement() (store.Confinement, error)                { return store.Confinement{}, errElsewhere }
func (elsewhere) Sockets(process.Port) (store.Sockets, error)            { return store.Sockets{}, errElsewhere }
