// Rehearse runs a command against a fleet of network namespaces. It needs Linux and root.
//
//	go run ./bench/internal/dev/rehearse -- COMMAND...
//
// The command finds the fleet in TF_VAR_hosts, TF_VAR_bastion and
// TF_VAR_private_key_file, which examples/ssh reads, and as fleet "rehearsal" in
// the file that BENCH_FLEET_SPEC names. Rehearse exits with the command's
// status, or with 1 if it succeeds but leaves a process or a file on a host.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

func main() {
	argv := os.Args[1:]
	if len(argv) > 0 && argv[0] == "--" {
		argv = argv[1:]
	}
	if len(argv) == 0 {
		fmt.Fprintln(os.Stderr, "usage: rehearse -- COMMAND...")
		os.Exit(2)
	}
	// Ctrl-C reaches the command by itself, and the fleet must outlast its clean-up.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Stdout, os.Stderr, argv)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "rehearse:", err)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			os.Exit(max(1, exit.ExitCode()))
		}
		os.Exit(1)
	}
}
