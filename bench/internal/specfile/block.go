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

// A Schema lists what a block may hold.
type Schema struct {
	Required, Optional []string // attributes
	Single, Named      []string // blocks: at most one without a label, any number with one
	Repeated           []string // blocks: any number without a label
	Routed             []string // blocks: any number, labelled by a method and a path
}

func (s Schema) hcl() *hcl.BodySchema {
	var out hcl.BodySchema
	for _, name := range slices.Concat(s.Required, s.Optional) {
		out.Attributes = append(out.Attributes, hcl.AttributeSchema{Name: name})
	}
	for _, name := range slices.Concat(s.Single, s.Repeated) {
		out.Blocks = append(out.Blocks, hcl.BlockHeaderSchema{Type: name})
	}
	for _, name := range s.Named {
		out.Blocks = append(out.Blocks, hcl.BlockHeaderSchema{Type: name, LabelNames: []string{"name"}})
	}
	for _, name := range s.Routed {
		out.Blocks = append(out.Blocks, hcl.BlockHeaderSchema{Type: name, LabelNames: []string{"method", "path"}})
	}
	return &out
}

// A Body is the content of a block, unevaluated. That of an absent block is zero.
type Body struct {
	// Name is the block's first label. Terraform normalises its strings, so an accent has one spelling here too.
	Name    string
	Where   hcl.Range
	content hcl.BodyContent
}

// Open reads a block, which may be nil, and logs what is unknown, missing or repeated in it.
func (s Schema) Open(b *hcl.Block, log *problem.Log) Body {
	if b == nil {
		return Body{}
	}
	content, diags := b.Body.Content(s.hcl())
	log.Add(diags)
	body := Body{Where: b.DefRange, content: *content}
	if len(b.Labels) > 0 {
		body.Name = labelOf(b)
	}
	for _, name := range s.Required {
		if !body.Has(name) {
			log.Errorf(b.DefRange, "This %s block needs a value for %q", b.Type, name)
		}
	}
	for _, name := range s.Single {
		if blocks := body.Blocks(name); len(blocks) > 1 {
			log.Errorf(blocks[1].DefRange, "Only one %s block is allowed here; the first is on line %d", name, blocks[0].DefRange.Start.Line)
		}
	}
	return body
}

func labelOf(b *hcl.Block) string { return cty.NormalizeString(b.Labels[0]) }

// Has reports whether the body has an attribute or a block of that name.
func (b Body) Has(name string) bool { return b.Expr(name) != nil || b.First(name) != nil }

// Expr returns the expression of an attribute, or nil.
func (b Body) Expr(name string) hcl.Expression {
	if attr := b.content.Attributes[name]; attr != nil {
		return attr.Expr
	}
	return nil
}

// Blocks returns the nested blocks of a type.
func (b Body) Blocks(kind string) hcl.Blocks { return b.content.Blocks.OfType(kind) }

// First returns the first nested block of a type, or nil.
func (b Body) First(kind string) *hcl.Block {
	if blocks := b.Blocks(kind); len(blocks) > 0 {
		return blocks[0]
	}
	return nil
}

// Distinct returns the blocks of a type but for repeats of a name, which it
// logs. If there are more than limit, it logs that and returns none.
func (b Body) Distinct(kind string, limit int, log *problem.Log) hcl.Blocks {
	blocks := b.Blocks(kind)
	if len(blocks) > limit {
		log.Errorf(blocks[limit].DefRange, "At most %d %s blocks are allowed here", limit, kind)
		return nil
	}
	lines := map[string]int{}
	return slices.DeleteFunc(blocks, func(b *hcl.Block) bool {
		if len(b.Labels) == 0 {
			return false
		}
		name := cty.NormalizeString(strings.Join(b.Labels, " "))
		line, taken := lines[name]
		if taken {
			log.Errorf(b.LabelRanges[0], "%s %q is already declared on line %d. Rename or remove one of them", kind, name, line)
		} else {
			lines[name] = b.LabelRanges[0].Start.Line
		}
		return taken
	})
}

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
	// VariantOf names the block whose for_each has made this one.
	VariantOf string

	declaration declaration
	scope       *scope
	schema      Schema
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
	value, diags := b.evaluate(b.Expr(name))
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

// FileOf returns the file in which an attribute is written, which its paths are relative to.
func (b Block) FileOf(name string) files.File { return b.files[b.Expr(name).Range().Filename] }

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
