package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/workload"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// Facts is what the checks know of a turn.
type Facts struct {
	Settings
	// Total adds up every load and its warm-up, Main the main load, and BelowKnee its part in which overload is no excuse.
	Total, Main, BelowKnee result.Counts
	// Connected is how many connections were open when the main load began, and LaterConnected adds up those of the later loads.
	Connected, LaterConnected int
	Handshakes                []result.Handshake
	Sessions                  []result.Session
	// Messages holds a sample message for a class of failure or a breach.
	Messages map[string]string
	Failures Failures
	Events   Events
	// Unmet says for each run of a task how its claim of success was false, or is empty.
	Unmet []string

	// The rest is from store.Evidence, which describes it.
	Origins     []Origin
	Sockets     []Sockets
	Confinement []Confinement
	LogLines    *int64
}

// Settings is what a turn asked of its target.
type Settings struct {
	Workload workload.Kind
	// Direct marks the target without a proxy, and Service a target without origins. External marks one that bench did not start.
	Direct, Service, External bool
	Connections               int
	// Protocol, Upstream and Streams hold their effective values. Upstream is what the origins must be asked in.
	Protocol, Upstream string
	Streams            int
	TLSResumption      bool
	// Status is the expected one; 0 is any 2xx. Echo is the digest of the request's body that a reply must hold.
	Status    int
	TLS, Echo string
	// ChecksContent is set if a scenario checks a reply's body, or the files that a task leaves.
	HasBody, AccessLog, ChecksContent bool
	// Reloads is set if the target was to be reloaded.
	Reloads     bool
	ErrorBudget float64
	Relax       []string
	// CPUs, Memory and Cores are the target's limits.
	CPUs   float64
	Memory int64
	Cores  []int
}

// Events is what the events of a load did, and what they explain.
type Events struct {
	Reloads []Reload
	// Generation is the highest that a reply of any load named, or 0.
	Generation int
	Survey     Survey
	// Firings counts how often an event fired. Each may cost the target its connections to the origins.
	Firings int
	// Repeats is how many requests a target could have had reason to send to the origins again.
	Repeats int64
	// Before holds, for each origin that was stopped or slowed, how many requests had succeeded by the first time. It counts origins from 0.
	Before map[int]int64
}

// Origin is what one origin served.
type Origin struct{ Requests, Connections, Repeats, HTTP10, OtherProtocol int64 }

// Sockets counts the listeners on the target's port.
type Sockets struct {
	Own, Foreign int
	Dropped      int64
}

// Confinement is the limits in force.
type Confinement struct {
	Cgroup, Unenforced string
	Quota, Period      time.Duration
	Memory             int64
	CPUs               []int
	Escaped            int
	OOMKills           int64
}

func (f Facts) answered() (n int64) {
	for _, count := range f.Total.Statuses {
		n += count
	}
	return n
}

func (f Facts) allOrigins() (total Origin) {
	for _, origin := range f.Origins {
		total.Requests += origin.Requests
		total.Connections += origin.Connections
		total.Repeats += origin.Repeats
		total.HTTP10 += origin.HTTP10
		total.OtherProtocol += origin.OtherProtocol
	}
	return total
}

// StreamLimit returns how many requests a connection could have in flight, which is Streams unless the server allowed fewer.
func (f Facts) StreamLimit() int {
	limit := max(f.Streams, 1)
	for _, s := range f.Sessions {
		limit = min(limit, cmp.Or(s.Streams, limit))
	}
	return limit
}

// Dropped returns how many datagrams the target's sockets had no room for during the turn.
func (f Facts) Dropped() int64 {
	if len(f.Sockets) == 0 {
		return 0
	}
	return max(f.Sockets[len(f.Sockets)-1].Dropped-f.Sockets[0].Dropped, 0)
}

func (f Facts) noOriginCounts() Finding {
	if f.External {
		return unchecked("the target is only a URL, so bench cannot see what stands behind it")
	} else if f.Service {
		return unchecked("a service has no origins")
	}
	return unchecked("this check needs the embedded origins, since no others sign and count their replies")
}

// atOrigins makes a test of one that needs the origins' own counts, which it gets added up.
func atOrigins(test func(Facts, Origin) Finding) func(Facts) Finding {
	return func(f Facts) Finding {
		if len(f.Origins) == 0 {
			return f.noOriginCounts()
		}
		return test(f, f.allOrigins())
	}
}

// StatusHint says what a status that was not expected usually means.
func StatusHint(status int) string {
	switch status {
	case 301, 302, 303, 307, 308:
		return "a redirect, as to a login page: check the path and the credentials"
	case 401, 403, 419:
		return "access was denied: check the credentials"
	case 404:
		return "the path is not served: check the request's path, the target's routes and, behind a proxy, the origins' bodies"
	case 413:
		return "the body is over the target's size limit: raise that limit"
	case 429:
		return "a rate limiter answered: turn it off"
	}
	return ""
}

// failedHow follows a number of requests. Each holds the name of its class, by which report.json counts them.
var failedHow = map[result.Class]string{
	result.Mismatch:   "with a mismatch in the reply",
	result.Timeout:    "with a timeout",
	result.Connect:    "with a failure to connect",
	result.Reset:      "with a reset before the reply",
	result.Refused:    "with a refused stream",
	result.Truncated:  "with a truncated reply",
	result.Write:      "with an incomplete write",
	result.Protocol:   "with a protocol error",
	result.Shed:       "shed unsent at the deadline",
	result.Unfinished: "unfinished when the load ended",
}

// DescribeErrors lists failures by class and status, with a sample message or a hint.
func (f Facts) DescribeErrors(c result.Counts) string {
	var parts []string
	wrong := c.WrongStatuses(f.Status)
	for _, status := range slices.Sorted(maps.Keys(wrong)) {
		parts = append(parts, phrase.WithNote(fmt.Sprintf("%s with status %d", phrase.Number(wrong[status]), status), StatusHint(status)))
	}
	for _, status := range slices.Sorted(maps.Keys(c.GRPCStatuses)) {
		parts = append(parts, fmt.Sprintf("%s with %s", phrase.Number(c.GRPCStatuses[status]), catalog.CallStatus(status)))
	}
	for _, class := range result.Classes() {
		if n := c.Failed[class]; n > 0 && class != result.Status {
			parts = append(parts, phrase.WithNote(phrase.Number(n)+" "+failedHow[class], f.Messages[string(class)]))
		}
	}
	return cmp.Or(strings.Join(parts, "; "), "none was sent")
}

// breachedHow follows a number of replies.
var breachedHow = map[result.Breach]string{
	result.NoProof:      "had no proof from an origin",
	result.WrongProof:   "had a proof that does not fit their request",
	result.WrongLength:  "had the wrong length",
	result.WrongContent: "had the wrong content",
	result.WrongEcho:    "did not echo the request",
	result.Compressed:   "came compressed without being asked",
	result.EarlySuccess: "claimed success before the whole request was sent",
}

// breaches describes those of the given breaches that were seen, or returns "".
func (f Facts) breaches(kinds ...result.Breach) string {
	var parts []string
	for _, kind := range kinds {
		if n := f.Total.Breaches[kind]; n > 0 {
			text := fmt.Sprintf("%s of %s replies %s", phrase.Number(n), phrase.Number(f.answered()), breachedHow[kind])
			parts = append(parts, phrase.WithNote(text, strings.TrimSuffix(string(kind)+": "+f.Messages[string(kind)], ": ")))
		}
	}
	return strings.Join(parts, "; ")
}
