package result

import (
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Load is one run of the engine.
type Load struct {
	// Start is the instant at which the schedule began.
	Start time.Time `json:"start"`
	// Offered is the schedule. From and To are 0 for a closed loop.
	Offered spec.Ramp `json:"offered"`
	// Elapsed runs from Start to the end of the drain.
	Elapsed time.Duration `json:"elapsed_ns"`
	// Engine names the network path used, such as "epoll" or "portable".
	Engine  string `json:"engine"`
	Threads int    `json:"threads"`
	// Connected is how many connections were open at Start.
	Connected int `json:"connected"`
	// Warmup counts what was sent before Start.
	Warmup Counts `json:"warmup,omitzero"`
	// Messages keeps one sample for each class of failure and each breach.
	Messages map[string]string `json:"messages,omitempty"`
	// TLS lists each distinct outcome of the handshakes.
	TLS     []Handshake `json:"tls,omitempty"`
	Windows []Window    `json:"-"`
	// Merged is how many stored windows each of Windows holds, if a Condenser merged them.
	Merged int `json:"-"`
}

// WindowSpan returns the time that each complete window covers.
func (l Load) WindowSpan() time.Duration { return time.Duration(max(l.Merged, 1)) * WindowLength }

// Handshake is what a TLS connection negotiated.
type Handshake struct {
	Version string `json:"version"`
	Cipher  string `json:"cipher"`
	ALPN    string `json:"alpn,omitzero"`
	Resumed bool   `json:"resumed,omitzero"`
}
