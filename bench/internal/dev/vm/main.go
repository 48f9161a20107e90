// Vm tests bench on the Linux that most users have: cgroup v2, systemd, and a
// login that is not root's. It boots Debian under qemu, with no network device,
// and runs each job there in a login session of its own.
//
//	make test-vm [ARGS='-timeout 1h JOB...']
//
// The same program runs on both sides. On the host it makes the disks and starts
// qemu. In the guest, systemd starts it with -guest, and it runs the jobs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Stdout, os.Args[1:])
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "vm:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, args []string) error {
	flags := flag.NewFlagSet("vm", flag.ContinueOnError)
	timeout := flags.Duration("timeout", time.Hour, "how long everything may take, including the first build of the image")
	guest := flags.Bool("guest", false, "run the jobs here; only the virtual machine passes this")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *guest {
		return runGuest(ctx, out)
	}
	chosen, err := jobsNamed(flags.Args())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, *timeout, fmt.Errorf("it did not finish in %s; allow more time with ARGS='-timeout 2h'", *timeout))
	defer cancel()
	err = runHost(ctx, out, chosen)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
