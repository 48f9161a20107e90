//go:build linux

package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strconv"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
)

func dialHTTP3(ctx context.Context, j job) (exchange, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, j.url, nil)
	if err != nil {
		return nil, err
	}
	// As with `bench load -k`: a UDP socket for each connection, X25519, and no 0-RTT.
	conn, err := quic.DialAddr(ctx, request.URL.Host, &tls.Config{
		InsecureSkipVerify: true, NextProtos: []string{http3.NextProtoH3}, CurvePreferences: []tls.CurveID{tls.X25519},
	}, nil)
	if err != nil {
		return nil, err
	}
	client := (&http3.Transport{DisableCompression: true}).NewClientConn(conn)
	return func(ctx context.Context, buf *bytes.Buffer) error { return getHTTP3(ctx, client, request, buf) }, nil
}

// getHTTP3 uses a request stream, since RoundTrip would start a goroutine for each request.
func getHTTP3(ctx context.Context, client *http3.ClientConn, request *http.Request, buf *bytes.Buffer) error {
	stream, err := client.OpenRequestStream(ctx)
	if err != nil {
		return err
	}
	if err := stream.SendRequestHeader(request); err != nil {
		return err
	}
	// This fails if the server has already answered and stopped reading. Other faults show in the response.
	_ = stream.Close()
	response, err := stream.ReadResponse()
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("a reply has status %d", response.StatusCode)
	}
	return readReply(buf, response.Body, smallBody)
}

func serveHTTP3(t *tally, listening func(url string)) error {
	pem, err := agent.NewCertificate()
	if err != nil {
		return err
	}
	certificate, err := tls.X509KeyPair(pem.Cert, pem.Key)
	if err != nil {
		return err
	}
	socket, err := net.ListenPacket("udp", anyLoopbackPort)
	if err != nil {
		return err
	}
	body, length := payload(smallBody), strconv.Itoa(smallBody)
	srv := http3.Server{
		TLSConfig:  &tls.Config{Certificates: []tls.Certificate{certificate}},
		QUICConfig: &quic.Config{Allow0RTT: false},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			t.add(r.RemoteAddr, 0)
			w.Header().Set("Content-Type", "text/plain")
			w.Header().Set("Content-Length", length)
			_, _ = w.Write(body) // the client may have gone
		}),
	}
	listening("https://" + socket.LocalAddr().String())
	return srv.Serve(socket)
}
