package origin

import (
	"sync/atomic"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// nonceTable remembers recent nonces. One may push another out, so it can miss
// a repeat, but it never reports one falsely.
type nonceTable [1 << 15]atomic.Uint64

func (t *nonceTable) repeats(nonce uint64) bool {
	return t[nonce%uint64(len(t))].Swap(nonce) == nonce
}

// client is a connection to an origin.
type client struct {
	origin  *origin
	counted atomic.Bool
}

const healthMethod = "/grpc.health.v1.Health/Check"

// The replies to a health check. That of gRPC is its message for SERVING.
var healthy, healthyCall = []byte("OK"), []byte{0x08, 0x01}

// wait returns how long an origin holds back its answer to a request.
func (p *Pool) wait(o *origin, r protocol.Incoming) time.Duration {
	wait := time.Duration(o.slowness.Load())
	if r.HasNonce {
		return wait + p.delays.Of(r.Nonce)
	}
	return wait + p.usualDelay
}

// answer decides the reply to a request, and counts the request if it has a nonce.
func (p *Pool) answer(prover *proof.Prover, from *client, r protocol.Incoming) (a protocol.Answer) {
	secret, o := prover.Secret(r.Nonce), from.origin
	sent := r.Body.Length // a WebSocket message is echoed
	if r.Protocol != catalog.WebSocket {
		a.Length, a.Found = p.bodies.Length(r.Protocol, r.Path)
		a.Body = prover.Content(secret, a.Length)
		// A request that is no part of the load, for a path that has no body, is taken for a health check.
		if !a.Found && !r.HasNonce && (r.Protocol != catalog.GRPC || string(r.Path) == healthMethod) {
			a.Body = healthy
			if r.Protocol == catalog.GRPC {
				a.Body = healthyCall
			}
			a.Length, a.Found = int64(len(a.Body)), true
		}
		if r.IsHEAD {
			a.Body = nil
		}
		sent = int64(len(a.Body))
	}
	if !r.HasNonce {
		return a
	}
	a.Proof = prover.Proof(secret, r.Body, sent)
	o.requests.Add(1)
	if !from.counted.Load() && !from.counted.Swap(true) {
		o.connections.Add(1)
	}
	if p.seen.repeats(r.Nonce) {
		o.repeats.Add(1)
	}
	if r.HTTP10 {
		o.http10.Add(1)
	}
	if r.Protocol != p.name {
		o.otherProtocol.Add(1)
	}
	return a
}
