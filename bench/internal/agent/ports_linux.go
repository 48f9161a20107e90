package agent

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"slices"
	"time"
)

const (
	// Ports to listen on lie below Linux's ephemeral range, where a loaded turn leaves sockets behind.
	lowestPort, portCount = 10000, 22000

	reachTimeout = 5 * time.Second
	// resendGap is how long a datagram is waited for before it is sent again.
	resendGap = 250 * time.Millisecond
)

// listenOnFreePort takes a port that is free for UDP too, which HTTP/3 needs.
func listenOnFreePort(ip netip.Addr, except ...uint16) (listener net.Listener, address netip.AddrPort, err error) {
	for range 100 {
		address = netip.AddrPortFrom(ip, uint16(lowestPort+rand.IntN(portCount)))
		if slices.Contains(except, address.Port()) {
			continue
		}
		var socket net.PacketConn
		if socket, err = net.ListenPacket("udp", address.String()); err != nil {
			continue
		}
		_ = socket.Close() // nothing was written
		if listener, err = net.Listen("tcp", address.String()); err == nil {
			return listener, address, nil
		}
	}
	return nil, address, fmt.Errorf("find a free port: %w", err)
}

func (h *hostService) listen(_ context.Context, ip netip.Addr) (netip.AddrPort, error) {
	listener, address, err := listenOnFreePort(ip)
	if err != nil {
		return address, err
	}
	h.onCleanUp(listener.Close)
	socket, err := net.ListenPacket("udp", address.String())
	if err != nil {
		return address, err
	}
	h.onCleanUp(socket.Close)
	go func() {
		var first [1]byte
		for n, from, err := socket.ReadFrom(first[:]); err == nil; n, from, err = socket.ReadFrom(first[:]) {
			_, _ = socket.WriteTo(first[:n], from) // the sender reports what it does not get
		}
	}()
	return address, nil
}

func reach(ctx context.Context, route Route) (problem string, _ error) {
	dialer, network := net.Dialer{Timeout: reachTimeout}, "tcp"
	if route.UDP {
		network = "udp"
	}
	conn, err := dialer.DialContext(ctx, network, route.To.String())
	if err != nil {
		return err.Error(), nil
	}
	if route.UDP {
		problem = awaitEcho(conn)
	}
	return problem, conn.Close()
}

func awaitEcho(conn net.Conn) (problem string) {
	for range reachTimeout / resendGap {
		_, err := conn.Write([]byte{0})
		if err = errors.Join(err, conn.SetReadDeadline(time.Now().Add(resendGap))); err == nil {
			_, err = conn.Read(make([]byte, 1))
		}
		if err == nil {
			return ""
		} else if !errors.Is(err, os.ErrDeadlineExceeded) {
			return err.Error()
		}
	}
	return "no datagram came back"
}
