package application

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	// Probes are a hundredth of the time so far apart, and at least shortestGap.
	// That times a start closely, and takes little of a slow starter's CPU.
	shortestGap  = 5 * time.Millisecond
	probeTimeout = 15 * time.Second
)

// AwaitReady repeats a request until it gets a 2xx, the timeout passes or ctx ends.
func AwaitReady(ctx context.Context, to netip.AddrPort, ready spec.Request, timeout time.Duration) error {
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
			return fmt.Errorf("%w: %s %s got %w", late, ready.Method, ready.Path, last)
		}
	}
}

func probe(ctx context.Context, to netip.AddrPort, ready spec.Request) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := newRequest(ctx, to, ready, body(ready, 0))
	if err != nil {
		return err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("no answer: %w", err)
	}
	defer response.Body.Close()
	if !isSuccess(response.StatusCode) {
		return errors.New(describeStatus(response))
	}
	return nil
}
