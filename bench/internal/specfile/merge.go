package specfile

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// Displaces lists, for an attribute or a type of block, what is not inherited beside it.
type Displaces map[string][]string

// Merged returns the layers as one block, in which the nearest value of each setting counts.
// Nested blocks of the same type and name are merged likewise.
func (l Layers) Merged(s Schema, displaces Displaces) Block {
	merged := *l[len(l)-1].declaration.block
	for _, b := range slices.Backward(l[:len(l)-1]) {
		far := merged.Body
		merged = *b.declaration.block
		merged.Body = mergedBody{merged.Body, far, displaces}
	}
	b := l[0].Open("", &merged, s)
	b.Name = l[0].Name
	return b
}

// Lenient returns the schema of one layer, which may leave any setting to the others.
func (s Schema) Lenient() Schema {
	s.Required, s.Optional = nil, slices.Concat(s.Required, s.Optional)
	return s
}

// A mergedBody is the nearer body, with what only the farther has.
type mergedBody struct {
	hcl.Body
	far       hcl.Body
	displaces Displaces
}

// Content implements hcl.Body.
func (m mergedBody) Content(schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Diagnostics) {
	near, diags := m.Body.Content(schema)
	far, more := m.far.Content(schema)
	var displaced []string
	for name := range near.Attributes {
		displaced = append(displaced, m.displaces[name]...)
	}
	type key struct{ kind, labels string }
	keyOf := func(b *hcl.Block) key { return key{b.Type, strings.Join(b.Labels, " ")} }
	own, first := slices.Clone(near.Blocks), map[key]int{}
	for i, b := range slices.Backward(own) {
		first[keyOf(b)] = i
	}
	for kind := range near.Blocks.ByType() {
		displaced = append(displaced, m.displaces[kind]...)
	}

	merged := &hcl.BodyContent{Attributes: maps.Clone(far.Attributes), MissingItemRange: near.MissingItemRange}
	maps.DeleteFunc(merged.Attributes, func(name string, _ *hcl.Attribute) bool { return slices.Contains(displaced, name) })
	maps.Copy(merged.Attributes, near.Attributes)
	for _, b := range far.Blocks {
		if slices.Contains(displaced, b.Type) {
			continue
		}
		if i, found := first[keyOf(b)]; found && own[i] != nil {
			both := *own[i]
			both.Body = mergedBody{both.Body, b.Body, m.displaces}
			b, own[i] = &both, nil
		}
		merged.Blocks = append(merged.Blocks, b)
	}
	merged.Blocks = append(merged.Blocks, slices.DeleteFunc(own, func(b *hcl.Block) bool { return b == nil })...)
	return merged, append(diags, more...)
}
