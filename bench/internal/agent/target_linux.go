package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/container"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const versionTimeout = 10 * time.Second

var errNoTarget = errors.New("no target was started")

func (a *agent) StartTarget(order TargetOrder, reply *TargetStart) error {
	return a.locked(func() (err error) {
		p := a.furnished
		if p == nil {
			if p, err = a.prepare(); err != nil {
				return err
			}
		}
		if p.scope.SourceDir = order.SourceDir; order.SourceDir != "" {
			if _, err := os.Stat(order.SourceDir); err != nil {
				return fmt.Errorf("its source was removed during the run: %w", err)
			}
		}
		for _, address := range order.Origins {
			p.scope.Origins = append(p.scope.Origins, endpoint(address))
		}
		if err := p.provide(order.TLS); err != nil {
			return err
		}
		p.free = freeDisk(p.scope.Workdir) // the fixtures are in place by now
		if order.Runtime == spec.ContainerRuntime {
			if err := writeFile(p.scope.Workdir, containersFile, []byte(order.Image), 0o644); err != nil {
				return err
			}
			err = a.startContainer(p, order.Program)
		} else {
			err = a.startProcess(p, order.Program, &a.post.Limits)
		}
		if p.instance != nil {
			a.target = p
		}
		switch {
		case a.ctx.Err() != nil:
			return fmt.Errorf("the agent was stopped: %w", context.Cause(a.ctx))
		case err != nil:
			reply.Failure, reply.Disk = err.Error(), p.fullDisk()
		}
		reply.WorkdirInMemory, reply.Environment, reply.PrivateEnv = inMemory(p.scope.Workdir), p.publicEnv, p.privateEnv()
		reply.Listen, reply.Files, reply.Command, reply.Workdir, reply.Startup = p.listen, p.files, p.command, p.scope.Workdir, p.startup
		// An application is asked once it has settled.
		if p.version != nil && (p.setting == nil || err != nil) {
			reply.Version = p.version(a.ctx)
		}
		return nil
	})
}

func (a *agent) PrepareImages(order ImageOrder, reply *Prepared) error {
	return a.locked(func() error {
		p, err := a.prepare()
		if err != nil {
			return err
		}
		// Images cannot depend on where the origins and the mock will be, but the block must still render.
		p.scope.Mock = p.scope.Listen
		p.scope.Origins = slices.Repeat([]spec.Endpoint{p.scope.Listen}, a.post.Profile.Origins.Count)
		if a.post.Profile.TLS != "" {
			err = p.provide(&Certificate{})
		} else {
			err = p.provide(nil)
		}
		if err != nil {
			return err
		}
		ctx, cancel := a.preparing()
		defer cancel()
		if reply.Images, err = container.Prepare(ctx, order.Program, p.scope, order.NoPull); err != nil {
			reply.Failure = "its images could not be had: " + err.Error()
			reply.hideInherited(container.BuildArgs(order.Program, p.scope))
		}
		return a.ctx.Err()
	})
}

func (a *agent) preparing() (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(a.ctx, prepareTimeout, fmt.Errorf("it took longer than %v", prepareTimeout))
}

// provide writes the certificate and the empty access log that the profile calls for.
func (p *program) provide(certificate *Certificate) error {
	var errs []error
	write := func(name string, data []byte, mode os.FileMode) string {
		errs = append(errs, writeFile(p.scope.Workdir, name, data, mode))
		return filepath.Join(p.scope.Workdir, name)
	}
	if certificate != nil {
		p.scope.TLS = &spec.TLSFiles{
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

// processVersion asks the program that runs. It is empty if that does not say.
func processVersion(ctx context.Context, launch spec.Launch, dir string) string {
	if len(launch.VersionCommand) == 0 {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	// Some programs print their version and then exit with an error.
	output, _ := process.Run(ctx, process.Config{Command: launch.VersionCommand, Env: launch.Env, Dir: dir})
	return process.FindVersion(launch.VersionPattern, output)
}

func (a *agent) Output(_ None, output *string) error {
	return a.locked(func() error {
		if a.target != nil {
			*output = a.target.output()
		}
		return nil
	})
}

func (a *agent) Inspect(_ None, reply *Inspection) error {
	return a.locked(func() (err error) {
		if a.target == nil {
			return errNoTarget
		}
		if sockets, err := a.target.Sockets(int(a.target.listen.Port())); err == nil {
			reply.Sockets = &sockets
		}
		reply.Confinement, err = a.target.Confinement()
		return err
	})
}

func (a *agent) StopTarget(_ None, reply *TargetEnd) error {
	return a.locked(func() error {
		p := a.target
		if p == nil {
			return nil
		}
		// What it prints on being stopped would push out what it printed under load.
		reply.Output = p.output()
		a.target, a.programs = nil, nil
		_ = p.Stop() // it fails in the same way when the agent cleans up
		if p.scope.AccessLog == "" {
			return nil
		}
		var lines lineCounter
		if log, err := os.Open(p.scope.AccessLog); err == nil { // one that the target removed has no lines
			_, err = io.Copy(&lines, log)
			if err = errors.Join(err, log.Close()); err != nil {
				return err
			}
		}
		reply.LogLines = new(max(int64(lines)-p.probes, 0))
		return nil
	})
}

type lineCounter int64

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte{'\n'}))
	return len(p), nil
}
