//go:build linux

package container

import (
	"encoding/json"

	"github.com/moby/profiles/seccomp"
	"github.com/opencontainers/runtime-spec/specs-go"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
)

// seccompProfile is empty if the engine's own profile serves. An engine
// neither shows that profile nor adds to it, so additions start from Docker's published one.
func seccompProfile(c programs.Container) (string, error) {
	if len(c.AllowSyscalls) == 0 {
		return c.Seccomp, nil
	}
	profile := seccomp.DefaultProfile()
	profile.Syscalls = append(profile.Syscalls, &seccomp.Syscall{
		LinuxSyscall: specs.LinuxSyscall{Names: c.AllowSyscalls, Action: specs.ActAllow},
	})
	text, err := json.Marshal(profile)
	return string(text), err
}
