// Package preflight holds what a host has against what a run needs. Its
// functions are pure, and it imports only spec and the agent's types.
package preflight

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// ErrUnfit is wrapped by the error for a fleet that cannot do a run.
var ErrUnfit = errors.New("the fleet is not fit for this run")

const (
	// backlog is the listen backlog that every target is given.
	backlog = 4096
	// spareDescriptors covers listeners, logs and pipes.
	spareDescriptors = 256
	// spareDisk holds configs and the agent's own files.
	spareDisk = 16 << 20
	// udpBuffer is what quic-go asks for. With less, a burst of datagrams is dropped.
	udpBuffer = 7 << 20
	// usableMemory is the share of a machine's nominal memory that the kernel leaves.
	usableMemory = 0.85
)

// Needs is what a run asks of one host.
type Needs struct {
	Host string
	Role spec.Role
	Size spec.MachineSize
	// Connections is this host's share of the profile's.
	Connections, Streams int
	// Reconnects is set if connections are closed as planned, and UDP if the host sends or takes load by that.
	Reconnects, UDP bool
	// Limits is the least that a target is given, and Forwards says that some target is a proxy.
	Limits   spec.Limits
	Forwards bool
	// Fixtures is the disk space that a suite takes, if none of them is cached.
	Fixtures int64
	// ReservesMemory says that a memory limit is a promise, and not only a ceiling.
	ReservesMemory bool
}

// Verdict is how a need came out.
type Verdict string

// The verdicts.
const (
	Met     Verdict = "ok"
	Warning Verdict = "warning" // the run goes ahead
	Refused Verdict = "refused"
)

// Finding is one need of one host.
type Finding struct {
	Host, Subject string
	Verdict       Verdict
	Need, Have    string
	Fix           string
}

func (f Finding) String() string {
	return fmt.Sprintf("host %q, %s: needs %s, has %s; %s", f.Host, f.Subject, f.Need, f.Have, f.Fix)
}

// Refusal returns an error that lists every refused finding, or nil.
func Refusal(findings []Finding) error {
	var errs []error
	for _, f := range findings {
		if f.Verdict == Refused {
			errs = append(errs, errors.New("  "+f.String()))
		}
	}
	if errs == nil {
		return nil
	}
	return fmt.Errorf("%w:\n%w", ErrUnfit, errors.Join(errs...))
}

type checker struct {
	host     string
	findings []Finding
}

func (c *checker) check(subject string, met bool, otherwise Verdict, need, have, fix string) {
	f := Finding{c.host, subject, otherwise, need, have, fix}
	if met {
		f.Verdict, f.Fix = Met, ""
	}
	c.findings = append(c.findings, f)
}

func (c *checker) count(subject string, need, have int, fix string) {
	c.check(subject, have >= need, Refused, strconv.Itoa(need), strconv.Itoa(have), fix)
}

func (c *checker) bytes(subject string, need, have int64, slack float64, otherwise Verdict, fix string) {
	c.check(subject, float64(have) >= slack*float64(need), otherwise, humanize.IBytes(uint64(need)), humanize.IBytes(uint64(have)), fix)
}

