package result

import (
	"maps"
	"time"
)

// WindowLength is the span of a complete window.
const WindowLength = 100 * time.Millisecond

// Class is how a request failed. Every scheduled request is either ok or in exactly one class.
type Class string

// The classes of failure.
const (
	Status     Class = "status"     // a complete reply with another status or grpc-status than expected
	Mismatch   Class = "mismatch"   // a complete success with the wrong proof, length or content
	Timeout    Class = "timeout"    // no complete reply in time
	Connect    Class = "connect"    // no connection could be made
	Reset      Class = "reset"      // closed or reset before the reply began
	Refused    Class = "refused"    // its stream was refused, also when it was sent again
	Truncated  Class = "truncated"  // closed or reset inside the reply
	Write      Class = "write"      // the request was not written whole
	Protocol   Class = "protocol"   // the reply broke the protocol, or had stray bytes
	Shed       Class = "shed"       // past its deadline before it could be sent
	Unfinished Class = "unfinished" // unsent or in flight when the load ended
)

// Classes lists every class of failure.
func Classes() []Class {
	return []Class{Status, Mismatch, Timeout, Connect, Reset, Refused, Truncated, Write, Protocol, Shed, Unfinished}
}

// Breach is a way in which a reply that claims success breaks a fairness rule.
type Breach string

// The breaches that the generator can see.
const (
	NoProof      Breach = "no_proof"      // no origin's proof in the reply
	WrongProof   Breach = "wrong_proof"   // a proof for another request, or for another request body
	WrongLength  Breach = "wrong_length"  // not as long as the origin's reply
	WrongContent Breach = "wrong_content" // not the origin's bytes
	WrongEcho    Breach = "wrong_echo"    // without the digest or tail of the request body
	Compressed   Breach = "compressed"    // content-coded without being asked
	EarlySuccess Breach = "early_success" // arrived before the whole request body was sent
)

// Counts is what happened to requests over some span of time.
type Counts struct {
	// Scheduled counts the requests that fell due in the span. The other
	// counts go by when the event happened.
	Scheduled int64 `json:"scheduled"`
	// Sent counts the requests of which at least a part was written.
	Sent     int64           `json:"sent"`
	OK       int64           `json:"ok"`
	Failed   map[Class]int64 `json:"failed,omitempty"`
	Statuses map[int]int64   `json:"statuses,omitempty"`
	// Unexpected is the part of Statuses that failed for its status. Only a mix has it, since each entry expects its own.
	Unexpected map[int]int64 `json:"unexpected_statuses,omitempty"`
	// GRPCStatuses counts the calls that ended with each grpc-status but 0.
	GRPCStatuses map[int]int64    `json:"grpc_statuses,omitempty"`
	Breaches     map[Breach]int64 `json:"breaches,omitempty"`
	// Waited counts the requests that fell due while no connection had a free stream.
	Waited int64 `json:"waited,omitzero"`
	// Reconnects counts the connections that the server closed. Each is
	// replaced at once or, if it had served nothing, when next needed.
	Reconnects int64 `json:"reconnects,omitzero"`
	// IdleCloses is the part of Reconnects that had no request in flight.
	IdleCloses int64 `json:"idle_closes,omitzero"`
	// Unread and ClosedAtOnce count the failures that may have crossed such a close: the request had just left, alone on a
	// connection that had served. The server's kernel showed that nothing had read it, or else the server closed in order.
	Unread       int64 `json:"unread,omitzero"`
	ClosedAtOnce int64 `json:"closed_at_once,omitzero"`
	// Connects counts the connections that were opened, and Resumed those of them that resumed a TLS session.
	Connects int64 `json:"connects,omitzero"`
	Resumed  int64 `json:"resumed,omitzero"`
	// RefusedStreams counts the times that a server refused a stream, whatever then became of the request.
	RefusedStreams int64 `json:"refused_streams,omitzero"`
	// Probes counts the requests whose last byte was held back.
	Probes int64 `json:"probes,omitzero"`
	// HTTP10 counts the replies that came as HTTP/1.0.
	HTTP10 int64 `json:"http10,omitzero"`
	// BytesIn is the body bytes of ok replies, and BytesOut those of their requests.
	BytesIn  int64 `json:"bytes_in,omitzero"`
	BytesOut int64 `json:"bytes_out,omitzero"`
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Scheduled += other.Scheduled
	c.Sent += other.Sent
	c.OK += other.OK
	addAll(&c.Failed, other.Failed)
	addAll(&c.Statuses, other.Statuses)
	addAll(&c.Unexpected, other.Unexpected)
	addAll(&c.GRPCStatuses, other.GRPCStatuses)
	addAll(&c.Breaches, other.Breaches)
	c.Waited += other.Waited
	c.Reconnects += other.Reconnects
	c.IdleCloses += other.IdleCloses
	c.Unread += other.Unread
	c.ClosedAtOnce += other.ClosedAtOnce
	c.Connects += other.Connects
	c.Resumed += other.Resumed
	c.RefusedStreams += other.RefusedStreams
	c.Probes += other.Probes
	c.HTTP10 += other.HTTP10
	c.BytesIn += other.BytesIn
	c.BytesOut += other.BytesOut
}

