package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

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
