package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

const childCommand = "watched-child"

// child takes an exit status and perhaps a folder. There it begins a run, and ends it once interrupted.
func child(args []string) int {
	status, _ := strconv.Atoi(args[0])
	fmt.Println("to stdout")
	fmt.Fprintln(os.Stderr, "to stderr")
	if len(args) == 1 {
		return status
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	err := storeRun(args[1], store.Crashed, func() {
		select {
		case <-ctx.Done():
		case <-time.After(time.Minute):
		}
	})
	if err != nil {
		panic(err)
	}
	return status
}

func storeRun(dir string, ending store.Ending, meanwhile func()) error {
	run, err := store.Create(dir)
	if err != nil {
		return err
	}
	progressErr := run.SetProgress(result.Progress{Target: "mine", Turn: 1, Turns: 1, Phase: result.Ramping, Offered: 1200, Achieved: 1100})
	meanwhile()
	_, beginErr := run.Begin(store.Turn{Target: "mine", Ending: ending, Cause: "its own cause"})
	_, reportErr := bench.Report(dir)
	return errors.Join(progressErr, beginErr, reportErr, run.Close())
}

func self(t *testing.T) string {
	t.Helper()
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWatchPassesOnOutputAndStatusAndIgnoresOldRuns(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	if err := storeRun(root, store.Crashed, func() {}); err != nil {
		t.Fatal(err)
	}
	time.Sleep(200 * time.Millisecond) // longer than watch allows for coarse file times
	for _, status := range []int{0, 1, 7} {
		if stdout, stderr := exits(t, status, "watch", root, "--", self(t), childCommand, strconv.Itoa(status)); stdout != "to stdout\n" || stderr != "to stderr\n" {
			t.Errorf("printed %q and %q", stdout, stderr)
		}
	}
}

func TestWatchShowsProgressPassesOnAnInterruptAndEndsWithTheTable(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt")
	}
	root := filepath.Join(t.TempDir(), "not yet [made]")
	dir := filepath.Join(root, "runs", "one")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	const line = "[1/1] mine  ramp  offered 1,200/s  achieved 1,100/s\n"
	var c call
	go func() {
		for ctx.Err() == nil && !strings.Contains(c.stderr.String(), line) {
			time.Sleep(10 * time.Millisecond)
		}
		interrupt()
	}()
	c.run(ctx, t, 3, "watch", root, "--", self(t), childCommand, "3", dir)
	says(t, c.stderr.String(), line)
	says(t, c.stdout.String(), "mine", "its own cause", "Report: "+store.HTMLPath(dir))
}

func TestAReportOfNothingExitsWith1(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := storeRun(dir, store.Skipped, func() {}); err != nil {
		t.Fatal(err)
	}
	stdout, stderr := exits(t, exitFailed, "report", dir)
	says(t, stdout+stderr, "skipped", "nothing was measured")
}
