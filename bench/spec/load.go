package spec

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/rampbench/terraform-provider-bench/backend"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
	"github.com/rampbench/terraform-provider-bench/proxies"
	"github.com/rampbench/terraform-provider-bench/specs"
)

var fileSchema = specfile.Schema{Named: []string{"profile", "limits", "target", "origins", "fleet", "suite", "template", "benchmark"}}

var builtinSpecs = map[string]fs.FS{"specs": specs.FS, "proxies": proxies.FS, "backend": backend.FS}

// Load reads the built-in specs and then each path: a file, or a folder that is
// searched for *.hcl and *.hcl.json. A block from a path replaces the built-in
// one of that name. The error lists the problems, each with its file and line.
func Load(paths ...string) (*Spec, error) {
	return decodeSpec(specfile.Read(nil, fileSchema, builtinSpecs, paths))
}

// LoadContext is Load, but returns as soon as ctx ends, with an error that wraps ctx's.
func LoadContext(ctx context.Context, paths ...string) (*Spec, error) {
	return LoadWithVars(ctx, nil, paths...)
}

// LoadWithVars is LoadContext with new values for some of the targets' vars. A key is a var's name, which sets
// it in every target that has it, or TARGET:NAME. A value is written as in HCL, but a text needs no quotes.
func LoadWithVars(ctx context.Context, vars map[string]string, paths ...string) (*Spec, error) {
	var s *Spec
	var err error
	// Evaluation ends with ctx, but a read from a pipe or a terminal cannot.
	done := make(chan struct{})
	go func() {
		defer close(done)
		l := specfile.Read(ctx.Done(), fileSchema, builtinSpecs, paths)
		if len(vars) > 0 {
			l.Overrides, l.Overridden = vars, map[string][]string{}
		}
		s, err = decodeSpec(l)
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("interrupted while reading the spec: %w", err)
	}
	return s, err
}

func decodeSpec(l *specfile.Loader) (*Spec, error) {
	s := &Spec{
		Origins: specfile.DecodeAll(l, "origins", originsSchema, decodeOrigins),
		Limits:  specfile.DecodeAll(l, "limits", limitsSchema, decodeLimits),
		Suites:  specfile.DecodeAll(l, "suite", suiteSchema, decodeSuite),
		Fleets:  specfile.DecodeAll(l, "fleet", fleetSchema, decodeFleet),
	}
	s.TargetVariants, s.ProfileVariants, s.Overridden = l.Expand("target"), l.Expand("profile"), l.Overridden
	specfile.DecodeAll(l, "template", templateSchema, decodeTemplate)
	s.Targets = specfile.DecodeAll(l, "target", targetSchema, decodeTarget)
	s.Profiles = specfile.DecodeAll(l, "profile", profileSchema.Lenient(), func(b specfile.Block) Profile { return decodeProfile(b, s.Origins) })
	// A benchmark would repeat the problems of the blocks that it names.
	if !l.Diags.HasErrors() {
		s.Benchmarks = specfile.DecodeAll(l, "benchmark", benchmarkSchema, s.decodeBenchmark)
	}
	if err := l.Sources.Err(l.Diags, problem.InFile); err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(l.Overrides)) {
		if s.Overridden[key] == nil {
			return nil, fmt.Errorf("the var %q changes no target. A target must declare it in its vars and use it, and for_each must not set it. %s", key, problem.ChoicesIn(key, l.Settable(key)))
		}
	}
	for name, suite := range s.Suites {
		suite.Targets = withVariants(suite.Targets, s.TargetVariants)
		s.Suites[name] = suite
	}
	return s, nil
}
