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
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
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
	box, err := checkoutToolbox(ctx, stderr)
	if err != nil {
		return err
	}
	lock := flock.New(filepath.Join(box.dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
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

func checkoutToolbox(ctx context.Context, log io.Writer) (*toolbox, error) {
	cmd := command(ctx, "go", "env", "GOMOD")
	cmd.Stderr = log
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go env GOMOD: %w", err)
	}
	goMod := strings.TrimSpace(string(out))
	if filepath.Base(goMod) != "go.mod" {
		return nil, errors.New("run this from inside the checkout")
	}
	search := append(filepath.SplitList(os.Getenv("PATH")), "/usr/sbin")
	return newToolbox(filepath.Join(filepath.Dir(goMod), ".tools"), search, log)
}
