package spec

import (
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/defaults"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// DefaultLimits names the limits that a run gets when it asks for none.
const DefaultLimits = "one_cpu"

const (
	// The kernel's bounds on a CPU quota and its period.
	minCPUQuota  = time.Millisecond
	maxCPUPeriod = time.Second

	maxCPUs = 1024
)

var limitsSchema = specfile.Schema{Required: []string{"cpus", "memory"}, Optional: []string{"cpu_period"}}

func decodeLimits(b specfile.Block) Limits {
	l := Limits{
		Name:      b.Name,
		CPUs:      specfile.Get(b, "cpus", 0, eval.AsFloat),
		Memory:    specfile.Get(b, "memory", 0, asSize),
		CPUPeriod: specfile.Get(b, "cpu_period", defaults.CPUPeriod, eval.AsDuration),
	}
	b.Report(l.problems())
	return l
}

// Validate reports every rule that the limits break. It fills in no defaults.
func (l Limits) Validate() error {
	return l.problems().Err("limits", l.Name)
}

func (l Limits) problems() problem.List {
	ps := problem.OfName(l.Name)
	cpus := ps.Between("cpus", l.CPUs, minCPUQuota.Seconds()/maxCPUPeriod.Seconds(), maxCPUs)
	quota := time.Duration(l.CPUs * float64(l.CPUPeriod)).Round(time.Microsecond)
	switch {
	case l.CPUPeriod < minCPUQuota || l.CPUPeriod > maxCPUPeriod:
		ps.Addf("cpu_period", "must be from %s to %s, not %s", minCPUQuota, maxCPUPeriod, l.CPUPeriod)
	case cpus && quota < minCPUQuota:
		need := (time.Duration(float64(minCPUQuota)/l.CPUs) + time.Millisecond - 1).Truncate(time.Millisecond)
		ps.Addf("cpus", "allows only %s of CPU time every %s, which is under the kernel's minimum of %s. Set cpu_period to %q or more",
			quota, l.CPUPeriod, minCPUQuota, need)
	}
	checkMemory(&ps, "memory", l.Memory, "512MiB")
	return ps
}
