package fleet

import (
	"math"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// cpusByRole is the CPUs of each role.
type cpusByRole map[spec.Role][]int

// place shares out one machine's CPUs, which come grouped by physical core,
// among the roles that it has. It reports false if there are fewer than the target's limit.
func place(cores [][]int, cpus float64, roles ...spec.Role) (cpusByRole, bool) {
	need := 0
	if slices.Contains(roles, spec.TargetRole) {
		need = int(math.Ceil(cpus))
	}
	target := spread(cores, need)
	// The sibling of a target's CPU is half of the same core, so it stays idle if it can.
	rig := slices.DeleteFunc(slices.Clone(cores), func(core []int) bool { return overlap(core, target) })
	if len(rig) == 0 {
		for _, cpu := range siblings(cores, target) {
			rig = append(rig, []int{cpu})
		}
	}
	if len(rig) == 0 {
		rig = cores
	}
	generator, origin := slices.Concat(rig...), slices.Concat(rig...)
	if slices.Contains(roles, spec.GeneratorRole) && slices.Contains(roles, spec.OriginRole) && len(generator) > 1 {
		// They too share a core only if there is no other.
		half := (len(generator) + 1) / 2
		if len(rig) > 1 {
			half = len(slices.Concat(rig[:(len(rig)+1)/2]...))
		}
		generator, origin = generator[:half], origin[half:]
	}
	return cpusByRole{spec.GeneratorRole: generator, spec.TargetRole: target, spec.OriginRole: origin}, len(target) == need
}

// spread takes up to n CPUs, and a second of any core only once it has one of each.
// It begins with the last core, since the first takes most interrupts.
func spread(cores [][]int, n int) (cpus []int) {
	n = min(n, len(slices.Concat(cores...)))
	for depth := 1; len(cpus) < n; depth++ {
		for _, core := range slices.Backward(cores) {
			if depth <= len(core) && len(cpus) < n {
				cpus = append(cpus, core[len(core)-depth])
			}
		}
	}
	slices.Sort(cpus)
	return cpus
}

// siblings returns the other CPUs of the cores that cpus lie on.
func siblings(cores [][]int, cpus []int) (others []int) {
	for _, core := range cores {
		if overlap(core, cpus) {
			others = append(others, core...)
		}
	}
	return slices.DeleteFunc(others, func(cpu int) bool { return slices.Contains(cpus, cpu) })
}

func overlap(a, b []int) bool {
	return slices.ContainsFunc(a, func(cpu int) bool { return slices.Contains(b, cpu) })
}
