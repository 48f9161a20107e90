package fleet

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Agents says where the agent's executable is found.
type Agents struct {
	// Named is the path that the user gave, if any.
	Named string
	// SelfServes says that this executable can be an agent.
	SelfServes bool
}

// locate returns the agent for Linux on an architecture: the named one, one
// beside this executable, or this executable itself.
func (a Agents) locate(arch string) (string, error) {
	if a.Named != "" {
		if _, err := os.Stat(a.Named); err != nil {
			return "", fmt.Errorf("find the agent: %w", err)
		}
		return filepath.Abs(a.Named)
	}
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find the agent: %w", err)
	}
	// Terraform runs a provider through a link to where it was installed.
	if resolved, err := filepath.EvalSymlinks(self); err == nil {
		self = resolved
	}
	beside := filepath.Join(filepath.Dir(self), "bench-agent-linux-"+arch)
	switch _, err := os.Stat(beside); {
	case err == nil:
		return beside, nil
	case runtime.GOOS != "linux" || runtime.GOARCH != arch:
		return "", fmt.Errorf("there is no agent for linux/%s: build one with `make agents` and put it at %s", arch, beside)
	case !a.SelfServes:
		return "", errors.New("there is no agent: call bench.RunAgentIfAsked first thing in main, or name a bench binary as the agent")
	}
	return self, nil
}
