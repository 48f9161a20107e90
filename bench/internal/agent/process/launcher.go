//go:build linux

package process

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
)

// launch is the program that the launcher waits for, and then becomes.
type launch struct {
	Path, Dir string
	Args, Env []string
	CPUs      []int
}

func newLaunch(cfg Config) (launch, error) {
	if len(cfg.Command) == 0 {
		return launch{}, errors.New("the command is empty")
	}
	name := cfg.Command[0]
	if cfg.Dir != "" && strings.Contains(name, "/") && !filepath.IsAbs(name) {
		name = cfg.Dir + "/" + name
	}
	path, err := LookPath(name)
	if err != nil {
		return launch{}, err
	}
	return launch{Path: path, Dir: cfg.Dir, Args: cfg.Command, Env: cfg.environment(), CPUs: cfg.CPUs}, nil
}

// send hands the launcher its program, and waits for the exec, which closes the socket. Anything that the launcher writes is a failure.
func (l launch) send(launcher io.ReadWriter) error {
	if err := gob.NewEncoder(launcher).Encode(l); err != nil {
		return fmt.Errorf("send the command: %w", err)
	}
	failure, err := io.ReadAll(launcher)
	if len(failure) > 0 {
		return errors.New(string(failure))
	}
	if err != nil {
		return fmt.Errorf("wait for the exec: %w", err)
	}
	return nil
}

// runLauncher is the launcher's main function. It returns only on failure.
func runLauncher() error {
	if err := keepOnlyStandardFiles(); err != nil {
		return err
	}
	caller := os.NewFile(launcherFD, "launcher")
	var l launch
	if err := gob.NewDecoder(caller).Decode(&l); err != nil {
		return fmt.Errorf("wait for the command: %w", err)
	}
	err := l.exec()
	fmt.Fprint(caller, err)
	return err
}

// keepOnlyStandardFiles withholds from the program the launcher's socket, and whatever the caller inherited.
func keepOnlyStandardFiles() error {
	open, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return fmt.Errorf("list descriptors: %w", err)
	}
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return nil
}

func (l launch) exec() error {
	// Entering a cpuset resets affinity, so this comes after.
	if len(l.CPUs) > 0 {
		if err := host.PinSelf(l.CPUs); err != nil {
			return err
		}
	}
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return fmt.Errorf("read the descriptor limit: %w", err)
	}
	files.Cur = files.Max
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return fmt.Errorf("raise the descriptor limit: %w", err)
	}
	if l.Dir != "" {
		if err := os.Chdir(l.Dir); err != nil {
			return err
		}
	}
	return fmt.Errorf("exec %s: %w", l.Path, syscall.Exec(l.Path, l.Args, l.Env))
}
