package spec

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/backend"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
	"github.com/rampbench/terraform-provider-bench/proxies"
	"github.com/rampbench/terraform-provider-bench/specs"
)

var fileSchema = specfile.Schema{Named: []string{"profile", "limits", "target", "origins", "fleet", "suite", "template"}}

var builtinSpecs = map[string]fs.FS{"specs": specs.FS, "proxies": proxies.FS, "backend": backend.FS}

// Load reads the built-in specs and then each path: a file, or a folder that is
// searched for *.hcl and *.hcl.json. A block from a path replaces the built-in
// one of that name. The error lists the problems, each with its file and line.
func Load(paths ...string) (*Spec, error) {
	return decodeSpec(specfile.Read(nil, fileSchema, builtinSpecs, paths))
}

// LoadContext is Load, but returns as soon as ctx ends, with an error that wraps ctx's.
func LoadContext(ctx context.Context, paths ...string) (*Spec, error) {
	var s *Spec
	var err error
	// Evaluation ends with ctx, but a read from a pipe or a terminal cannot.
	done := make(chan struct{})
	go func() {
		defer close(done)
		s, err = decodeSpec(specfile.Read(ctx.Done(), fileSchema, builtinSpecs, paths))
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
	specfile.DecodeAll(l, "template", targetSchema, decodeTemplate)
	s.Targets = specfile.DecodeAll(l, "target", targetSchema, decodeTarget)
	s.Profiles = specfile.DecodeAll(l, "profile", profileSchema, func(b specfile.Block) Profile { return decodeProfile(b, s.Origins) })
	if err := l.Sources.Err(l.Diags, problem.InFile); err != nil {
		return nil, err
	}
	return s, nil
}

// Profile returns the profile of that name, or an error that suggests one.
func (s *Spec) Profile(name string) (Profile, error) { return lookup("profile", name, s.Profiles) }

// Limit returns the limits of that name, or an error that suggests some.
func (s *Spec) Limit(name string) (Limits, error) { return lookup("limits", name, s.Limits) }

// Target returns the target of that name, or an error that suggests one.
func (s *Spec) Target(name string) (Target, error) { return lookup("target", name, s.Targets) }

// Suite returns the suite of that name, or an error that suggests one.
func (s *Spec) Suite(name string) (Suite, error) { return lookup("suite", name, s.Suites) }

// Fleet returns the fleet of that name, or an error that suggests one.
func (s *Spec) Fleet(name string) (Fleet, error) { return lookup("fleet", name, s.Fleets) }

func lookup[T any](kind, name string, blocks map[string]T) (T, error) {
	value, ok := blocks[cty.NormalizeString(name)]
	if !ok {
		return value, fmt.Errorf("unknown %s %q. %s", kind, name, problem.ChoicesIn(name, blocks))
	}
	return value, nil
}
