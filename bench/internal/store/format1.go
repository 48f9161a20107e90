package store

import (
	"fmt"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// format1Turn is a turn.json of format 1. What it does not name is as in Turn, and the other files are the same.
type format1Turn struct {
	Turn
	// Profile is also set for a load scenario, and then says what the engine was given. A ramp without rates is a closed loop.
	Profile spec.Profile `json:"profile"`
	Scene   *struct {
		Scenario
		Definition spec.Scenario `json:"scenario"`
		Runs       []TaskRun     `json:"runs"`
	} `json:"scene"`
	Ramp       result.Load   `json:"ramp"`
	Hold       result.Load   `json:"hold"`
	LowerHolds []result.Load `json:"lower_holds"`
	Recovery   []struct {
		result.Load
		HoldsBefore int           `json:"holds_before"`
		Total       result.Window `json:"total"`
	} `json:"recovery"`
}

// format1Reader turns the turns of format 1 into today's. It must see them in order, which alone shows their instances.
type format1Reader struct {
	// instance holds the turns of the latest one.
	instance []Turn
}

func (r *format1Reader) read(path string) (Turn, error) {
	old, err := readJSON[format1Turn](path)
	if err != nil {
		return Turn{}, err
	}
	turn := old.Turn
	if scene := old.Scene; scene != nil {
		turn.Scenario = &scene.Scenario
		turn.Scenario.Definition = scene.Definition
	} else {
		turn.Profile, turn.External = &old.Profile, old.Limits == spec.Limits{}
	}
	turn.Format, turn.Stages = 1, old.stages()
	r.identify(&turn)
	return turn, nil
}

func (old format1Turn) stages() []Stage {
	main := Stage{Plan: stage.OfProfile(old.Profile), Load: old.Ramp}
	main.Plan.Schedule.Closed = old.Profile.Ramp.To == 0
	if scene := old.Scene; scene != nil {
		main.Plan, main.Runs = stage.OfScenario(scene.Definition), scene.Runs
		if scene.Definition.Task != nil {
			return []Stage{main}
		}
		main.Plan.Requests[0].Request, main.Plan.Requests[0].Expect = old.Profile.Request, old.Profile.Expect
	}
	if !main.Start.IsZero() {
		main.Offered.Closed, main.Offered.Requests = main.Offered.To == 0, main.Plan.Schedule.Requests
	}
	var holds []result.Load
	if !old.Hold.Start.IsZero() {
		holds = append([]result.Load{old.Hold}, old.LowerHolds...)
	}
	stages := []Stage{main}
	for i := range len(holds) + 1 {
		for _, light := range old.Recovery {
			if light.HoldsBefore == i {
				light.Windows = []result.Window{light.Total}
				stages = append(stages, Stage{Plan: main.Plan.Light(light.Offered.To, light.Offered.Duration, light.Connected), Load: light.Load})
			}
		}
		if i < len(holds) {
			stages = append(stages, Stage{Plan: main.Plan.Hold(holds[i].Offered.To), Load: holds[i]})
		}
	}
	return stages
}

// identify gives a turn its instance. The scenarios of one stand together, and one that lost a link is followed at once by its one repeat.
func (r *format1Reader) identify(turn *Turn) {
	subject, scenario := namesIn(*turn)
	var latest Turn
	if len(r.instance) > 0 {
		latest = r.instance[0]
	}
	earlier, _ := namesIn(latest)
	again := slices.ContainsFunc(r.instance, func(t Turn) bool { _, name := namesIn(t); return name == scenario })
	if subject == earlier && !again {
		turn.Instance, turn.Repeats = latest.Instance, latest.Repeats
	} else {
		if subject == earlier && latest.Repeats == "" && slices.ContainsFunc(r.instance, func(t Turn) bool { return t.Ending == LinkLost }) {
			turn.Repeats = latest.Instance
		}
		turn.Instance, r.instance = fmt.Sprint(turn.Target, "-", turn.Started.UnixNano()), nil
	}
	r.instance = append(r.instance, *turn)
}

// namesIn returns what the turns of an instance share, and the scenario that tells them apart.
func namesIn(t Turn) (subject, scenario string) {
	workload := ""
	if t.Scenario != nil {
		workload, scenario = "suite "+t.Scenario.Suite, t.Scenario.Definition.Name
	} else if t.Profile != nil {
		workload = "profile " + t.Profile.Name
	}
	return fmt.Sprintf("%q %q %q %d", t.Target, workload, t.Limits.Name, t.Round), scenario
}
