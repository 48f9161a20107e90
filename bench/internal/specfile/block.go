package specfile

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/files"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// A Block is a top-level or nested block that is being decoded. One that is
// absent has no attributes, so reading from it gives the defaults.
//
// A field is a setting's path from the block, as in "ramp.from".
type Block struct {
	*Loader
	Body
	File   files.File
	Budget *eval.Budget
	// ExtendedBy names the target for which a template is read.
	ExtendedBy string

	schema Schema
	// field is the block's own path from the top-level block, and the maps below are keyed by such paths.
	field  string
	ranges map[string]hcl.Range
	// muted holds the fields that could not be read. A rule that they break would only repeat that error.
	muted map[string]bool
}

// Open returns a block inside b, which may be nil, and remembers where its fields are written.
func (b Block) Open(field string, inner *hcl.Block, s Schema) Block {
	b.field, b.schema, b.Body = b.path(field), s, s.Open(inner, &b.Log)
	if inner == nil {
		return b
	}
	b.Place("", b.Where)
	for name, attr := range b.content.Attributes {
		b.Place(name, attr.Expr.Range())
	}
	for _, name := range s.Required {
		if !b.Has(name) {
			b.Mute(name)
		}
	}
	return b
}

// Nested is Open for the one block of a type.
func (b Block) Nested(kind string, s Schema) Block { return b.Open(kind, b.First(kind), s) }

// OpenNamed is Open for a block whose field holds its name, as in scenario["list"].
func (b Block) OpenNamed(inner *hcl.Block, s Schema) Block {
	return b.Open(Labelled(inner.Type, labelOf(inner)), inner, s)
}

// Labelled spells the field of a nested block that has a name.
func Labelled(kind, name string) string { return kind + `["` + name + `"]` }

func (b Block) path(field string) string { return problem.Join(b.field, field) }

// Place says where a field's problems are shown.
func (b Block) Place(field string, where hcl.Range) { b.ranges[b.path(field)] = where }

// Mute hides all later problems of the fields.
func (b Block) Mute(fields ...string) {
	for _, field := range fields {
		b.muted[b.path(field)] = true
	}
}

// Muted reports whether any of the fields is muted, as one that could not be read is.
func (b Block) Muted(fields ...string) bool {
	return slices.ContainsFunc(fields, func(field string) bool { return b.muted[b.path(field)] })
}

// Report logs each problem at its field, or else at the nearest block around it.
func (b Block) Report(ps problem.List) {
	for _, p := range ps {
		for field := b.path(p.Field); !b.muted[field]; field = field[:max(strings.LastIndex(field, "."), 0)] {
			if where, ok := b.ranges[field]; ok {
				b.Errorf(where, "%s %s", b.path(p.Field), p.Message)
				break
			}
		}
	}
}

// Refusef reports a field that cannot be read, and mutes it.
func (b Block) Refusef(field, format string, args ...any) {
	b.Report(problem.List{{Field: field, Message: fmt.Sprintf(format, args...)}})
	b.Mute(field)
}

// Get reads one attribute. It returns fallback for one that is absent or null,
// and for one that is wrong, which it reports.
func Get[T any](b Block, name string, fallback T, as eval.Converter[T]) T {
	if !b.Has(name) {
		return fallback
	}
	value, diags := b.Budget.Evaluate(b.Expr(name), eval.Context(nil))
	switch {
	case b.Add(diags):
		b.Mute(name)
	case !value.IsNull():
		out, err := as(value)
		if err == nil {
			return out
		}
		b.Refusef(name, "%v", err)
	case slices.Contains(b.schema.Required, name):
		b.Refusef(name, "must not be null")
	}
	return fallback
}

// Collector returns the bundle that gathers the files which a block inside b names.
func (b Block) Collector(inner hcl.Range) *files.Collector {
	return &files.Collector{Spec: b.File, Sources: b.Sources, Budget: b.Budget, Block: inner}
}

// AsPath makes a path absolute without opening it: a key may not exist until the fleet does.
func (b Block) AsPath(value cty.Value) (string, error) {
	name, err := eval.AsString(value)
	if err != nil || name == "" {
		return "", err
	}
	named, err := b.File.Sibling(name)
	if err == nil {
		name, err = filepath.Abs(named.Path)
	}
	if err != nil {
		return "", fmt.Errorf("cannot be resolved: %w", err)
	}
	return name, nil
}
