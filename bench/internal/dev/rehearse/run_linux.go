package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testfleet"
)

func run(ctx context.Context, stdout, stderr io.Writer, argv []string) (err error) {
	fleet, err := testfleet.New(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, fleet.Close()) }()
	specFile := filepath.Join(filepath.Dir(fleet.KeyFile), "fleet.hcl") // goes with the fleet
	if err := os.WriteFile(specFile, fleetBlock(fleet.Spec), 0o644); err != nil {
		return err
	}
	hosts, bastion := variables(fleet.Spec)

	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, stdout, stderr
	cmd.Env = append(os.Environ(),
		"TF_VAR_hosts="+hosts, "TF_VAR_bastion="+bastion, "TF_VAR_private_key_file="+fleet.KeyFile, "BENCH_FLEET_SPEC="+specFile)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 30*time.Second
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("%s: %w", argv[0], err)
	}
	return errors.Join(err, checkClean(fleet))
}

// checkClean allows a moment for the processes of a session that has just closed.
func checkClean(fleet *testfleet.Fleet) error {
	for deadline := time.Now().Add(2 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		left := fleet.Leftovers()
		if len(left) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("left on the fleet:\n  %s", strings.Join(left, "\n  "))
		}
	}
}
