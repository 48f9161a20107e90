package fleet

import (
	"fmt"
	"slices"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func single(n int) (cores [][]int) {
	for cpu := range n {
		cores = append(cores, []int{cpu})
	}
	return cores
}

// threaded numbers the CPUs as x86 does: the first thread of every core, and then the second.
func threaded(n int) (cores [][]int) {
	for cpu := range n {
		cores = append(cores, []int{cpu, n + cpu})
	}
	return cores
}

func TestPlace(t *testing.T) {
	for _, c := range []struct {
		name  string
		cores [][]int
		cpus  float64
		// want is the generator's, the origins' and the target's CPUs, and whether the target fits.
		want string
	}{
		{"one core is shared", single(1), 1, "[0] [0] [0] true"},
		{"two cores", single(2), 0.5, "[0] [0] [1] true"},
		{"the generator gets the odd core", single(4), 1, "[0 1] [2] [3] true"},
		{"a fraction rounds up", single(4), 1.5, "[0] [1] [2 3] true"},
		{"the rig takes all that is left", single(12), 1, "[0 1 2 3 4 5] [6 7 8 9 10] [11] true"},
		{"two CPUs are two cores", threaded(4), 2, "[0 4] [1 5] [6 7] true"},
		{"the rig is split between cores", threaded(4), 1, "[0 4 1 5] [2 6] [7] true"},
		{"whole cores for the target come first", threaded(2), 2, "[0] [1] [2 3] true"},
		{"second threads come last", threaded(2), 3, "[0] [0] [1 2 3] true"},
		{"cores without a second thread", [][]int{{0, 1}, {2, 3}, {4}}, 4, "[0] [0] [1 2 3 4] true"},
		{"the target's sibling stays idle", [][]int{{0, 2}, {1, 3}}, 1, "[0] [2] [3] true"},
		{"unless there is no other CPU", [][]int{{0, 1}}, 1, "[0] [0] [1] true"},
		{"the target takes all", single(2), 2, "[0] [1] [0 1] true"},
		{"too few CPUs", single(2), 3, "[0] [1] [0 1] false"},
	} {
		p, fits := place(c.cores, c.cpus, spec.GeneratorRole, spec.TargetRole, spec.OriginRole)
		if got := fmt.Sprint(p[spec.GeneratorRole], p[spec.OriginRole], p[spec.TargetRole], fits); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestARoleAloneOnItsMachine(t *testing.T) {
	for role, want := range map[spec.Role]string{spec.GeneratorRole: "[0 1 2 3 4 5]", spec.OriginRole: "[0 1 2 3 4 5]", spec.TargetRole: "[5]"} {
		if p, fits := place(single(6), 1, role); fmt.Sprint(p[role]) != want || !fits {
			t.Errorf("the %s gets %v, want %s", role, p[role], want)
		}
	}
}

func TestWholeCoresWhileTheyLast(t *testing.T) {
	for n := 1; n <= 32; n++ {
		for need := 1; need <= 2*n; need++ {
			cores := threaded(n)
			p, fits := place(cores, float64(need), spec.GeneratorRole, spec.TargetRole, spec.OriginRole)
			target, rig := p[spec.TargetRole], slices.Concat(p[spec.GeneratorRole], p[spec.OriginRole])
			others := siblings(cores, target)
			switch {
			case !fits || len(target) != need || len(target)+len(others) != 2*min(need, n):
				t.Errorf("%d of %d cores: the target has %v, beside %v", need, n, target, others)
			case need < n && (overlap(rig, others) || len(rig) != 2*(n-need)), need < 2*n && overlap(rig, target):
				t.Errorf("%d of %d cores: the target has %v, and the rig %v", need, n, target, rig)
			}
		}
	}
}

func TestRigNamesTheTargetsSiblings(t *testing.T) {
	// The agents may use only one thread of the last core.
	greeting := agent.Greeting{Cores: [][]int{{0, 3}, {1, 4}, {2}}, Threads: threaded(3)}
	var c Session
	for _, role := range []spec.Role{spec.TargetRole, spec.GeneratorRole} {
		c.Agents = append(c.Agents, &Agent{Host: &Host{Host: spec.Host{Role: role}}, Client: &agent.Client{Greeting: greeting}})
	}
	c.Place(2)
	generator, target := c.Rig().Hosts[0], c.Rig().Hosts[1]
	if got, want := fmt.Sprint(generator.CPUs, generator.Siblings, target.CPUs, target.Siblings), "[0 3] [] [2 4] [1 5]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
