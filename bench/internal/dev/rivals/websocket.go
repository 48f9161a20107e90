//go:build linux

package main

import (
	"bytes"
	"context"
	"net"
	"net/http"

	"github.com/coder/websocket"
)

func dialWebSocket(ctx context.Context, j job) (exchange, error) {
	conn, _, err := websocket.Dial(ctx, j.url, &websocket.DialOptions{CompressionMode: websocket.CompressionDisabled}) //nolint:bodyclose // the library owns the body
	if err != nil {
		return nil, err
	}
	message := payload(j.message)
	return func(ctx context.Context, buf *bytes.Buffer) error {
		if err := conn.Write(ctx, websocket.MessageBinary, message); err != nil {
			return err
		}
		_, reply, err := conn.Reader(ctx)
		if err != nil {
			return err
		}
		return readReply(buf, reply, len(message))
	}, nil
}

func serveWebSocket(t *tally, listening func(url string)) error {
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return err
	}
	listening("http://" + listener.Addr().String())
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			return // Accept has answered
		}
		// Echo ends only in an error, normally that the client has gone.
		_ = echo(context.Background(), conn, t, r.RemoteAddr)
		_ = conn.CloseNow()
	}))
}

// echo sends each message back in one frame. A message counts as a request, and the handshake does not.
func echo(ctx context.Context, conn *websocket.Conn, t *tally, client string) error {
	var buf bytes.Buffer
	for {
		kind, message, err := conn.Reader(ctx)
		if err != nil {
			return err
		}
		buf.Reset()
		if _, err := buf.ReadFrom(message); err != nil {
			return err
		}
		t.add(client, buf.Len())
		if err := conn.Write(ctx, kind, buf.Bytes()); err != nil {
			return err
		}
	}
}
