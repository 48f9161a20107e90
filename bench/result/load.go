// Package result holds what a measurement yields before it is judged: the windows and
// histograms of a load, the machines that it ran on, and a run's progress. It imports nothing of bench.
package result

import (
	"time"
)

// Load is one run of the engine.
type Load struct {
	// Start is the instant at which the schedule began.
	Start   time.Time `json:"start"`
	Offered Schedule  `json:"offered"`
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
	TLS []Handshake `json:"tls,omitempty"`
	// Sessions lists each distinct outcome of a protocol's own opening. HTTP/1.1 has none, unless a server fell back to it.
	Sessions []Session `json:"sessions,omitempty"`
	// Generations lists, in order, those of the target's config that good replies named.
	Generations []Generation `json:"generations,omitempty"`
	// BytesRead is all that the replies took, with their heads and framing but without TLS.
	BytesRead int64 `json:"bytes_read,omitzero"`
	// Dropped counts the datagrams for which the generator's sockets had no room.
	Dropped int64    `json:"dropped_datagrams,omitzero"`
	Windows []Window `json:"-"`
	// Merged is how many stored windows each of Windows holds, if a long load was condensed.
	Merged int `json:"-"`
}

// Generation is a version of the target's config, and the instants of its first and last good reply, from the load's start.
type Generation struct {
	Number int           `json:"number"`
	First  time.Duration `json:"first_ns"`
	Last   time.Duration `json:"last_ns"`
	// Replies counts the good replies that named it.
	Replies int64 `json:"replies"`
}

// Schedule says when a load's requests fall due.
type Schedule struct {
	// The offered rate, in requests per second, goes in a straight line from From to To.
	From     float64       `json:"from"`
	To       float64       `json:"to"`
	Duration time.Duration `json:"duration_ns"`
	// Poisson spaces the requests at random, from Seed, instead of evenly.
	Poisson bool  `json:"poisson,omitzero"`
	Seed    int64 `json:"seed,omitzero"`
	// Closed marks a closed loop, which has no rate. It ends after Duration or, if set, after Requests.
	Closed   bool  `json:"closed,omitzero"`
	Requests int64 `json:"requests,omitzero"`
}

// WindowSpan returns the time that each complete window covers.
func (l Load) WindowSpan() time.Duration { return time.Duration(max(l.Merged, 1)) * WindowLength }

// Handshake is what a TLS connection negotiated.
type Handshake struct {
	Version     string `json:"version"`
	Cipher      string `json:"cipher"`
	ALPN        string `json:"alpn,omitzero"`
	Resumed     bool   `json:"resumed,omitzero"`
	KeyExchange string `json:"key_exchange,omitzero"`
}

// Session is what the two ends of a connection agreed on, beside TLS. What is zero was not stated.
type Session struct {
	Protocol string `json:"protocol"`
	// Streams is the most requests that the server takes at once.
	Streams int `json:"streams,omitzero"`
	// UploadWindow is the server's flow-control window for a stream, and ReplyWindow the generator's, in bytes.
	UploadWindow int64 `json:"upload_window_bytes,omitzero"`
	ReplyWindow  int64 `json:"reply_window_bytes,omitzero"`
}
