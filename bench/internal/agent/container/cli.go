//go:build linux

package container

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// queryTimeout bounds a command that only asks the engine something.
	queryTimeout = 20 * time.Second
	outputLimit  = 16 << 10
	errorLimit   = 2 << 10
)

// A tool is a command, with the arguments that every use of it starts with.
type tool struct {
	args []string
	// env is nil for that of this process.
	env []string
}

var docker = tool{}.with("docker")

func (t tool) with(args ...string) tool { return tool{slices.Concat(t.args, args), t.env} }

func (t tool) command(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, t.args[0], t.args[1:]...)
	cmd.Env = t.env
	// A group of its own keeps Ctrl-C from cutting a clean-up short, and lets a
	// cancellation reach the plugin that docker starts.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	return cmd
}

// run returns the standard output. Its error holds the end of what was printed.
func (t tool) run(ctx context.Context, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := t.with(args...).command(ctx)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		if said := strings.TrimSpace(tail(stdout.String(), errorLimit) + tail(stderr.String(), errorLimit)); said != "" {
			err = fmt.Errorf("%w: %s", err, said)
		}
		return "", err
	}
	return strings.TrimSpace(stdout.String()), nil
}

func (t tool) query(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return t.run(ctx, args...)
}

// engineSocket returns the path of the socket that the docker command talks to.
func engineSocket(ctx context.Context) (path string, err error) {
	host := os.Getenv("DOCKER_HOST")
	if host == "" {
		if host, err = docker.query(ctx, "context", "inspect", "--format", "{{.Endpoints.docker.Host}}"); err != nil {
			return "", fmt.Errorf("find the engine's socket: %w", err)
		}
	}
	path, isSocket := strings.CutPrefix(host, "unix://")
	if !isSocket {
		return "", errors.New("a mount sets engine = true, and Docker is not reached through a Unix socket. Set DOCKER_HOST to a unix:// address")
	}
	return path, nil
}

// transcript returns the end of standard output and error together.
func (t tool) transcript(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	out, err := t.with(args...).command(ctx).CombinedOutput()
	return tail(string(out), outputLimit), err
}

func tail(text string, limit int) string {
	return strings.ToValidUTF8(text[max(len(text)-limit, 0):], "")
}

// inspect reads the engine's record of a container or an image.
func inspect[T any](ctx context.Context, kind, name string) (T, error) {
	var record T
	out, err := docker.query(ctx, kind, "inspect", "--format", "{{json .}}", "--", name)
	if err == nil {
		err = json.Unmarshal([]byte(out), &record)
	}
	if err != nil {
		return record, fmt.Errorf("inspect %s %s: %w", kind, name, err)
	}
	return record, nil
}

// Engine returns the versions of Docker and Compose, or an error that says what is missing.
func Engine(ctx context.Context) (string, error) {
	server, err := serverVersion(ctx)
	if err != nil {
		return "", err
	}
	_, compose, err := findCompose(ctx)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Docker %s, Compose %s", server, compose), nil
}

func serverVersion(ctx context.Context) (string, error) {
	version, err := docker.query(ctx, "version", "--format", "{{.Server.Version}}")
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("there is no docker command on PATH. Install Docker Engine and its Compose plugin")
	case err != nil:
		return "", fmt.Errorf("no Docker engine answers. Start it, let this user reach it, or set DOCKER_HOST: %w", err)
	}
	return version, nil
}

// findCompose prefers Docker's plugin to the program that stands alone.
func findCompose(ctx context.Context) (compose tool, version string, err error) {
	for _, compose := range []tool{docker.with("compose"), tool{}.with("docker-compose")} {
		version, err := compose.query(ctx, "version", "--short")
		version = strings.TrimPrefix(version, "v")
		if err == nil && !strings.HasPrefix(version, "1.") {
			return compose, version, nil
		}
	}
	if ctx.Err() != nil {
		return tool{}, "", context.Cause(ctx)
	}
	return tool{}, "", errors.New("neither `docker compose` nor docker-compose gives Compose 2 or later. Install Docker's Compose plugin")
}
