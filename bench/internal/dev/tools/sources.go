package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hc-install/product"
	"github.com/hashicorp/hc-install/releases"
)

// A source is a place to get a program from.
type source interface {
	fmt.Stringer
	// usable says why this machine cannot use the source, if it cannot.
	usable(b *toolbox) error
	// install puts the named program into the empty folder dir.
	install(ctx context.Context, b *toolbox, name, dir string) (installed, error)
}

// installed is an executable, and the KEY=value settings and first arguments that it needs.
type installed struct {
	path      string
	env, args []string
}

// conda is a package on conda-forge.
type conda struct{ spec string }

var condaClients = []string{"micromamba", "mamba", "conda"}

func (conda) String() string { return "conda-forge" }

func (conda) usable(b *toolbox) error {
	if len(b.onMachine(condaClients...)) == 0 {
		return errors.New("this machine has none of micromamba, mamba and conda")
	}
	return nil
}

func (c conda) install(ctx context.Context, b *toolbox, name, dir string) (installed, error) {
	prefix := filepath.Join(dir, "env") // the clients refuse a folder that exists
	err := runQuietly(command(ctx, b.onMachine(condaClients...)[0], "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", c.spec))
	return installed{path: filepath.Join(prefix, "bin", name)}, err
}

// renamed is a source whose program has another name than the one that it is asked for by.
type renamed struct {
	source
	name string
}

func (r renamed) install(ctx context.Context, b *toolbox, _, dir string) (installed, error) {
	return r.source.install(ctx, b, r.name, dir)
}

// goModule is a main package at a pinned version.
type goModule struct{ query string }

func (goModule) String() string { return "its Go module" }

func (goModule) usable(*toolbox) error { return nil }

func (m goModule) install(ctx context.Context, _ *toolbox, name, dir string) (installed, error) {
	cmd := command(ctx, "go", "install", m.query)
	cmd.Env = append(cmd.Environ(), "GOBIN="+dir, "CGO_ENABLED=0")
	return installed{path: filepath.Join(dir, name)}, runQuietly(cmd)
}

// terraformRelease is HashiCorp's own build, whose signature hc-install verifies.
type terraformRelease struct{ version string }

func (terraformRelease) String() string { return "HashiCorp's releases" }

func (terraformRelease) usable(*toolbox) error { return nil }

func (r terraformRelease) install(ctx context.Context, _ *toolbox, _, dir string) (installed, error) {
	v, err := version.NewVersion(r.version)
	if err != nil {
		return installed{}, err
	}
	release := releases.ExactVersion{Product: product.Terraform, Version: v, InstallDir: dir, Timeout: 10 * time.Minute}
	path, err := release.Install(ctx)
	return installed{path: path}, err
}

func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.WaitDelay = time.Second
	return cmd
}

// runQuietly shows a command's output only if it fails.
func runQuietly(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, tail(string(out)))
	}
	return nil
}

// tail returns the last lines of a program's output, where it says what went wrong.
func tail(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return strings.Join(lines[max(0, len(lines)-10):], "\n")
}
