package specfile

import (
	"maps"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// maxAncestors is how many blocks may stand above one that extends them.
const maxAncestors = 10

// Layers is a block, and then those that it extends, nearest first. Each keeps its own file, for the paths that it names.
type Layers []Block

// Layers follows extends through blocks of the given types, of which the first that has the name counts.
// It reports whether that came to a proper end.
func (b Block) Layers(kinds ...string) (Layers, bool) {
	layers := Layers{b}
	for last := b; ; {
		name := Get(last, "extends", nil, eval.PointerTo(eval.AsString))
		if name == nil {
			return layers, !b.Muted("extends")
		}
		parent, found := layers.parent(kinds, *name)
		if !found {
			return layers, false
		}
		// A problem belongs at the nearest layer that sets its field.
		nearer := maps.Clone(b.ranges)
		delete(nearer, "extends")
		last = b.Open("", parent.block, b.schema)
		last.File, last.ExtendedBy, last.declaration = parent.file, b.Name, parent
		maps.Copy(b.ranges, nearer)
		if parent.isVariant() {
			b.scope.set("each", parent.each)
		}
		if parent.block.Type != "template" {
			b.chargeForRereading(parent)
		}
		layers = append(layers, last)
	}
}

// parent finds the block that the last layer extends. It passes over the layers
// themselves, so that a block can extend the built-in one that it replaces.
func (l Layers) parent(kinds []string, name string) (declaration, bool) {
	last := l[len(l)-1]
	var candidates []declaration
	for _, kind := range kinds {
		for _, among := range []map[string]declaration{last.declared[kind], last.variants[kind], last.replaced[kind]} {
			if d, found := among[name]; found {
				candidates = append(candidates, d)
			}
		}
	}
	at := slices.IndexFunc(candidates, func(d declaration) bool {
		return !slices.ContainsFunc(l, func(b Block) bool { return b.declaration.block == d.block })
	})
	switch {
	case candidates == nil:
		var known []string
		for _, kind := range kinds {
			known = slices.AppendSeq(append(known, last.Names(kind)...), maps.Keys(last.variants[kind]))
		}
		slices.Sort(known)
		last.Refusef("extends", "names no %s %q. %s", strings.Join(kinds, " or "), name, problem.Choices(name, slices.Compact(known)))
	case at < 0:
		last.Refusef("extends", "makes the %s %q extend itself", candidates[0].block.Type, name)
	case len(l) > maxAncestors:
		last.Refusef("extends", "makes too long a chain: it may go through at most %d blocks", maxAncestors)
	case candidates[at].variants != nil:
		last.Refusef("extends", "names %q, which has for_each. Extend one of its variants, or what it extends", name)
	case candidates[at].isVariant() && slices.ContainsFunc(l, func(b Block) bool { return b.declaration.isVariant() }):
		last.Refusef("extends", "names the variant %q, but a block with for_each cannot extend a variant. Use one for_each over a map of all combinations", name)
	default:
		return candidates[at], true
	}
	return declaration{}, false
}

// Nearest returns the nearest layer that has an attribute or block, or else the first.
func (l Layers) Nearest(name string) Block {
	return l[max(0, slices.IndexFunc(l, func(b Block) bool { return b.Has(name) }))]
}
