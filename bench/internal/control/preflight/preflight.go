// Package preflight compares what a host has with what a run needs. Its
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
var ErrUnfit = errors.New("the run did not start, because the fleet lacks what it needs")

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

// Advice that several findings share.
const (
	tune           = ", or set tune = true in the fleet"
	largerMachine  = "use a larger machine, or give the target smaller limits"
	freeSpace      = "free some space in the host's temporary folder (TMPDIR, or /tmp)"
	raiseOpenFiles = "raise the hard limit on open files (ulimit -Hn, LimitNOFILE or limits.conf)" + tune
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

// Check compares a host's survey with its needs.
func Check(n Needs, s agent.Survey) []Finding {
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
	c.count("cores", cores, s.CPUs, largerMachine)
	if memory > 0 {
		tooLittle := Warning
		if n.ReservesMemory {
			tooLittle = Refused
		}
		c.bytes("memory", memory, s.Machine.Memory, usableMemory, tooLittle, largerMachine)
	}
	c.count("open files", descriptors, s.Descriptors, raiseOpenFiles)
	if n.UDP && s.UDPBuffer > 0 {
		c.bytes("UDP buffers", udpBuffer, s.UDPBuffer, 1, Warning, "raise net.core.rmem_max and net.core.wmem_max. Until then the kernel may drop datagrams, and each result says how many it dropped")
	}
	if dials > 0 {
		c.count("local ports", dials, s.Ports, "widen net.ipv4.ip_local_port_range"+tune)
	}
	if n.Role != spec.GeneratorRole {
		c.count("listen backlog", min(n.Connections, backlog), s.Backlog, "raise net.core.somaxconn"+tune)
	}
	c.bytes("free disk", spareDisk, s.Disk, 1, Refused, freeSpace)
	if n.Role == spec.TargetRole && n.Fixtures > 0 {
		// Each turn makes the exact check, which knows what is cached.
		c.bytes("disk for fixtures", n.Fixtures, s.Disk, 1, Warning, freeSpace+", or choose fewer scenarios. Fixtures that are cached already need no further space")
	}
	if n.Role == spec.TargetRole {
		c.check("cgroups", s.Cgroup != "", Warning, "v1 or v2", either(s.Cgroup, s.NoCgroup),
			"run as root, or give the user sudo or a systemd session. Until then bench cannot enforce the CPU and memory limits, and marks the results as degraded")
	}
	if s.Engine != "" || s.NoEngine != "" {
		c.check("container runtime", s.Engine != "", Refused, "Docker and Compose", either(s.Engine, s.NoEngine), "install Docker and Compose on this host, and start the Docker engine")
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
	return Finding{host, fmt.Sprintf("limits %q", limits.Name), Warning, "enough CPUs and memory", "too little", "they will be skipped: " + why}
}

// Programs is the finding for the programs that a target requires.
func Programs(host string, target spec.Target, missing []string) Finding {
	c, have := checker{host: host}, "all"
	if len(missing) > 0 {
		have = "no " + strings.Join(missing, ", ")
	}
	c.check(fmt.Sprintf("target %q", target.Name), len(missing) == 0, Warning, strings.Join(target.Requires, ", "), have, "install what is missing on this host. Until then the target is skipped")
	return c.findings[0]
}

// OpenFiles is the finding for a target that says how many open files it needs.
func OpenFiles(host, target string, runtime spec.Runtime, need, have int) Finding {
	c := checker{host: host}
	c.check(fmt.Sprintf("open files of %q", target), have >= need, Warning, strconv.Itoa(need), strconv.Itoa(have), openFilesFix(runtime)+". Until then the target is skipped")
	return c.findings[0]
}

// TooFewOpenFiles is why such a target is skipped.
func TooFewOpenFiles(runtime spec.Runtime, need, have int) string {
	return fmt.Sprintf("it needs %s open files, and its host allows %s: %s", humanize.Comma(int64(need)), humanize.Comma(int64(have)), openFilesFix(runtime))
}

func openFilesFix(runtime spec.Runtime) string {
	if runtime == spec.ContainerRuntime {
		return "raise the Docker engine's own limit (LimitNOFILE in docker.service)"
	}
	return raiseOpenFiles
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
	c.check(fmt.Sprintf("route to %q", to), problem == "", Refused, need, have, "allow "+kind+" on all ports between the two hosts, or correct load_address in the fleet")
	return c.findings[0]
}