// Check holds a host's survey against its needs.
func Check(n Needs, s agent.Survey) []Finding {
	const tune = ", or set tune = true in the fleet"
	c := checker{host: n.Host}
	cores, memory := max(n.Size.Cores, 1), n.Size.Memory
	// A proxy needs an upstream connection for each request in flight, and an origin gets them.
	inFlight := n.Connections * max(n.Streams, 1)
	descriptors, dials := n.Connections+spareDescriptors, 0
	switch {
	case n.Role == spec.OriginRole:
		descriptors = inFlight + spareDescriptors
	case n.Role == spec.GeneratorRole && n.Reconnects:
		descriptors, dials = descriptors+n.Connections, 2*n.Connections // each may still be closing when its successor opens
	case n.Role == spec.GeneratorRole:
		dials = n.Connections
	}
	if n.Role == spec.TargetRole {
		cores, memory = max(cores, int(math.Ceil(n.Limits.CPUs))), max(memory, n.Limits.Memory)
		if n.Forwards {
			// One for each side, and a proxy keeps some upstream connections idle.
			descriptors, dials = descriptors+inFlight+min(inFlight, 1000)+spareDescriptors, inFlight
		}
	}
	c.count("cores", cores, s.CPUs, "use a larger machine, or smaller limits")
	if memory > 0 {
		c.bytes("memory", memory, s.Machine.Memory, usableMemory, map[bool]Verdict{true: Refused, false: Warning}[n.ReservesMemory], "use a larger machine, or smaller limits")
	}
	c.count("open files", descriptors, s.Descriptors, "raise the hard limit (ulimit -Hn, LimitNOFILE or limits.conf)"+tune)
	if n.UDP && s.UDPBuffer > 0 {
		c.bytes("UDP buffers", udpBuffer, s.UDPBuffer, 1, Warning, "raise net.core.rmem_max and net.core.wmem_max; until then the kernel may drop datagrams, which each result counts")
	}
	if dials > 0 {
		c.count("local ports", dials, s.Ports, "widen net.ipv4.ip_local_port_range"+tune)
	}
	if n.Role != spec.GeneratorRole {
		c.count("listen backlog", min(n.Connections, backlog), s.Backlog, "raise net.core.somaxconn"+tune)
	}
	c.bytes("free disk", spareDisk, s.Disk, 1, Refused, "free some space in its temporary folder")
	if n.Role == spec.TargetRole && n.Fixtures > 0 {
		// Each turn makes the exact check, which knows what is cached.
		c.bytes("disk for fixtures", n.Fixtures, s.Disk, 1, Warning, "free some space in its temporary folder, or choose fewer scenarios")
	}
	if n.Role == spec.TargetRole {
		c.check("cgroups", s.Cgroup != "", Warning, "v1 or v2", either(s.Cgroup, s.NoCgroup), "run as root, or give the user sudo or a systemd session; until then results are degraded")
	}
	if s.Engine != "" || s.NoEngine != "" {
		c.check("container runtime", s.Engine != "", Refused, "Docker and Compose", either(s.Engine, s.NoEngine), "install and start them")
	}
	return c.findings
}

func either(have, whyNot string) string {
	if have != "" {
		return have
	}
	return "none (" + whyNot + ")"
}

// Holds reports whether a machine whose kernel reports have bytes of memory counts as having need.
func Holds(have, need int64) bool { return float64(have) >= usableMemory*float64(need) }

// UnfitLimits is the finding for limits that a run would skip.
func UnfitLimits(host string, limits spec.Limits, why string) Finding {
	return Finding{host, fmt.Sprintf("limits %q", limits.Name), Warning, "room for them", "too little", "they will be skipped: " + why}
}

// Programs is the finding for the programs that a target requires.
func Programs(host string, target spec.Target, missing []string) Finding {
	c, have := checker{host: host}, "all"
	if len(missing) > 0 {
		have = "no " + strings.Join(missing, ", ")
	}
	c.check(fmt.Sprintf("target %q", target.Name), len(missing) == 0, Warning, strings.Join(target.Requires, ", "), have, "install what is missing; until then it is skipped")
	return c.findings[0]
}

// Reach is the finding for whether one host can connect to another's load address; problem is empty if it can.
func Reach(from, to string, udp bool, problem string) Finding {
	c, have := checker{host: from}, "one"
	if problem != "" {
		have = either("", problem)
	}
	need, kind := "a TCP connection", "TCP"
	if udp {
		need, kind = "an answer by UDP", "UDP"
	}
	c.check(fmt.Sprintf("route to %q", to), problem == "", Refused, need, have, "allow "+kind+" on all ports between them, or correct load_address")
	return c.findings[0]
}
