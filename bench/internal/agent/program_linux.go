package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/endpoint"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/fromspec"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// program is a server started from a spec's process or container block.
type program struct {
	// instance is nil until a runtime has started it.
	instance
	// TargetStart is as much as is known of the start.
	TargetStart
	assignment *Assignment
	scope      programs.Scope
	// endpoint is where requests go that are no part of a load.
	endpoint endpoint.Endpoint
	// limits is nil for an origin, which has none.
	limits *spec.Limits
	// env lists the variables from the spec as NAME=value.
	env []string
	// free is the space that the workdir's disk had before a target's start.
	free  int64
	began time.Time
	// awaitReady waits until the started program can take requests.
	awaitReady func(*program, context.Context) error
	// renderConfig renders the block that it was started from again.
	renderConfig func(programs.Scope) (config, error)
	// probes counts the answers to readiness requests, which an access log also holds.
	probes int64
	// application is nil unless the program is one.
	application *applicationState
}

// newProgram gives a program its port, and a folder that r frees.
func newProgram(r *role, assignment *Assignment) (*program, error) {
	dir, dirErr := makeWorkdir(r)
	self, err := os.Executable()
	if err = errors.Join(dirErr, err); err != nil {
		return nil, err
	}
	listener, listen, err := listenOnFreePort(assignment.Address)
	if err != nil {
		return nil, err
	}
	scope := fromspec.Scope(assignment.Profile, assignment.Limits)
	scope.Listen, scope.Workdir, scope.Agent = endpointInScope(listen), dir, self
	return &program{
		TargetStart: TargetStart{Listen: listen, Workdir: dir}, assignment: assignment, awaitReady: (*program).awaitAnswer,
		scope: scope, endpoint: endpoint.At(listen),
	}, listener.Close()
}

// aim points a program at its target's URL, if that has one.
func (p *program) aim(target spec.Target) {
	address, err := url.Parse(target.URL)
	if target.URL == "" || err != nil {
		return
	}
	port, _ := strconv.Atoi(cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])) // Parse has checked it
	p.endpoint, p.scope.Listen = endpoint.Of(target), programs.Endpoint{Host: address.Hostname(), Port: port}
}

// provide gives a target's templates its source and origins, and writes the certificate and the empty access log that the profile calls for.
func (p *program) provide(order TargetOrder) error {
	p.scope.SourceDir = order.SourceDir
	if _, err := os.Stat(order.SourceDir); order.SourceDir != "" && err != nil {
		return fmt.Errorf("the build of its source was removed from the cache during the run. Run again: %w", err)
	}
	for _, address := range order.Origins {
		p.scope.Origins = append(p.scope.Origins, endpointInScope(address))
	}
	var errs []error
	write := func(name string, data []byte, mode os.FileMode) string {
		errs = append(errs, writeFile(p.Workdir, name, data, mode))
		return filepath.Join(p.Workdir, name)
	}
	if certificate := order.TLS; certificate != nil {
		p.scope.TLS = &programs.TLSFiles{
			Cert: write("bench-cert.pem", certificate.Cert, 0o644),
			Key:  write("bench-key.pem", certificate.Key, 0o600),
			PEM:  write("bench-cert-and-key.pem", slices.Concat(certificate.Cert, certificate.Key), 0o600),
		}
	}
	if p.scope.Profile.AccessLog {
		p.scope.AccessLog = write("bench-access.log", nil, 0o644)
	}
	return errors.Join(errs...)
}

func endpointInScope(address netip.AddrPort) programs.Endpoint {
	return programs.Endpoint{Host: address.Addr().String(), Port: int(address.Port())}
}

func writeFile(dir, name string, data []byte, mode os.FileMode) error {
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	// The umask must not narrow the mode.
	return errors.Join(os.WriteFile(path, data, mode), os.Chmod(path, mode))
}

// privateEnv leaves out the variables whose values bench itself has supplied, which configs are full of.
func (p *program) privateEnv() []string {
	supplied := []string{p.scope.Workdir, p.scope.SourceDir, p.scope.AccessLog, p.scope.Listen.Host, p.Listen.String()}
	if files := p.scope.TLS; files != nil {
		supplied = append(supplied, files.Cert, files.Key, files.PEM)
	}
	return slices.DeleteFunc(slices.Clone(p.env), func(entry string) bool {
		_, value, _ := strings.Cut(entry, "=")
		return slices.Contains(supplied, value)
	})
}

// publicOutput is for an origin, whose variables the controller is not told.
func (p *program) publicOutput(ctx context.Context) string {
	var secrets scrub.Secrets
	secrets.AddEnv(p.privateEnv()...)
	return secrets.Hide(p.Output(ctx))
}

// hideInherited takes out what a fetch, a pull or a build may have quoted of this process's variables, and of the given ones.
func (p *Prepared) hideInherited(given []string) {
	var secrets scrub.Secrets
	secrets.AddEnv(append(os.Environ(), given...)...)
	p.Failure, p.Output = secrets.Hide(p.Failure), secrets.Hide(p.Output)
}
