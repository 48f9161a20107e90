// Flows does for the workflows' make targets what is too much for a script.
//
//	flows sweep                   remove from AWS what examples/aws made and is past its time
//	flows preview MINUTES SPEC... say how long tonight's benchmark takes, and fail if its history cannot be opened
//	flows record                  print the built-in specs and the workflows' benchmarks, resolved
//	flows review RECORD <PLAN     say in Markdown what the change from a record does to the trends
//	flows subjects                print each container target and its suite, as a job matrix
//	flows weekly                  print the names of the weekly's benchmarks, as a job matrix
//	flows group SUITE [SPEC...]   print the targets of a suite
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// benchmarksFile is relative to the top of the checkout, where the scripts run.
const benchmarksFile = ".ci/benchmarks.hcl"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdin, os.Stdout, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "flows:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, stdin io.Reader, stdout io.Writer, args []string) error {
	command := strings.Join(args, " ")
	if command == "sweep" {
		return sweep(ctx, stdout, awsCommand, time.Now())
	}
	if len(args) >= 2 && args[0] == "group" {
		return printGroup(stdout, args[1], args[2:])
	}
	if len(args) >= 2 && args[0] == "preview" {
		return preview(ctx, stdout, args[1], args[2:])
	}
	builtin, err := spec.Load(benchmarksFile)
	switch {
	case err != nil:
		return err
	case command == "record":
		return json.NewEncoder(stdout).Encode(builtin)
	case command == "subjects":
		return json.NewEncoder(stdout).Encode(containerSubjects(builtin))
	case command == "weekly":
		names := slices.Sorted(maps.Keys(builtin.Benchmarks))
		return json.NewEncoder(stdout).Encode(slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, "weekly-") }))
	case len(args) == 2 && args[0] == "review":
		return review(stdout, args[1], builtin, stdin)
	}
	return fmt.Errorf("%q is none of: sweep, preview MINUTES SPEC..., record, review RECORD, subjects, weekly, group SUITE [SPEC...]", command)
}

// A subject is one job of the smoke workflow. Without a suite, the target takes a profile.
type subject struct {
	Target string `json:"target"`
	Suite  string `json:"suite"`
}

func containerSubjects(s *spec.Spec) (subjects []subject) {
	for _, name := range slices.Sorted(maps.Keys(s.Targets)) {
		if s.Targets[name].Container.Source == "" {
			continue
		}
		found := subject{Target: name}
		for _, suite := range slices.Sorted(maps.Keys(s.Suites)) {
			if found.Suite == "" && slices.Contains(s.Suites[suite].Targets, name) {
				found.Suite = suite
			}
		}
		subjects = append(subjects, found)
	}
	return subjects
}

func printGroup(out io.Writer, name string, paths []string) error {
	s, err := spec.Load(paths...)
	if err != nil {
		return err
	}
	suite, err := s.Suite(name)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, strings.Join(suite.Targets, ","))
	return err
}
