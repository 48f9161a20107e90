// Package wire lists the protocols. The packages below it are all that sends or serves load, and
// each protocol is one of them. It imports protocol and each protocol's package.
package wire

import (
	"cmp"
	"fmt"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/http1"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

var protocols = map[string]protocol.Protocol{
	"http1": http1.Protocol,
}

// Protocol returns the protocol that a stage names. An empty name is HTTP/1.1.
func Protocol(name string) (protocol.Protocol, error) {
	p, found := protocols[cmp.Or(name, "http1")]
	if !found {
		return p, fmt.Errorf("there is no protocol %q", name)
	}
	return p, nil
}
