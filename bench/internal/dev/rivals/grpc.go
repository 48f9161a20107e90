//go:build linux

package main

import (
	"bytes"
	"context"
	"net"
	"net/url"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/peer"
)

const (
	grpcService = "bench.Origin"
	grpcMethod  = "1k"
	// A large fixed window saves window updates, and the pings that would size it.
	grpcWindow = 16 << 20
	// Enough for every stream of a case, since a call without a worker has to grow a new stack.
	grpcWorkers = 512
)

// rawCodec sends a mem.BufferSlice as it is, and reads only a message's length into an *int.
type rawCodec struct{}

func (rawCodec) Name() string { return "raw" }

func (rawCodec) Marshal(v any) (mem.BufferSlice, error) { return *v.(*mem.BufferSlice), nil }

func (rawCodec) Unmarshal(data mem.BufferSlice, v any) error {
	*v.(*int) = data.Len()
	return nil
}

// rawMessage returns a message that any number of calls may share.
func rawMessage(size int) *mem.BufferSlice { return &mem.BufferSlice{mem.SliceBuffer(payload(size))} }

func dialGRPC(_ context.Context, j job) (exchange, error) {
	target, err := url.Parse(j.url)
	if err != nil {
		return nil, err
	}
	conn, err := grpc.NewClient("passthrough:///"+target.Host,
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(), grpc.WithDisableRetry(),
		grpc.WithStaticStreamWindowSize(grpcWindow), grpc.WithStaticConnWindowSize(grpcWindow),
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(rawCodec{})))
	if err != nil {
		return nil, err
	}
	request := rawMessage(j.message)
	return func(ctx context.Context, _ *bytes.Buffer) error {
		var length int
		if err := conn.Invoke(ctx, target.Path, request, &length); err != nil {
			return err
		}
		return checkLength(length, smallBody)
	}, nil
}

func serveGRPC(t *tally, listening func(url string)) error {
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return err
	}
	reply := rawMessage(smallBody)
	handler := func(_ any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		var length int
		if err := decode(&length); err != nil {
			return nil, err
		}
		if client, ok := peer.FromContext(ctx); ok {
			t.add(client.Addr.String(), length)
		}
		return reply, nil
	}
	srv := grpc.NewServer(grpc.ForceServerCodecV2(rawCodec{}), grpc.NumStreamWorkers(grpcWorkers),
		grpc.StaticStreamWindowSize(grpcWindow), grpc.StaticConnWindowSize(grpcWindow))
	srv.RegisterService(&grpc.ServiceDesc{ServiceName: grpcService, Methods: []grpc.MethodDesc{{MethodName: grpcMethod, Handler: handler}}}, nil)
	listening("http://" + listener.Addr().String())
	return srv.Serve(listener)
}
