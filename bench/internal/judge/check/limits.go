package check

import (
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
)

var _ = declare(Check{
	Name: "limits", Title: "limits", Order: 110,
	Rule:   "The target ran under the CPU and memory limits of the spec.",
	Advice: "Do not let the target change its own CPU affinity or cgroup.",
	Tasks:  true,
	Test: func(f Facts) Finding {
		found := notStarted
		for _, c := range f.Confinement {
			var cpus float64
			if c.Period > 0 {
				cpus = float64(c.Quota) / float64(c.Period)
			}
			switch {
			case slices.ContainsFunc(c.CPUs, func(cpu int) bool { return !slices.Contains(f.Cores, cpu) }):
				return broken("the target could run on cores %v, but was given only %v", c.CPUs, f.Cores)
			case c.Cgroup == "":
				found = unchecked("the target was pinned to its cores, but had no cgroup: %s", c.Unenforced)
			case c.Escaped > 0:
				return broken("%d of the target's processes left the cgroup", c.Escaped)
			case math.Abs(cpus-f.CPUs) > 0.01*f.CPUs:
				return broken("the CPU quota in force was %.2f CPUs (0 means no quota), but the spec says %g", cpus, f.CPUs)
			case c.Memory > f.Memory || c.Memory <= max(f.Memory-64<<10, 0): // the kernel rounds down to a page
				return broken("the memory limit in force was %d bytes (0 means no limit), but the spec says %d", c.Memory, f.Memory)
			default:
				found = passed("cgroup %s held the target to %s on cores %v, and to %s MiB", c.Cgroup, phrase.CPUs(math.Round(cpus*100)/100), c.CPUs, phrase.Number(c.Memory>>20))
			}
		}
		return found
	},
})
