//go:build linux

// Rivals measures `bench load` beside other generators, and prints Markdown tables.
// They are wrk, h2load, vegeta, a bare epoll loop, and the clients of grpc-go,
// coder/websocket and quic-go.
//
// Every run gets a fresh server on loopback, pinned to one core, with the
// generator pinned to another. The server is a one-process nginx for HTTP/1.1
// and HTTP/2, and otherwise that of the rival's library. Absolute figures drift
// on a shared machine, so tools take turns in rotating order and are compared
// within each round.
//
// The generators and servers written in Go are this same program, which starts
// itself as `rivals generate` and `rivals serve`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

func main() {
	if err := dispatch(os.Args[1:]); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "rivals:", err)
		os.Exit(1)
	}
}

func dispatch(args []string) error {
	if command := findSubcommand(args); command != nil {
		return command(os.Stdout, args[1:])
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return run(ctx, os.Stdout, os.Stderr, args)
}

type options struct {
	workloads []workload
	tools     []tool
	baseline  string // empty: each workload's own
	rounds    int
	duration  time.Duration
}

func parseOptions(stderr io.Writer, args []string) (options, error) {
	var (
		o      options
		extras []tool
	)
	flags := flag.NewFlagSet("rivals", flag.ContinueOnError)
	flags.SetOutput(stderr)
	cases := flags.String("cases", strings.Join(names(workloads), ","), "the cases to run")
	tools := flags.String("tools", strings.Join(names(standard("", "")), ","), "the generators to run")
	bench := flags.String("bench", "bin/bench", "the bench binary")
	flags.StringVar(&o.baseline, "baseline", "", "the tool that ratios divide by (default: each case's rival)")
	flags.IntVar(&o.rounds, "rounds", 5, "runs of each generator in each case")
	flags.DurationVar(&o.duration, "duration", 5*time.Second, "length of a run, in whole seconds")
	flags.Func("extra", "a further bench binary, as `NAME=PATH`; may be repeated", func(value string) error {
		name, path, _ := strings.Cut(value, "=")
		if name == "" || path == "" {
			return errors.New("want NAME=PATH")
		}
		if slices.Contains(names(append(standard("", ""), extras...)), name) {
			return fmt.Errorf("the name %s is taken", name)
		}
		extras = append(extras, tool{name, path, benchLoad{}})
		return nil
	})
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	self, err := os.Executable()
	if err != nil {
		return o, err
	}
	var casesErr, toolsErr error
	o.workloads, casesErr = pick(workloads, *cases)
	o.tools, toolsErr = pick(standard(*bench, self), *tools)
	o.tools = append(o.tools, extras...)
	switch {
	case casesErr != nil || toolsErr != nil:
		return o, errors.Join(casesErr, toolsErr)
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case o.rounds < 1:
		return o, errors.New("-rounds must be at least 1")
	case o.duration < time.Second || o.duration%time.Second != 0:
		return o, errors.New("-duration must be whole seconds, as wrk takes nothing finer")
	case o.baseline != "" && !slices.Contains(names(o.tools), o.baseline):
		return o, fmt.Errorf("-baseline %s is not among the tools", o.baseline)
	}
	return o, nil
}

func names[T fmt.Stringer](all []T) []string { return seq.Map(all, T.String) }

// pick returns the items named in a comma-separated list.
func pick[T fmt.Stringer](all []T, list string) ([]T, error) {
	var picked []T
	for name := range strings.SplitSeq(list, ",") {
		at := slices.Index(names(all), name)
		if at < 0 {
			return nil, fmt.Errorf("%q is not one of %s", name, strings.Join(names(all), ", "))
		}
		picked = append(picked, all[at])
	}
	return picked, nil
}

func run(ctx context.Context, stdout, stderr io.Writer, args []string) error {
	o, err := parseOptions(stderr, args)
	if err != nil {
		return err
	}
	rig, err := newRig(o.tools)
	if err != nil {
		return err
	}
	fmt.Fprintf(stdout, "%s. Medians of %d rounds of %s; ratios are medians of per-round ratios.\n", rig, o.rounds, o.duration)
	var errs []error
	for _, w := range o.workloads {
		c, err := compare(ctx, stderr, rig, w, o)
		if err != nil {
			return err
		}
		if len(c.entries) == 0 {
			fmt.Fprintf(stderr, "%s: none of these generators takes part\n", w)
			continue
		}
		fmt.Fprint(stdout, "\n", c.markdown())
		errs = append(errs, c.verdict())
	}
	return errors.Join(errs...)
}

// compare runs every round of one workload.
func compare(ctx context.Context, progress io.Writer, rig rig, w workload, o options) (comparison, error) {
	tools := seq.Filter(o.tools, func(t tool) bool { return t.driver.supports(w) })
	c := comparison{workload: w, baseline: o.baseline}
	for _, t := range tools {
		c.entries = append(c.entries, entry{name: t.name, ours: t.driver == benchLoad{}})
	}
	for round := range o.rounds {
		for _, i := range rotation(len(tools), round) {
			fmt.Fprintf(progress, "%s, round %d of %d: %s\n", w, round+1, o.rounds, tools[i])
			m, err := rig.measure(ctx, tools[i], w, o.duration)
			if ctx.Err() != nil {
				return c, ctx.Err()
			}
			m.fault = err
			c.entries[i].rounds = append(c.entries[i].rounds, m)
		}
	}
	return c, nil
}

// rotation returns the order of n tools in a round, so that each goes first in turn.
func rotation(n, round int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = (i + round) % n
	}
	return order
}
