package judge

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

type finding struct {
	outcome  analysis.Outcome
	evidence string
}

func passed(format string, args ...any) finding {
	return finding{analysis.Passed, fmt.Sprintf(format, args...)}
}
func broken(format string, args ...any) finding {
	return finding{analysis.Broken, fmt.Sprintf(format, args...)}
}
func unchecked(why string) finding { return finding{analysis.NotChecked, why} }

var rules = map[spec.Check]func(measured) finding{
	spec.CheckProof:       measured.checkProof,
	spec.CheckUpload:      measured.checkUpload,
	spec.CheckCache:       atOrigins(measured.checkCache),
	spec.CheckRetry:       atOrigins(measured.checkRetry),
	spec.CheckCompression: measured.checkCompression,
	spec.CheckOriginShare: atOrigins(measured.checkOriginShare),
	spec.CheckReuse:       atOrigins(measured.checkReuse),
	spec.CheckKeepAlive:   measured.checkKeepAlive,
	spec.CheckProtocol:    measured.checkProtocol,
	spec.CheckSocket:      measured.checkSocket,
	spec.CheckLimits:      measured.checkLimits,
	spec.CheckErrors:      measured.checkErrors,
	spec.CheckAccessLog:   measured.checkAccessLog,
}

func (m measured) check(check spec.Check) finding {
	if m.Scenario != nil {
		return m.scenarioCheck(check)
	}
	return rules[check](m)
}

// breaks reports whether a check is broken, and the profile does not allow that.
func (m measured) breaks(check spec.Check) bool {
	return m.check(check).outcome == analysis.Broken && !m.relaxed(check)
}

func (m measured) checks() []analysis.CheckResult {
	var results []analysis.CheckResult
	for _, check := range spec.Checks() {
		// Of a server that bench did not start, only the replies are known.
		if m.External && check != spec.CheckErrors {
			continue
		}
		found := m.check(check)
		// With no success there is nothing to measure, whatever is allowed.
		binding := check == spec.CheckProof || check == spec.CheckErrors && sum(m.main.Windows).OK == 0
		if found.outcome == analysis.Broken && !binding && m.relaxed(check) {
			found.outcome = analysis.Relaxed
		}
		results = append(results, analysis.CheckResult{Check: check, Outcome: found.outcome, Evidence: found.evidence})
	}
	return results
}

func (m measured) noOriginCounts() finding {
	if m.Kind == spec.Service {
		return unchecked("a service has no origins")
	}
	return unchecked("only the embedded origins prove and count their work")
}

// atOrigins makes a rule of one that needs the origins' own counts, which it gets added up.
func atOrigins(rule func(measured, store.OriginCounts) finding) func(measured) finding {
	return func(m measured) finding {
		if len(m.Evidence.Origins) == 0 {
			return m.noOriginCounts()
		}
		return rule(m, m.originTotal())
	}
}

func (m measured) originTotal() (total store.OriginCounts) {
	for _, origin := range m.Evidence.Origins {
		total.Requests += origin.Requests
		total.Connections += origin.Connections
		total.Repeats += origin.Repeats
		total.HTTP10 += origin.HTTP10
	}
	return total
}

// breaches describes those of the given breaches that were seen, or returns "".
func (m measured) breaches(kinds ...result.Breach) string {
	var parts []string
	for _, kind := range kinds {
		if n := m.total.Breaches[kind]; n > 0 {
			parts = append(parts, withNote(fmt.Sprintf("%s in %s of %s replies", kind, number(n), number(m.answered())), m.message(string(kind))))
		}
	}
	return strings.Join(parts, "; ")
}

func (m measured) answered() (n int64) {
	for _, count := range m.total.Statuses {
		n += count
	}
	return n
}

var nothingToCheck = unchecked("no request succeeded")

