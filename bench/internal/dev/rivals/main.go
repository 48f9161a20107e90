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

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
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

// A workload is one case: what is sent, and what is compared.
type workload struct {
	name, title string
	path        string
	connections int
	rate        int // requests per second; 0 is closed loop
	upload      int // bytes in each request's body
	download    int // bytes in each response's body, where cost per byte is the question
}

func (w workload) String() string { return w.name }

const (
	smallBody = 1 << 10
	largeBody = 100 << 10
)

var workloads = []workload{
	{name: "c100", title: "Closed loop, 100 connections, 1 KiB", path: "/1k", connections: 100},
	{name: "c1k", title: "Closed loop, 1,000 connections, 1 KiB", path: "/1k", connections: 1000},
	{name: "c10k", title: "Closed loop, 10,000 connections, 1 KiB", path: "/1k", connections: 10000},
	{name: "paced", title: "Paced at 10,000 req/s over 1,000 connections", path: "/1k", connections: 1000, rate: 10000},
	{name: "download", title: "100 KiB responses, 100 connections", path: "/100k", connections: 100, download: largeBody},
	{name: "upload", title: "1 MiB uploads, 16 connections", path: "/upload", connections: 16, upload: 1 << 20},
}

func (w workload) paced() bool { return w.rate > 0 }

// bulk returns the payload bytes per request, or 0 where requests are what counts.
func (w workload) bulk() int { return w.upload + w.download }

// mustUse returns how many connections a valid run uses. A paced generator
// may rightly leave idle those that it does not need.
func (w workload) mustUse() int {
	if w.paced() {
		return 1
	}
	return w.connections
}

// rival names the generator to beat.
func (w workload) rival() string {
	if w.paced() {
		return "vegeta"
	}
	return "wrk"
}
