package agent

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/application"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/container"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	// settleTime is how long a server that answers with errors is given to finish starting.
	settleTime = 2 * time.Second
	// Ports to listen on lie below Linux's ephemeral range, where a loaded turn leaves sockets behind.
	lowestPort, portCount = 10000, 22000
)

// instance is a running process tree or container.
type instance interface {
	Done() <-chan struct{}
	Exit() string
	Output() string
	Usage() (store.Usage, error)
	Confinement() (store.Confinement, error)
	Sockets(port int) (store.Sockets, error)
	Stop() error
}

// program is a server started from a spec's process or container block.
type program struct {
	instance
	listen  netip.AddrPort
	scope   spec.Scope
	files   map[string]string
	command []string
	// env lists the variables from the spec as NAME=value, and publicEnv is all of a process's, fit to publish.
	env       []string
	publicEnv map[string]string
	// free is the space that the workdir's disk had before a target's start.
	free    int64
	version func(context.Context) string
	exec    application.Exec
	// began is when the start did, and startup how long it took.
	began   time.Time
	startup time.Duration
	// setting is nil unless the program is an application.
	setting *setting
	// probes counts the answers to readiness requests, which an access log also holds.
	probes int64
}

// prepare gives a program its folder and port.
func (a *agent) prepare() (*program, error) {
	dir, dirErr := a.makeWorkdir()
	self, err := os.Executable()
	if err = errors.Join(dirErr, err); err != nil {
		return nil, err
	}
	listen, err := freePort(a.post.Address)
	return &program{listen: listen, scope: spec.Scope{
		Listen: endpoint(listen), Workdir: dir, Agent: self, Profile: a.post.Profile, Limits: a.post.Limits,
	}}, err
}

func endpoint(address netip.AddrPort) spec.Endpoint {
	return spec.Endpoint{Host: address.Addr().String(), Port: int(address.Port())}
}

func freePort(address netip.Addr) (candidate netip.AddrPort, err error) {
	for range 100 {
		candidate = netip.AddrPortFrom(address, uint16(lowestPort+rand.IntN(portCount)))
		var listener net.Listener
		if listener, err = net.Listen("tcp", candidate.String()); err == nil {
			return candidate, listener.Close()
		}
	}
	return candidate, fmt.Errorf("find a free port: %w", err)
}

func writeFile(dir, name string, data []byte, mode os.FileMode) error {
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	// The umask must not narrow the mode.
	return errors.Join(os.WriteFile(path, data, mode), os.Chmod(path, mode))
}

// startProcess renders and starts a prepared program, and waits until it answers.
func (a *agent) startProcess(p *program, source spec.Program, limits *spec.Limits) error {
	launch, err := source.Render(p.scope)
	if err != nil {
		return err
	}
	p.files, p.command = launch.Files, launch.Command
	p.env, p.publicEnv = process.Entries(launch.Env), process.PublicEnv(launch.Env)
	p.version = func(ctx context.Context) string { return processVersion(ctx, launch, p.scope.Workdir) }
	p.exec = func(ctx context.Context, service string, command []string) (string, error) {
		if service != "" {
			return "", fmt.Errorf("a process has no side service %q", service)
		}
		return process.Run(ctx, process.Config{Command: command, Env: launch.Env, Dir: p.scope.Workdir})
	}
	for name, text := range launch.Files {
		if err := writeFile(p.scope.Workdir, name, []byte(text), cmp.Or(launch.Modes[name], 0o644)); err != nil {
			return err
		}
	}
	started, err := process.Start(process.Config{Command: launch.Command, Env: launch.Env, Dir: p.scope.Workdir, CPUs: a.post.CPUs, Limits: limits})
	if err != nil {
		return err
	}
	p.began = time.Now()
	return a.adopt(p, started)
}

func (a *agent) startContainer(p *program, source spec.Program) error {
	stack, err := container.Start(a.ctx, source, p.scope, a.post.CPUs, a.post.OwnCPUs)
	if failed, found := errors.AsType[container.StartError](err); found {
		p.env = failed.Env
	}
	if err != nil {
		return err
	}
	p.env = stack.Env()
	p.files, p.version, p.exec, p.began = stack.Files(), stack.Version, stack.Exec, stack.Began
	return a.adopt(p, stack)
}

func (a *agent) adopt(p *program, started instance) error {
	p.instance = started
	a.programs, a.cleanups = append(a.programs, p), append(a.cleanups, p.Stop)
	await := p.awaitAnswer
	if p.setting != nil {
		await = p.awaitReady
	}
	err := await(a.ctx)
	p.startup = time.Since(p.began)
	return err
}

func (p *program) awaitAnswer(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	var firstAnswer time.Time
	for {
		status, err := p.probe(ctx)
		if err == nil {
			if p.probes++; firstAnswer.IsZero() {
				firstAnswer = time.Now()
			}
			// An error that lasts is for the load to count.
			if status != http.StatusNotFound && status < http.StatusInternalServerError || time.Since(firstAnswer) > settleTime {
				return nil
			}
		}
		select {
		case <-p.Done():
			return fmt.Errorf("it ended with %s before it answered", p.Exit())
		case <-ctx.Done():
			return fmt.Errorf("it did not answer on its port within %v", startTimeout)
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// probe asks for the profile's path, and returns the status of the answer.
func (p *program) probe(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, max(p.scope.Profile.Timeout, settleTime))
	defer cancel()
	scheme := "http://"
	if p.scope.TLS != nil {
		scheme = "https://"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, scheme+p.listen.String()+p.scope.Profile.Request.Path, nil)
	if err != nil {
		return 0, err
	}
	// A target may answer only the host name or the credentials that the load carries.
	for name, value := range p.scope.Profile.Request.Headers {
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	// The generator checks the certificate, on the connections that count.
	transport := http.Transport{
		DisableKeepAlives: true, DisableCompression: true,
		TLSClientConfig: &tls.Config{ServerName: ServerName, InsecureSkipVerify: true},
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	_ = response.Body.Close()
	return response.StatusCode, nil
}