func (m measured) checkProof() finding {
	switch seen := m.breaches(result.NoProof, result.WrongProof, result.WrongLength, result.WrongContent, result.WrongEcho); {
	case seen != "":
		return broken("%s", seen)
	case m.total.OK == 0:
		return nothingToCheck
	case len(m.Evidence.Origins) > 0:
		return passed("all %s successes carried an origin's proof for their own nonce", number(m.total.OK))
	case m.Profile.Expect.Echo != "":
		return passed("all %s successes held the %s of their request body", number(m.total.OK), m.Profile.Expect.Echo)
	}
	return m.noOriginCounts()
}

func (m measured) checkUpload() finding {
	switch seen := m.breaches(result.EarlySuccess); {
	case seen != "":
		return broken("%s", seen)
	case m.Profile.Request.BodySize == 0 && len(m.Profile.Request.Body) == 0:
		return unchecked("the requests have no body")
	case m.total.Probes == 0 || m.total.OK == 0:
		return unchecked("no request got as far as its last byte")
	}
	return passed("no success came early, though %s requests held back their last byte", number(m.total.Probes))
}

func (m measured) checkCache(origins store.OriginCounts) finding {
	successes := m.total.OK + m.total.Failed[result.Mismatch]
	if origins.Requests < successes {
		return broken("clients got %s successes, but the origins served only %s requests", number(successes), number(origins.Requests))
	}
	return passed("the origins served %s requests for %s successes", number(origins.Requests), number(successes))
}

func (m measured) checkRetry(origins store.OriginCounts) finding {
	if extra := max(origins.Repeats, origins.Requests-m.total.Sent); extra > 0 {
		return broken("%s requests reached the origins again: they served %s of %s sent", number(extra), number(origins.Requests), number(m.total.Sent))
	}
	return passed("the origins served %s of %s requests sent, and saw no nonce twice", number(origins.Requests), number(m.total.Sent))
}

func (m measured) checkCompression() finding {
	switch seen := m.breaches(result.Compressed); {
	case seen != "":
		return broken("%s", seen)
	case m.total.OK == 0:
		return nothingToCheck
	}
	return passed("no success was compressed unasked")
}

func (m measured) checkOriginShare(origins store.OriginCounts) finding {
	if origins.Requests == 0 || m.Kind == spec.Direct {
		return unchecked("no request was forwarded")
	}
	even := float64(origins.Requests) / float64(len(m.Evidence.Origins))
	found := analysis.Passed
	var counts []string
	for _, origin := range m.Evidence.Origins {
		counts = append(counts, number(origin.Requests))
		// The root leaves room for a balancer that picks at random.
		if math.Abs(float64(origin.Requests)-even) > 0.05*even+4*math.Sqrt(even) {
			found = analysis.Broken
		}
	}
	return finding{found, "the origins served " + strings.Join(counts, " / ") + " requests"}
}

func (m measured) checkReuse(origins store.OriginCounts) finding {
	// Every client of every load may need a connection to every origin, and every failure may cost one.
	clients := m.Profile.Connections
	for _, later := range m.Stages[min(1, len(m.Stages)):] {
		clients += later.Connected
	}
	needed := int64(clients*len(m.Evidence.Origins)) + m.total.Errors()
	evidence := fmt.Sprintf("%s upstream connections carried %s requests", number(origins.Connections), number(origins.Requests))
	switch {
	case origins.Connections > needed+origins.Requests/50:
		return finding{analysis.Broken, evidence}
	case origins.Requests == 0 || 2*origins.Connections > origins.Requests:
		return unchecked("too few requests to tell: " + evidence)
	}
	return finding{analysis.Passed, evidence}
}

func (m measured) checkKeepAlive() finding {
	counts := sum(m.belowKnee())
	// A failure may take its connection with it, and is judged by the error budget.
	closed := counts.Reconnects - counts.Errors()
	switch {
	case m.total.OK == 0:
		return nothingToCheck
	case m.main.Connected < m.Profile.Connections-m.Profile.Connections/100:
		return broken("only %s of %s connections were open when the ramp began", number(m.main.Connected), number(m.Profile.Connections))
	case counts.Scheduled == 0 && m.total.Reconnects-m.total.Errors() > straddlers+m.total.OK/2:
		// Overload explains churn, but not a close after most replies that succeeded.
		return broken("it closed %s connections for %s successes", number(m.total.Reconnects), number(m.total.OK))
	case counts.Scheduled == 0:
		return unchecked("it was overloaded from the first second")
	case closed > straddlers+counts.Scheduled/2000:
		return broken("it closed %s connections in %s requests below the knee", number(counts.Reconnects), number(counts.Scheduled))
	}
	return passed("%s reconnects in %s requests below the knee", number(counts.Reconnects), number(counts.Scheduled))
}

