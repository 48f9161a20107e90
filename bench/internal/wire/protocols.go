// Package wire lists the protocols. The packages below it are all that sends or serves load, and
// each protocol is one of them. It imports catalog, protocol and each protocol's package.
package wire

import (
	"cmp"
	"fmt"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/http1"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/http2"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/http3"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/websocket"
)

var protocols = map[string]protocol.Protocol{
	catalog.HTTP1:     http1.Protocol,
	catalog.HTTP2:     http2.Protocol,
	catalog.HTTP3:     http3.Protocol,
	catalog.GRPC:      http2.GRPC,
	catalog.WebSocket: websocket.Protocol,
}

// Protocol returns the protocol that a stage names. An empty name is HTTP/1.1.
func Protocol(name string) (protocol.Protocol, error) {
	p, found := protocols[cmp.Or(name, catalog.HTTP1)]
	if !found {
		return p, fmt.Errorf("there is no protocol %q", name)
	}
	return p, nil
}
