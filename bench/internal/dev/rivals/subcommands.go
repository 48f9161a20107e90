//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"runtime/debug"
	"strconv"
)

// A library is a Go implementation of a protocol: its client is the rival, and its server is the target.
type library struct {
	name  string
	dial  dialer
	serve serveFunc
}

var libraries = map[protocol]library{
	protoGRPC:      {"grpc-go", dialGRPC, serveGRPC},
	protoWebSocket: {"coder-websocket", dialWebSocket, serveWebSocket},
	protoHTTP3:     {"quic-go", dialHTTP3, serveHTTP3},
}

// A subcommand is a generator or a server, which the harness starts as a process of its own.
type subcommand func(stdout io.Writer, args []string) error

// findSubcommand returns the one that a command line names, or nil.
func findSubcommand(args []string) subcommand {
	if len(args) == 0 {
		return nil
	}
	return map[string]subcommand{"generate": generateCommand, "serve": serveCommand}[args[0]]
}

// gcPercent spares the libraries the constant collections that a small heap brings by default.
const gcPercent = 400

// A claim is what the generate subcommand prints. A failed request ends the run with an error instead.
type claim struct {
	OK int64 `json:"ok"`
}

func generateCommand(stdout io.Writer, args []string) error {
	var j job
	flags := flag.NewFlagSet("rivals generate", flag.ContinueOnError)
	flags.StringVar((*string)(&j.protocol), "protocol", string(protoHTTP1), "http1 for the bare loop, or grpc, websocket or http3")
	flags.StringVar(&j.url, "url", "", "where to send")
	flags.IntVar(&j.connections, "connections", 1, "connections to open")
	flags.IntVar(&j.streams, "streams", 0, "requests in flight on each connection, for grpc and http3")
	flags.IntVar(&j.message, "message", 0, "bytes in a message, for grpc and websocket")
	flags.DurationVar(&j.duration, "duration", 0, "how long to send")
	if err := flags.Parse(args); err != nil {
		return err
	}
	debug.SetGCPercent(gcPercent)
	var (
		ok  int64
		err error
	)
	switch lib, found := libraries[j.protocol]; {
	case found:
		// A context that cannot end costs the libraries nothing. The harness ends a run that hangs.
		ok, err = closedLoop(context.Background(), j, lib.dial)
	case j.protocol == protoHTTP1:
		ok, err = bareLoop(j)
	default:
		err = fmt.Errorf("no generator for %q", j.protocol)
	}
	if err != nil {
		return err
	}
	return json.NewEncoder(stdout).Encode(claim{ok})
}

func serveCommand(stdout io.Writer, args []string) error {
	if len(args) == 1 && args[0] == ownServer {
		return serveCounted(stdout, serveOrigin)
	} else if len(args) == 1 {
		if lib, found := libraries[protocol(args[0])]; found {
			debug.SetGCPercent(gcPercent)
			return serveCounted(stdout, lib.serve)
		}
	}
	return errors.New("serve takes one of grpc, websocket, http3 and " + ownServer)
}

// builtIn drives the generate subcommand.
type builtIn struct{ protocol protocol }

func (b builtIn) supports(w workload) bool {
	return w.protocol == b.protocol && !w.paced() && w.bulk() == 0
}

func (builtIn) args(j job) ([]string, error) {
	return []string{
		"generate", "-protocol", string(j.protocol), "-url", j.url, "-connections", strconv.Itoa(j.connections),
		"-streams", strconv.Itoa(j.streams), "-message", strconv.Itoa(j.message), "-duration", j.duration.String(),
	}, nil
}

func (builtIn) read(_ context.Context, _ job, stdout []byte) (summary, error) {
	var c claim
	err := json.Unmarshal(stdout, &c)
	return summary{ok: c.OK}, err
}
