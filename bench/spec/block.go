package spec

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// A schema lists what a block may hold.
type schema struct {
	required, optional []string // attributes
	single, named      []string // blocks: at most one without a label, any number with one
	repeated           []string // blocks: any number without a label
	routed             []string // blocks: any number, labelled by a method and a path
}

func (s schema) hcl() *hcl.BodySchema {
	var out hcl.BodySchema
	for _, name := range slices.Concat(s.required, s.optional) {
		out.Attributes = append(out.Attributes, hcl.AttributeSchema{Name: name})
	}
	for _, name := range slices.Concat(s.single, s.repeated) {
		out.Blocks = append(out.Blocks, hcl.BlockHeaderSchema{Type: name})
	}
	for _, name := range s.named {
		out.Blocks = append(out.Blocks, hcl.BlockHeaderSchema{Type: name, LabelNames: []string{"name"}})
	}
	for _, name := range s.routed {
		out.Blocks = append(out.Blocks, hcl.BlockHeaderSchema{Type: name, LabelNames: []string{"method", "path"}})
	}
	return &out
}

// content reads a block's body, and refuses what is unknown, missing or repeated.
func (s schema) content(b *hcl.Block) (*hcl.BodyContent, hcl.Diagnostics) {
	content, diags := b.Body.Content(s.hcl())
	for _, name := range s.required {
		if content.Attributes[name] == nil {
			diags = append(diags, errorAt(b.DefRange, "This %s block needs a value for %q", b.Type, name))
		}
	}
	for _, name := range s.single {
		if blocks := content.Blocks.OfType(name); len(blocks) > 1 {
			diags = append(diags, errorAt(blocks[1].DefRange, "Only one %s block is allowed here; the first is on line %d",
				name, blocks[0].DefRange.Start.Line))
		}
	}
	return content, diags
}

// A decoder reads one top-level block, and remembers where each field was written.
type decoder struct {
	*loader
	file   file
	budget *budget
	// heir names the target for which a template is read.
	heir   string
	ranges map[string]hcl.Range
	// muted holds the fields that could not be read. A rule that they break
	// would only repeat that error.
	muted map[string]bool
}

// A block is the body of a top-level or nested block. One that is absent has no
// attributes, so reading from it gives the defaults.
type block struct {
	*decoder
	prefix  string // of its fields: "" or "ramp."
	schema  schema
	content *hcl.BodyContent
}

func (d *decoder) open(field string, b *hcl.Block, s schema) block {
	content, diags := s.content(b)
	d.diags = append(d.diags, diags...)
	opened := block{decoder: d, schema: s, content: content}
	if field != "" {
		opened.prefix = field + "."
	}
	d.ranges[field] = b.DefRange
	for name, attr := range content.Attributes {
		d.ranges[opened.prefix+name] = attr.Expr.Range()
	}
	for _, name := range s.required {
		if !opened.has(name) {
			d.muted[opened.prefix+name] = true
		}
	}
	return opened
}

// report places each problem at its field, or else at the nearest block around it.
func (d *decoder) report(ps problems) {
	for _, p := range ps {
		for field := p.field; !d.muted[field]; field = field[:max(strings.LastIndex(field, "."), 0)] {
			if where, ok := d.ranges[field]; ok {
				d.diags = append(d.diags, errorAt(where, "%s %s", p.field, p.message))
				break
			}
		}
	}
}

// refuse reports a field that cannot be read.
func (b block) refuse(name, format string, args ...any) {
	var ps problems
	ps.addf(b.prefix+name, format, args...)
	b.report(ps)
	b.muted[b.prefix+name] = true
}

func (b block) has(name string) bool { return b.content.Attributes[name] != nil }

// first returns the nested block of that type, or nil.
func (b block) first(name string) *hcl.Block {
	if blocks := b.content.Blocks.OfType(name); len(blocks) > 0 {
		return blocks[0]
	}
	return nil
}

// labelled spells the field of a nested block that has a name.
func labelled(kind, name string) string { return kind + `["` + name + `"]` }

// labelOf returns a block's name. Terraform normalises its strings, so an accent must have one spelling here too.
func labelOf(b *hcl.Block) string { return cty.NormalizeString(b.Labels[0]) }

// distinct returns the blocks of a type but for repeats of a name, which it
// reports. If there are more than limit, it reports that and returns none.
func distinct(content *hcl.BodyContent, kind string, limit int, diags *hcl.Diagnostics) hcl.Blocks {
	blocks := content.Blocks.OfType(kind)
	if len(blocks) > limit {
		*diags = append(*diags, errorAt(blocks[limit].DefRange, "At most %d %s blocks are allowed here", limit, kind))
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
			*diags = append(*diags, errorAt(b.LabelRanges[0], "%s %q is already declared on line %d. Rename or remove one of them", kind, name, line))
		} else {
			lines[name] = b.LabelRanges[0].Start.Line
		}
		return taken
	})
}

func (b block) nested(name string, s schema) block {
	if inner := b.first(name); inner != nil {
		return b.open(b.prefix+name, inner, s)
	}
	return block{decoder: b.decoder, prefix: b.prefix + name + ".", content: &hcl.BodyContent{}}
}
