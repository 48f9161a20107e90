// Package remote reaches a Linux host over SSH, installs the agent there and
// runs it. Its errors name the host, and hold no secret and no address.
// It imports spec and agent/host.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// The kinds of failure that other errors wrap.
var (
	errUnreachable    = errors.New("unreachable")
	errKeyRefused     = errors.New("no key was accepted") // comes with errUnreachable
	errUnknownHostKey = errors.New("the host key is unknown")
	errChangedHostKey = errors.New("the host key has changed")
	errLinkLost       = errors.New("the SSH link was lost")
	errDiskFull       = errors.New("the disk is full")
)

// Config says how to reach one host.
type Config struct {
	Name string
	// Bastion is unused if its Address is empty.
	Login, Bastion spec.Login
	// Direct leaves out the ProxyJump and ProxyCommand of ssh's configuration.
	Direct bool
	// Keys are PEM private keys, tried after the login's key file and before those that ssh would try.
	Keys [][]byte
	// BootTimeout is how long the host may take to answer; 0 is spec.DefaultBootTimeout.
	BootTimeout time.Duration
}

// timing holds the intervals that tests shorten.
type timing struct {
	connect   time.Duration // for one TCP connection
	handshake time.Duration // for one login, which may wait for a touch on a hardware key
	retry     time.Duration // between attempts
	authorize time.Duration // for a booting host to learn its keys
	keepalive time.Duration // between probes of the link
	exit      time.Duration // for an agent to clean up
}

var defaultTiming = timing{
	connect:   10 * time.Second,
	handshake: 30 * time.Second,
	retry:     time.Second,
	authorize: 20 * time.Second,
	keepalive: 2 * time.Second,
	exit:      10 * time.Second,
}

// notYet marks a failure that a booting host would cause.
type notYet struct{ error }

func (e notYet) Unwrap() error { return e.error }

// Dial logs in to a host, and waits for it if it is still booting. The context
// does not outlive the call.
func Dial(ctx context.Context, cfg Config) (*Host, error) { return dial(ctx, cfg, defaultTiming) }

func dial(ctx context.Context, cfg Config, t timing) (_ *Host, err error) {
	defer func() { err = named(cfg.Name, err) }()
	patience := cmp.Or(cfg.BootTimeout, spec.DefaultBootTimeout)
	boot, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	route, err := newRoute(boot, cfg)
	if err != nil {
		return nil, err
	}
	// A socket can see the deadline before the context does.
	deadline, _ := boot.Deadline()
	var cause error
	refusals := map[string]int{} // by message, so that the bastion's do not count against the host
	for {
		h, err := attempt(boot, cfg.Name, route, t)
		switch {
		case err == nil:
			return h, nil
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case !errors.As(err, new(notYet)):
			return nil, err
		case cause == nil || time.Now().Before(deadline): // an attempt that the deadline cut says little
			cause = err
		}
		pause := t.retry
		if errors.Is(err, errKeyRefused) {
			// Few and far apart, since servers ban a client for failed logins.
			const retries = 3
			refusals[err.Error()]++
			if refusals[err.Error()] > retries {
				return nil, fmt.Errorf("%w: %w", errUnreachable, err)
			}
			pause = t.authorize / retries
		}
		select {
		case <-time.After(pause):
		case <-boot.Done():
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			return nil, fmt.Errorf("%w after %v. Check its address, or raise boot_timeout if it is still starting: %w", errUnreachable, patience, cause)
		}
	}
}

// attempt follows the route once. The connection to its first hop carries all
// the others, so closing that one ends whatever is blocked.
func attempt(ctx context.Context, name string, route []*hop, t timing) (_ *Host, err error) {
	socket, err := route[0].connect(ctx, t.connect)
	if err != nil {
		return nil, route[0].blame(err)
	}
	defer func() {
		if err == nil {
			return
		}
		_ = socket.Close()
		if command, ok := socket.(*commandConn); ok && command.failure != nil && errors.As(err, new(notYet)) {
			err = route[0].blame(command.failure)
		}
	}()
	var client *ssh.Client
	conn := &heardConn{Conn: socket}
	for i, hop := range route {
		if i > 0 {
			tunnel, err := forward(ctx, client, hop.address, t.connect)
			if err != nil {
				return nil, err
			}
			conn = &heardConn{Conn: tunnel}
		}
		if client, err = hop.logIn(ctx, conn, socket, t.handshake); err != nil {
			return nil, hop.blame(err)
		}
	}
	h := &Host{name: name, link: watch(client, conn, socket, t.keepalive), exitGrace: t.exit}
	for _, hop := range route {
		h.Route = append(h.Route, hop.config.get("hostname"))
	}
	if err := h.probe(ctx, t.handshake); err != nil {
		h.link.close()
		return nil, err
	}
	return h, nil
}

func forward(ctx context.Context, bastion *ssh.Client, address string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := bastion.DialContext(ctx, "tcp", address)
	var refusal *ssh.OpenChannelError
	switch {
	case err == nil:
		return conn, nil
	case errors.As(err, &refusal) && refusal.Reason == ssh.Prohibited:
		return nil, errors.New("the bastion does not forward to it: allow that in the bastion's sshd_config (AllowTcpForwarding, PermitOpen)")
	case ctx.Err() != nil:
		err = errors.New("no answer")
	}
	return nil, notYet{fmt.Errorf("connect from the bastion: %w", withoutAddress(err))}
}

func named(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("host %q: %w", name, err)
}

// withoutAddress keeps only the cause of a network error, since messages end up in reports.
func withoutAddress(err error) error {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		if dns.IsNotFound {
			return errors.New("no such host name")
		}
		return errors.New("the host name could not be looked up")
	}
	if addr, ok := errors.AsType[*net.AddrError](err); ok {
		return errors.New(addr.Err)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	}
	return err
}
