package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// varsFlag gathers the values of --var, by NAME or TARGET:NAME.
type varsFlag map[string]string

func (varsFlag) String() string { return "" }

func (varsFlag) Type() string { return "var" }

func (v varsFlag) Set(text string) error {
	key, value, found := strings.Cut(text, "=")
	key = strings.TrimSpace(key)
	switch _, taken := v[key]; {
	case !found || key == "":
		return errors.New("it must be NAME=VALUE or TARGET:NAME=VALUE")
	case taken:
		return fmt.Errorf("%s has a value already. To measure several values, use for_each", key)
	}
	v[key] = value
	return nil
}

// checkVars refuses a --var that changes only targets which are not measured.
func checkVars(s *spec.Spec, measured ...spec.Target) (errs error) {
	for _, key := range slices.Sorted(maps.Keys(s.Overridden)) {
		if !slices.ContainsFunc(measured, func(t spec.Target) bool { return slices.Contains(s.Overridden[key], t.Name) }) {
			errs = errors.Join(errs, fmt.Errorf("--var %s changes none of this run's targets. Either they lack that var, or for_each or another --var already sets it. It is a var of %s", key, phrase.List(s.Overridden[key])))
		}
	}
	return errs
}
