package preflight

import (
	"errors"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestCheck(t *testing.T) {
	for want, c := range map[string]struct {
		change  func(*Needs, *agent.Survey)
		verdict Verdict
	}{
		"":                                        {func(*Needs, *agent.Survey) {}, Met},
		"cores: needs 5, has 4":                   {func(n *Needs, _ *agent.Survey) { n.Limits.CPUs = 4.5 }, Refused},
		"memory: needs 16 GiB, has 7.6 GiB":       {func(n *Needs, _ *agent.Survey) { n.Size.Memory = 16 << 30 }, Refused},
		"memory: needs 32 GiB":                    {func(n *Needs, _ *agent.Survey) { n.Limits.Memory, n.ReservesMemory = 32<<30, false }, Warning},
		"open files: needs 21512, has 20000":      {func(n *Needs, _ *agent.Survey) { n.Connections = 10_000 }, Refused},
		"open files: needs 26512":                 {func(n *Needs, _ *agent.Survey) { n.Connections, n.Streams = 1000, 24 }, Refused},
		"UDP buffers: needs 7.0 MiB, has 208 KiB": {func(n *Needs, s *agent.Survey) { n.UDP, s.UDPBuffer = true, 208<<10 }, Warning},
		"local ports: needs 9000, has 100":        {func(_ *Needs, s *agent.Survey) { s.Ports = 100 }, Refused},
		"backlog: needs 4096, has 128":            {func(_ *Needs, s *agent.Survey) { s.Backlog = 128 }, Refused},
		"free disk: needs 16 MiB, has 0 B":        {func(_ *Needs, s *agent.Survey) { s.Disk = 0 }, Refused},
		"has none (read-only)":                    {func(_ *Needs, s *agent.Survey) { s.Cgroup, s.NoCgroup = "", "read-only" }, Warning},
		"has none (no docker)":                    {func(_ *Needs, s *agent.Survey) { s.NoEngine = "no docker" }, Refused},
	} {
		needs := Needs{Host: "proxy", Role: spec.TargetRole, Size: spec.MachineSize{Memory: 8 << 30}, Connections: 9000, Limits: spec.Limits{CPUs: 1, Memory: 4 << 30}, Forwards: true, ReservesMemory: true}
		survey := agent.Survey{Machine: result.Machine{Memory: 7800 << 20}, CPUs: 4, Descriptors: 20_000, Ports: 28_000, Backlog: 4096, Disk: 1 << 30, Cgroup: "v2"}
		c.change(&needs, &survey)
		findings := Check(needs, survey)
		verdict := Met
		for _, f := range findings {
			if f.Verdict != Met && (!strings.Contains(f.String(), want) || f.Fix == "" || verdict != Met) {
				t.Errorf("want only %q, got %v", want, f)
			} else if f.Verdict != Met {
				verdict = f.Verdict
			}
		}
		if verdict != c.verdict || errors.Is(Refusal(findings), ErrUnfit) != (verdict == Refused) {
			t.Errorf("%q is %s: %v", want, verdict, Refusal(findings))
		}
	}
}

func TestATargetsOwnOpenFilesOnlyWarn(t *testing.T) {
	if f := OpenFiles("proxy", "big", spec.ProcessRuntime, 20_000, 20_000); f.Verdict != Met {
		t.Errorf("with just enough: %v", f)
	}
	for runtime, fix := range map[spec.Runtime]string{spec.ProcessRuntime: "ulimit -Hn", spec.ContainerRuntime: "docker.service"} {
		f := OpenFiles("proxy", "big", runtime, 42_936, 20_000)
		if f.Verdict != Warning || !strings.Contains(f.String(), `open files of "big": needs 42936, has 20000`) || !strings.Contains(f.Fix, fix) {
			t.Errorf("%s: %s, %v", runtime, f.Verdict, f)
		}
	}
}
