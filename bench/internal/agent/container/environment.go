//go:build linux

package container

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// clientVariables is what Docker's client needs to find its plugins, its settings and the engine.
var clientVariables = []string{
	"PATH", "HOME", "TMPDIR", "XDG_RUNTIME_DIR", "SSH_AUTH_SOCK",
	"DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_API_VERSION", "DOCKER_TLS", "DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH",
}

// isolated returns Compose with no variables but those of its client, since a compose file can read any of them into a container.
func (p *project) isolated(compose tool) tool {
	compose.env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(clientVariables, name)
	}), "PWD="+p.workdir)
	return compose
}

// proxyVariables is what Docker's client fills in from its own settings, where they may hold a password.
var proxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY", "NO_PROXY"}

// unsetProxies lists those that a service does not set itself with no value, which leaves them unset.
func (p *project) unsetProxies() {
	for _, name := range p.services() {
		variables := p.service(name).child("environment")
		for _, upper := range proxyVariables {
			for _, variable := range []string{upper, strings.ToLower(upper)} {
				if !variables.has(variable) {
					variables[variable] = nil
				}
			}
		}
	}
}

// environment lists the variables of every service as NAME=value, from the block and from a compose file.
func (p *project) environment() (entries []string) {
	for _, name := range p.services() {
		service := p.service(name)
		for _, variable := range service.keys("environment") {
			if variables := service.child("environment"); variables.has(variable) {
				entries = append(entries, variable+"="+variables.text(variable))
			}
		}
	}
	return entries
}

// Env lists the variables that the stack's containers were given, as NAME=value.
func (s *Stack) Env() []string { return s.project.environment() }

// StartError is the failure of containers that may have printed their variables.
type StartError struct {
	error
	// Env is as for a Stack.
	Env []string
}

func (e StartError) Unwrap() error { return e.error }

// BuildArgs lists the arguments of a program's builds as NAME=value. A program that does not render has none.
func BuildArgs(program spec.Program, scope programs.Scope) (entries []string) {
	stack, _ := programs.Program(program).RenderStack(scope)
	for _, c := range append(slices.Collect(maps.Values(stack.Sides)), stack.Target) {
		if c.Build != nil {
			entries = append(entries, process.Entries(c.Build.Args)...)
		}
	}
	return entries
}
