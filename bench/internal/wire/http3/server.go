package http3

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"

	"github.com/quic-go/quic-go"
	h3 "github.com/quic-go/quic-go/http3"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/caps"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// Serve answers the requests that come to a socket, with quic-go's own server, until stop is called. It calls
// newAnswer for each connection, and the function that it returns from many goroutines at once.
func Serve(socket *net.UDPConn, config *tls.Config, newAnswer func() func(protocol.Incoming) protocol.Answer) (stop func() error) {
	server := &h3.Server{
		TLSConfig: config, QUICConfig: quicConfig(), Handler: http.HandlerFunc(handle),
		ConnContext: func(ctx context.Context, _ *quic.Conn) context.Context {
			return context.WithValue(ctx, answerKey{}, newAnswer())
		},
	}
	server.QUICConfig.MaxIncomingStreams = caps.Streams
	served := make(chan error)
	go func() { served <- server.Serve(socket) }()
	return func() error {
		closeErr, err := server.Close(), <-served
		if errors.Is(err, http.ErrServerClosed) {
			err = nil
		}
		return errors.Join(closeErr, err, socket.Close())
	}
}

type answerKey struct{}

func handle(w http.ResponseWriter, r *http.Request) {
	request := protocol.Incoming{Protocol: catalog.HTTP3, Path: []byte(r.URL.Path), IsHEAD: r.Method == http.MethodHead}
	request.Nonce, request.HasNonce = protocol.ParseTag([]byte(r.Header.Get(protocol.NonceHeader)))
	buffer := buffers.Get().(*[readSize]byte)
	defer buffers.Put(buffer)
	for err := error(nil); !errors.Is(err, io.EOF); {
		if err != nil {
			return // the client has given up
		}
		var n int
		n, err = r.Body.Read(buffer[:])
		request.Body.Add(buffer[:n])
	}
	a := r.Context().Value(answerKey{}).(func(protocol.Incoming) protocol.Answer)(request)
	header := w.Header()
	header["Date"], header["Content-Type"], header["Content-Length"] = nil, []string{"application/octet-stream"}, []string{strconv.FormatInt(a.Length, 10)}
	if request.HasNonce {
		header[protocol.ProofHeader] = []string{string(protocol.AppendTag(nil, a.Proof))}
	}
	if !a.Found {
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = w.Write(a.Body) // the generator counts what it does not get
}
