package remote

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testfleet"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestLateBoot(t *testing.T) {
	t.Parallel()
	f := testfleet.Start(t)
	for _, host := range []string{testfleet.Origin2, testfleet.Origin4} {
		listen, authorize := f.StopSSH(host), f.Unauthorize(host)
		r := &relay{intercept: func(nth int64, _ net.Conn) bool {
			switch nth {
			case 3:
				listen()
			case 5:
				authorize()
			}
			return nth != 1
		}}
		connect(t, r.before(t, configOf(f, host)), quick())
		if n := r.connections.Load(); n != 5 {
			t.Errorf("%s: %d attempts; want one cut, one refused, two unauthorized and the last", host, n)
		}
	}
}

func TestRefusedKeyIsNotTriedUntilTheDeadline(t *testing.T) {
	t.Parallel()
	f := testfleet.Start(t)
	f.Unauthorize(testfleet.Target)
	r := new(relay)
	_, err := dial(t.Context(), r.before(t, configOf(f, testfleet.Target)), quick())
	wantError(t, err, errKeyRefused, `user "bench"`)
	if n := r.connections.Load(); n != 4 || !errors.Is(err, errUnreachable) {
		t.Errorf("%v after %d attempts, want 4", err, n)
	}
}

func TestUnreachable(t *testing.T) {
	f := testfleet.Start(t)
	impatient := quick()
	impatient.connect, impatient.handshake = 100*time.Millisecond, 100*time.Millisecond

	f.StopSSH(testfleet.Origin2)
	around := configOf(f, testfleet.Origin4)
	around.Bastion = spec.Login{}
	for phrase, cfg := range map[string]Config{"refused": configOf(f, testfleet.Origin2), "timeout": around} {
		cfg.BootTimeout = 500 * time.Millisecond
		timing := impatient
		if phrase == "refused" {
			timing, cfg.BootTimeout = quick(), 3*time.Second // for one whole attempt, even on a busy machine
		}
		_, err := dial(t.Context(), cfg, timing)
		wantError(t, err, errUnreachable, "boot_timeout", phrase)
	}

	// A server that never speaks is given up and tried again, until the caller has had enough.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	mute := &relay{intercept: func(nth int64, conn net.Conn) bool {
		if nth == 3 {
			cancel()
		}
		_, _ = io.Copy(io.Discard, conn)
		return false
	}}
	_, err := dial(ctx, mute.before(t, configOf(f, testfleet.Origin3)), impatient)
	wantError(t, err, context.Canceled)
	if errors.Is(err, errUnreachable) {
		t.Errorf("%v blames the host", err)
	}
}
