//go:build linux

// Rivals measures `bench load` beside wrk, h2load and vegeta, and prints Markdown tables.
//
// Every run gets a fresh one-process nginx on loopback, pinned to one core,
// with the generator pinned to another. Absolute figures drift on a shared
// machine, so tools take turns in rotating order and are compared
// within each round.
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
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout, os.Stderr, os.Args[1:])
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "rivals:", err)
		os.Exit(1)
	}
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
	tools := flags.String("tools", strings.Join(names(standard("")), ","), "the generators to run")
	bench := flags.String("bench", "bin/bench", "the bench binary")
	flags.StringVar(&o.baseline, "baseline", "", "the tool that ratios divide by (default wrk; vegeta when paced)")
	flags.IntVar(&o.rounds, "rounds", 5, "runs of each generator in each case")
	flags.DurationVar(&o.duration, "duration", 5*time.Second, "length of a run, in whole seconds")
	flags.Func("extra", "a further bench binary, as `NAME=PATH`; may be repeated", func(value string) error {
		name, path, _ := strings.Cut(value, "=")
		if name == "" || path == "" {
			return errors.New("want NAME=PATH")
		}
		if slices.Contains(names(append(standard(""), extras...)), name) {
			return fmt.Errorf("the name %s is taken", name)
		}
		extras = append(extras, tool{name, path, benchLoad{}})
		return nil
	})
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	var casesErr, toolsErr error
	o.workloads, casesErr = pick(workloads, *cases)
	o.tools, toolsErr = pick(standard(*bench), *tools)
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

func names[T fmt.Stringer](all []T) []string {
	out := make([]string, len(all))
	for i, item := range all {
		out[i] = item.String()
	}
	return out
}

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
	tools := slices.DeleteFunc(slices.Clone(o.tools), func(t tool) bool { return !t.driver.supports(w) })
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