// Errors counts the requests that were tried and failed; shed and unfinished ones are left out.
func (c Counts) Errors() int64 {
	var n int64
	for class, count := range c.Failed {
		if class != Shed && class != Unfinished {
			n += count
		}
	}
	return n
}

// WrongStatuses counts the replies that failed for their status, given the one that was expected, or 0 for any 2xx.
func (c Counts) WrongStatuses(expected int) map[int]int64 {
	if c.Unexpected != nil || c.Failed[Status] == 0 {
		return maps.Clone(c.Unexpected)
	}
	wrong := maps.Clone(c.Statuses)
	maps.DeleteFunc(wrong, func(status int, _ int64) bool { return status == expected || expected == 0 && status/100 == 2 })
	return wrong
}

// Unanswered counts the requests that were shed or unfinished.
func (c Counts) Unanswered() int64 { return c.Failed[Shed] + c.Failed[Unfinished] }

// Failures counts the requests of every class.
func (c Counts) Failures() int64 { return c.Errors() + c.Unanswered() }

func addAll[K comparable](sum *map[K]int64, more map[K]int64) {
	for key, n := range more {
		if *sum == nil {
			*sum = make(map[K]int64, len(more))
		}
		(*sum)[key] += n
	}
}

// Window is one slice of a load. Window i begins i*WindowLength after the schedule does.
type Window struct {
	Index int `json:"index"`
	// Partial marks the last window, which runs from the end of the last
	// complete one through the drain. It is no evidence of a rate.
	Partial bool `json:"partial,omitzero"`
	Counts
	// DueEarlier holds those of the errors whose requests fell due before the window began, as a timeout's do.
	// Its keys count in WindowLength from the start of the schedule, also in a condensed load.
	DueEarlier map[int]Counts `json:"due_earlier,omitempty"`
	// Latency runs from the scheduled instant to the last byte of an ok reply, or to a timeout.
	Latency Histogram `json:"latency,omitzero"`
	// Service runs from the send instead.
	Service Histogram `json:"service,omitzero"`
	// Lag runs from when a request was due and had a free connection, to its send.
	Lag Histogram `json:"lag,omitzero"`
	// Connect runs from the dial until a new connection can take a request, so it includes every handshake.
	Connect Histogram `json:"connect,omitzero"`
	// Added is Latency less the time for which an origin delayed each request. It is empty if the origins have no delay.
	Added Histogram `json:"added,omitzero"`
	// Entries holds the part of each entry of a mix, in its order. What concerns connections is in none of them.
	Entries []Window `json:"entries,omitempty"`
}

// addDueEarlier notes that some of the window's errors are of requests that fell due in an earlier one.
func (w *Window) addDueEarlier(due int, failures Counts) {
	if w.DueEarlier == nil {
		w.DueEarlier = map[int]Counts{}
	}
	sum := w.DueEarlier[due]
	sum.Add(failures)
	w.DueEarlier[due] = sum
}

// Merge adds up windows. The sum keeps the index of the first, and is partial if any is.
func Merge(windows ...Window) Window {
	var sum Window
	var latency, service, lag, connect, added []Histogram
	var entries [][]Window
	for _, w := range windows {
		sum.Add(w.Counts)
		for due, failures := range w.DueEarlier {
			if due < windows[0].Index {
				sum.addDueEarlier(due, failures)
			}
		}
		sum.Partial = sum.Partial || w.Partial
		latency, service, lag = append(latency, w.Latency), append(service, w.Service), append(lag, w.Lag)
		connect, added = append(connect, w.Connect), append(added, w.Added)
		for i, part := range w.Entries {
			if i == len(entries) {
				entries = append(entries, nil)
			}
			entries[i] = append(entries[i], part)
		}
	}
	if len(windows) > 0 {
		sum.Index = windows[0].Index
	}
	sum.Latency, sum.Service, sum.Lag = MergeHistograms(latency...), MergeHistograms(service...), MergeHistograms(lag...)
	sum.Connect, sum.Added = MergeHistograms(connect...), MergeHistograms(added...)
	for _, parts := range entries {
		sum.Entries = append(sum.Entries, Merge(parts...))
	}
	return sum
}
