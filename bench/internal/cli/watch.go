package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/progress"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

const watchInterval = 250 * time.Millisecond

func watchCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "watch RESULTS_DIR -- COMMAND...",
		Short: "Run a command, such as terraform apply, and show its benchmarks' progress",
		Long: "Run a command and show the progress of the runs that it makes under RESULTS_DIR,\n" +
			"since Terraform prints none for a resource. It ends with the newest report's table,\nand exits as the command did. " +
			"Of Terraform's -json output it shows only what was done,\nthe outputs, and every warning and error.",
		Example: "  bench watch results -- terraform apply -auto-approve -json",
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.ArgsLenAtDash() != 1 || len(args) < 2 {
				return errors.New("watch takes a results folder, then --, and then the command to run")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			// File times come from a coarser clock than this one.
			w := watcher{root: args[0], since: time.Now().Add(-50 * time.Millisecond), display: progress.NewDisplay(cmd.ErrOrStderr())}
			log := &terraformLog{out: w.display.Beside(cmd.OutOrStdout())}
			err := w.follow(cmd.Context(), args[1:], log, w.display.Beside(cmd.ErrOrStderr()))
			log.flush()
			// Errors come last, where the table cannot push them off the screen.
			defer fmt.Fprint(cmd.ErrOrStderr(), log.errors)
			return cmp.Or(err, failed(w.printNewestReport(cmd.OutOrStdout())))
		},
	}
}

type watcher struct {
	root    string
	since   time.Time
	display *progress.Display
}

func (w watcher) follow(ctx context.Context, command []string, stdout, stderr io.Writer) error {
	child := exec.CommandContext(ctx, command[0], command[1:]...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, stdout, stderr
	child.Cancel = func() error { return child.Process.Signal(os.Interrupt) }
	// Terraform abandons its work at a second interrupt, so it gets only this one and not also the terminal's.
	child.SysProcAttr = host.OwnSession()
	if err := child.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()
	defer w.display.Show(result.Progress{Phase: result.Done})
	for ticks := time.Tick(watchInterval); ; {
		select {
		case <-ticks:
			if p, found := w.current(); found {
				w.display.Show(p)
			}
		case err := <-ended:
			if exit, found := errors.AsType[*exec.ExitError](err); found {
				return exitError{status: max(exit.ExitCode(), exitFailed)}
			}
			return failed(err)
		}
	}
}

// folders lists the root and the two levels below it, where the provider puts runs and reports.
func (w watcher) folders() []string {
	folders := []string{w.root}
	for _, pattern := range []string{"*", "*/*"} {
		matches, _ := fs.Glob(os.DirFS(w.root), pattern) // the patterns are valid
		for _, match := range matches {
			folders = append(folders, filepath.Join(w.root, match))
		}
	}
	return folders
}

// current returns the progress of the run that has the fleet, or else of any other new one.
func (w watcher) current() (best result.Progress, found bool) {
	for _, dir := range w.folders() {
		p, written, err := store.ReadProgress(dir)
		if err != nil || written.Before(w.since) {
			continue
		}
		if !found || best.Phase == result.Done || best.Phase == result.Waiting && p.Phase != result.Done {
			best, found = p, true
		}
	}
	return best, found
}

func (w watcher) printNewestReport(out io.Writer) error {
	newest, when := "", w.since
	for _, dir := range w.folders() {
		if info, err := os.Stat(store.HTMLPath(dir)); err == nil && info.ModTime().After(when) {
			newest, when = dir, info.ModTime()
		}
	}
	if newest == "" {
		return nil
	}
	var builder judge.Builder
	if err := store.Each(newest, builder.Add); err != nil {
		return err
	}
	return printReport(out, builder.Report(), newest)
}