func (m measured) checkProtocol() finding {
	switch upstream := m.originTotal().HTTP10; {
	case m.answered() == 0:
		return unchecked("no reply arrived")
	case m.total.HTTP10 > m.total.Errors(): // some proxies' own error pages are HTTP/1.0
		return broken("%s replies came as HTTP/1.0", number(m.total.HTTP10))
	case upstream > 0:
		return broken("%s requests reached the origins as HTTP/1.0", number(upstream))
	}
	spoken := []string{"HTTP/1.1"}
	for _, shake := range slices.Concat(collect(m.loads(), func(l result.Load) []result.Handshake { return l.TLS })...) {
		if shake.Version != "TLS "+m.Profile.TLS || shake.Resumed {
			return broken("the profile asks for a full TLS %s handshake, and a connection had %s (resumed: %t)", m.Profile.TLS, shake.Version, shake.Resumed)
		}
		spoken = append(spoken, shake.Version+" with "+shake.Cipher+" and the run's certificate")
	}
	return passed("%s", strings.Join(slices.Compact(spoken), ", "))
}

var notStarted = unchecked("bench started no process for it")

func (m measured) checkSocket() finding {
	switch {
	case m.Kind == spec.Direct:
		return notStarted
	case len(m.Evidence.Sockets) == 0:
		return unchecked("the owners of the port's sockets could not be read")
	}
	for _, sockets := range m.Evidence.Sockets {
		if sockets.Own == 0 || sockets.Foreign > 0 {
			return broken("the started process holds %d listeners on its port, and other processes %d", sockets.Own, sockets.Foreign)
		}
	}
	return passed("only the started process listened on its port, before the load and after")
}

func (m measured) checkLimits() finding {
	found := notStarted
	for _, c := range m.Evidence.Confinement {
		own, cpus := m.cpus(spec.TargetRole), ratio(c.Quota, c.Period)
		switch {
		case slices.ContainsFunc(c.CPUs, func(cpu int) bool { return !slices.Contains(own, cpu) }):
			return broken("it could run on cores %v, and was given %v", c.CPUs, own)
		case c.Cgroup == "":
			found = unchecked("pinned, but without a cgroup: " + c.Unenforced)
		case c.Escaped > 0:
			return broken("%d of its processes left the cgroup", c.Escaped)
		case math.Abs(cpus-m.Limits.CPUs) > 0.01*m.Limits.CPUs:
			return broken("the CPU quota in force was %.2f (0 is none), and the spec says %g", cpus, m.Limits.CPUs)
		case c.Memory > m.Limits.Memory || c.Memory <= max(m.Limits.Memory-64<<10, 0): // the kernel rounds down to a page
			return broken("the memory limit in force was %d bytes (0 is none), and the spec says %d", c.Memory, m.Limits.Memory)
		default:
			found = passed("cgroup %s held it to %g CPUs on cores %v and %s MiB", c.Cgroup, round(cpus), c.CPUs, number(c.Memory>>20))
		}
	}
	return found
}

func (m measured) checkAccessLog() finding {
	lines := m.Evidence.LogLines
	switch {
	case !m.Profile.AccessLog:
		return unchecked("the profile has no access log")
	case lines == nil:
		return notStarted
	case *lines < m.answered()-m.answered()/100: // the last lines may die with the process
		return broken("the access log has %s lines for %s replies", number(*lines), number(m.answered()))
	}
	return passed("the access log has %s lines for %s replies", number(*lines), number(m.answered()))
}
