package check

import (
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
)

var _ = declare(Check{
	Name: "limits", Title: "limits", Order: 110,
	Rule:   "The limits in force are the spec's.",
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
				return broken("it could run on cores %v, and was given %v", c.CPUs, f.Cores)
			case c.Cgroup == "":
				found = unchecked("pinned, but without a cgroup: %s", c.Unenforced)
			case c.Escaped > 0:
				return broken("%d of its processes left the cgroup", c.Escaped)
			case math.Abs(cpus-f.CPUs) > 0.01*f.CPUs:
				return broken("the CPU quota in force was %.2f (0 is none), and the spec says %g", cpus, f.CPUs)
			case c.Memory > f.Memory || c.Memory <= max(f.Memory-64<<10, 0): // the kernel rounds down to a page
				return broken("the memory limit in force was %d bytes (0 is none), and the spec says %d", c.Memory, f.Memory)
			default:
				found = passed("cgroup %s held it to %g CPUs on cores %v and %s MiB", c.Cgroup, math.Round(cpus*100)/100, c.CPUs, phrase.Number(c.Memory>>20))
			}
		}
		return found
	},
})
