package verdict

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// EC2 also counts bursts of a few packets, far below any limit. So a rise counts only from these shares of an interface's packets.
const (
	slightlyThrottled = 0.0001
	// heavilyThrottled counts even against a target that had used up its CPU.
	heavilyThrottled = 0.01
	leastThrottled   = 10 // packets
)

// slowestLink is the speed, in bits per second, that any interface is taken to have.
const slowestLink = 100e6

// An allowance is a limit that a cloud sets on a machine's network.
type allowance struct {
	counter, name, advice string
	// least is the share of the packets from which it counts.
	least float64
}

// The allowance for link-local packets is left out: it covers DNS and the clock, and no load.
var allowances = []allowance{
	{"bw_in_allowance_exceeded", "incoming bandwidth", "Use an instance type with more network bandwidth, or smaller bodies.", slightlyThrottled},
	{"bw_out_allowance_exceeded", "outgoing bandwidth", "Use an instance type with more network bandwidth, or smaller bodies.", slightlyThrottled},
	{"pps_allowance_exceeded", "packets a second", "Use a larger or a network-optimized instance type.", slightlyThrottled},
	// Each of these is a connection that could not be opened, however many packets the others carry.
	{"conntrack_allowance_exceeded", "tracked connections", "Use a larger instance type, or security group rules that need no connection tracking.", 0},
}

// throttling is what one allowance did to one interface.
type throttling struct {
	allowance
	role        spec.Role
	held, total int64 // packets
}

func (t throttling) share() float64 { return stats.Ratio(t.held, max(t.total, t.held)) }

// overAllowance says how a cloud held back the network of a host, or is empty if none did so enough to be the limit.
func (m Measured) overAllowance(s span, targetFull bool) string {
	var worst throttling
	for _, from := range slices.SortedFunc(maps.Keys(m.usage), func(a, b source) int { return cmp.Or(cmp.Compare(a.role, b.role), a.host-b.host) }) {
		if from.role == spec.TargetRole && m.Kind == spec.Direct { // its load does not cross that host
			continue
		}
		for _, t := range m.usage[from].throttlings(s) {
			if t.held >= leastThrottled && t.share() >= t.least && t.share() > worst.share() {
				worst, worst.role = t, from.role
			}
		}
	}
	if worst.held == 0 || targetFull && worst.share() < heavilyThrottled {
		return ""
	}
	host := map[spec.Role]string{spec.GeneratorRole: "a generator's", spec.TargetRole: "the target's", spec.OriginRole: "an origin's"}[worst.role]
	return fmt.Sprintf("The cloud delayed or dropped %s of %s packets on %s host, which was over its allowance of %s (%s). %s",
		phrase.Number(worst.held), phrase.Number(max(worst.total, worst.held)), host, worst.name, worst.counter, worst.advice)
}

func (r readings) throttlings(s span) (found []throttling) {
	during := r.around(s.from, s.to)
	if len(during) < 2 {
		return nil
	}
	first, last := during[0], during[len(during)-1]
	for _, link := range last.Links {
		for _, a := range allowances {
			if before, read := r.exceededBy(first, link.Name, a.counter); read {
				after, _ := r.exceededBy(last, link.Name, a.counter)
				found = append(found, throttling{allowance: a, held: after - before, total: link.Packets - linkOf(first, link.Name).Packets})
			}
		}
	}
	return found
}

// exceededBy returns the highest value of a counter up to a sample, since the driver gives 0 when its device does not answer.
func (r readings) exceededBy(last store.Sample, link, counter string) (most int64, read bool) {
	for _, sample := range r[:r.after(last.Time)+1] {
		value, has := linkOf(sample, link).Exceeded[counter]
		most, read = max(most, value), read || has
	}
	return most, read
}

func linkOf(sample store.Sample, name string) store.Link {
	if i := slices.IndexFunc(sample.Links, func(l store.Link) bool { return l.Name == name }); i >= 0 {
		return sample.Links[i]
	}
	return store.Link{}
}

// unlessNetworkUnseen withdraws a blame that rests on slow replies alone, if a full network on the target's host
// would have looked the same. direct cannot rule that out, since its load does not cross that host.
func (m Measured) unlessNetworkUnseen(s span, bottleneck analysis.Bottleneck, evidence string) (analysis.Bottleneck, string) {
	during := m.usage[theTarget].around(s.from, s.to)
	if bottleneck != analysis.AtTarget || m.Rig.Shared || len(during) < 2 {
		return bottleneck, evidence
	}
	first, last := during[0], during[len(during)-1]
	for _, after := range last.Links {
		before := linkOf(first, after.Name)
		rate := stats.Ratio(8*float64(max(after.Received-before.Received, after.Sent-before.Sent)), last.Time.Sub(first.Time).Seconds())
		if before.Name != "" && after.Speed == 0 && after.Exceeded == nil && rate >= saturated*slowestLink {
			return analysis.AtUnknown, fmt.Sprintf("No machine ran out of CPU, yet replies slowed down. The cause is the target or its host's network, which carried %s Mbit/s "+
				"and does not report its limit. Run again with smaller bodies: if the rate rises as they shrink, it was the network.", phrase.Number(rate/1e6))
		}
	}
	return bottleneck, evidence
}
