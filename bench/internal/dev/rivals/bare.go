//go:build linux

package main

import (
	"fmt"
	"net/netip"
	"net/url"
	"runtime"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/poll"
)

// bareLoop is the floor for HTTP/1.1 on epoll: one send and one receive for each request, with nothing
// parsed or timed. It relies on a small reply arriving in one piece, and returns how many did.
func bareLoop(j job) (int64, error) {
	target, err := url.Parse(j.url)
	if err != nil {
		return 0, err
	}
	peer, err := netip.ParseAddrPort(target.Host)
	if err != nil {
		return 0, fmt.Errorf("read the address in %s: %w", j.url, err)
	}
	// With a processor to spare, the poller waits without telling Go's scheduler.
	runtime.GOMAXPROCS(2)
	poller, err := poll.Open(j.connections)
	if err != nil {
		return 0, err
	}
	defer poller.Close()

	sockets := make([]bareSocket, j.connections)
	for id := range sockets {
		if sockets[id].fd, err = poll.Dial(peer, netip.AddrPort{}); err != nil {
			return 0, fmt.Errorf("connect: %w", err)
		}
		if err := poller.Add(sockets[id].fd, id, 0); err != nil {
			return 0, err
		}
	}
	request := fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: %s\r\n\r\n", target.RequestURI(), target.Host)
	return pump(poller, sockets, request, j.duration)
}

type bareSocket struct {
	fd      int
	started bool // the first request has been sent
}

// pump answers each reply with a new request until the time is up, and then waits for the last replies.
func pump(poller *poll.Poller, sockets []bareSocket, request []byte, duration time.Duration) (ok int64, err error) {
	buf, over := make([]byte, 4*smallBody), flagAfter(duration)
	for busy := len(sockets); busy > 0; {
		events, err := poller.Wait(time.Second)
		if err != nil {
			return ok, err
		}
		for _, event := range events {
			s := &sockets[event.ID()]
			if s.started {
				if !event.Readable() {
					continue
				}
				n, err := poll.Recv(s.fd, buf)
				if err != nil {
					return ok, fmt.Errorf("receive: %w", err)
				}
				if n <= smallBody || n == len(buf) {
					return ok, fmt.Errorf("received %d bytes, which is not one whole reply", n)
				}
				ok++
				if over.Load() {
					poll.Close(s.fd)
					busy--
					continue
				}
			}
			s.started = true
			if _, err := poll.Send(s.fd, request, nil); err != nil {
				return ok, fmt.Errorf("send: %w", err)
			}
		}
	}
	return ok, nil
}
