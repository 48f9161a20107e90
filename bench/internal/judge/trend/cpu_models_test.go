package trend

import (
	"fmt"
	"slices"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// rigOfModels has a target, and any number of generators.
func rigOfModels(models ...string) (rig result.Rig) {
	role := spec.TargetRole
	for _, model := range models {
		rig.Hosts, role = append(rig.Hosts, result.Host{Role: string(role), Machine: result.Machine{CPUModel: model}}), spec.GeneratorRole
	}
	return rig
}

func TestMachinesAreAlikeByTheModelOfEachRole(t *testing.T) {
	ours := compare.CPUModelsOf(rigOfModels("A", "B", "C"))
	for like, others := range map[bool][][]string{
		true:  {{"A", "B", "C"}, {"A", "C", "B"}, {"", "B", "C"}, {"A", "", "D"}, {"A"}, nil},
		false: {{"B", "A", "C"}, {"A", "B", "B"}, {"D", "", ""}},
	} {
		for _, models := range others {
			if other := compare.CPUModelsOf(rigOfModels(models...)); ours.Like(other) != like || other.Like(ours) != like {
				t.Errorf("%q: like is not %t", models, like)
			}
		}
	}
}

func TestTrendsSplitByModelAndBreakOnlyWhereNoneRan(t *testing.T) {
	runs := nightsOf(0, 9, 9, 9, 9, 9, 9, 9, 9, -1, -1, 9, 9)
	for i, model := range []string{"C", "", "A", "A", "A", "B", "B", "B", "A", "A", "B"} {
		runs[i].Results[0].CPUModels = compare.CPUModelsOf(rigOfModels(model))
	}
	var got []string
	for _, trend := range Group(runs) {
		text := fmt.Sprintf("%s, %d of %d:", trend.CPUModels, trend.Machine, trend.Machines)
		for _, step := range trend.Steps {
			if step.AfterPause {
				text += " pause"
			}
			text += fmt.Sprint(" ", step.Run)
		}
		got = append(got, text)
	}
	if want := []string{"C, 0 of 3: 0 1", "A, 1 of 3: 2 3 4 8 pause 9", "B, 2 of 3: 5 6 7 pause 10"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
