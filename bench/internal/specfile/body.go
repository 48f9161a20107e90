package specfile

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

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
