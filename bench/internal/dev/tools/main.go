// Tools makes the programs that the checkout needs available in .tools/bin.
//
//	go run ./bench/internal/dev/tools [-optional | -any] NAME...
//
// A working program on PATH or in /usr/sbin is linked as it is. Any other is
// unpacked below .tools. Nothing needs root, and nothing is installed system-wide.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout, os.Stderr, os.Args[1:])
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "tools:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, stdout, stderr io.Writer, args []string) error {
	flags := flag.NewFlagSet("tools", flag.ContinueOnError)
	flags.SetOutput(stderr)
	optional := flags.Bool("optional", false, "name and skip the programs that cannot be had")
	anyOne := flags.Bool("any", false, "provide one of the programs, preferring one that is present, and print its name")
	if err := flags.Parse(args); err != nil {
		return err
	}
	programs, err := lookUp(flags.Args())
	if err != nil {
		return err
	}
	box, err := checkoutToolbox(stderr)
	if err != nil {
		return err
	}
	lock := flock.New(filepath.Join(box.dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%s belongs to another user, as it does after a run with sudo; take the checkout back with `sudo chown -hR \"$USER:\" .`", box.dir)
	} else if err != nil {
		return fmt.Errorf("lock %s: %w", box.dir, err)
	}
	defer lock.Close()

	if *anyOne {
		name, err := box.provideAny(ctx, programs)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(stdout, name)
		return err
	}
	return box.provideAll(ctx, programs, *optional)
}

func checkoutToolbox(log io.Writer) (*toolbox, error) {
	checkout, found := testparts.Checkout()
	if !found {
		return nil, errors.New("run this from inside the checkout")
	}
	// An ordinary user's PATH often lacks the folder in which servers are installed.
	search := append(filepath.SplitList(os.Getenv("PATH")), "/usr/sbin")
	return newToolbox(filepath.Join(checkout, ".tools"), search, log)
}
