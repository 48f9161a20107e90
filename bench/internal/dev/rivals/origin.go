//go:build linux

package main

import (
	"net"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/http2"
	wire "github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// ownServer names serveOrigin to the serve subcommand.
const ownServer = "origin"

// serveOrigin answers gRPC calls with the embedded origins' session. grpc-go's server is no
// faster than its client, so against it a faster client mostly pays for waking at each reply.
func serveOrigin(t *tally, listening func(url string)) error {
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return err
	}
	listening("http://" + listener.Addr().String())
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go answerCalls(t, conn)
	}
}

func answerCalls(t *tally, conn net.Conn) {
	defer conn.Close()
	client, reply := conn.RemoteAddr().String(), wire.Answer{Found: true, Length: smallBody, Body: payload(smallBody)}
	session := http2.GRPC.NewServer(func(r wire.Incoming) wire.Answer {
		t.add(client, int(r.Body.Length))
		return reply
	})
	in, out := make([]byte, 64<<10), []byte(nil)
	for n, err := conn.Read(in); err == nil && !session.Closing(); n, err = conn.Read(in) {
		for data, more := in[:n], true; more; {
			more = len(data) > 0
			if out, _, data = session.Serve(data, out[:0]); len(out) > 0 {
				_, err := conn.Write(out)
				more = err == nil
			}
		}
	}
}
