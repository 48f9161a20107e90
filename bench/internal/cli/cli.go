// Package cli is the bench command: flags, output and exit statuses. It measures nothing itself.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench"
)

// The exit statuses.
const (
	exitFine   = 0
	exitFailed = 1 // it ran, and a result is failed or invalid
	exitUsage  = 2 // wrong usage or spec: nothing ran
)

// exitError carries an exit status other than exitUsage. Its cause is nil where the output has already said it.
type exitError struct {
	status int
	cause  error
}

func (e exitError) Error() string { return fmt.Sprintf("exit status %d: %v", e.status, e.cause) }

// errReported fails a command whose output has already said why.
var errReported = exitError{status: exitFailed}

// failed makes an error the failure of a command that ran, and not wrong usage. Nil stays nil.
func failed(cause error) error {
	if cause == nil {
		return nil
	}
	if errors.Is(cause, context.Canceled) {
		cause = errors.New("interrupted; what was measured is kept")
	}
	return exitError{exitFailed, cause}
}

// Main runs the command, and returns its exit status.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	root := &cobra.Command{
		Use:           "bench",
		Short:         "Benchmark reverse proxies and HTTP services",
		Example:       "  bench run --target haproxy,nginx --profile quick --out results/first\n  bench load http://localhost:8080/ --rate 2000",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	addGroup(root, "Measure", runCommand(), versusCommand(), bisectCommand(), loadCommand(), watchCommand())
	addGroup(root, "Use the results", reportCommand(), compareCommand(), gateCommand(), publishCommand(), notifyCommand())
	addGroup(root, "Write a spec", initCommand(), listCommand(), validateCommand(), upCommand())
	addGroup(root, "Look after the machines", doctorCommand(), calibrateCommand(), destroyCommand())
	for _, cmd := range root.Commands() {
		if strings.Contains(cmd.Use, "SPEC") {
			completeNames(cmd)
		}
		// A command that takes a DIR first reads a run whose vars are settled.
		if strings.HasPrefix(cmd.Use, cmd.Name()+" [SPEC") {
			cmd.Flags().Var(varsFlag{}, "var", "set one of the targets' vars, as `[TARGET:]NAME=VALUE`; repeatable")
		}
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee '%s --help'", err, cmd.CommandPath())
	})
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	status, err := exitFine, root.ExecuteContext(ctx)
	if exit, found := errors.AsType[exitError](err); found {
		status, err = exit.status, exit.cause
	} else if err != nil {
		status = exitUsage
	}
	if err != nil {
		fmt.Fprintln(stderr, "bench:", err)
	}
	return status
}

// version adds the module's own version, which names the commit, where the build recorded one.
func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Version == "" || info.Main.Version == "(devel)" {
		return bench.Version
	}
	return bench.Version + " (" + info.Main.Version + ")"
}

func require(cmd *cobra.Command, flag string) {
	if err := cmd.MarkFlagRequired(flag); err != nil {
		panic(err) // a misspelt flag in this package
	}
}
