package specfile

import (
	"errors"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/files"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// maxAncestors is how many templates may stand above a target.
const maxAncestors = 10

// Layers is a target or template, and then the templates that it extends,
// nearest first. Each keeps its own file, for the paths that it names.
type Layers []Block

// Layers follows extends, and reports whether that came to a proper end.
func (b Block) Layers() (Layers, bool) {
	layers := Layers{b}
	var seen []string
	for last := b; ; {
		parent := Get(last, "extends", nil, eval.PointerTo(eval.AsString))
		if parent == nil {
			return layers, !b.Muted("extends")
		}
		declared, ok := b.declared["template"][*parent]
		switch {
		case !ok:
			last.Refusef("extends", "names no template %q. %s", *parent, problem.Choices(*parent, b.Names("template")))
		case slices.Contains(seen, *parent):
			last.Refusef("extends", "makes the template %q extend itself", *parent)
		case len(seen) == maxAncestors:
			last.Refusef("extends", "may go through at most %d templates", maxAncestors)
		}
		if b.Muted("extends") {
			return layers, false
		}
		seen = append(seen, *parent)

		// A problem belongs at the nearest layer that sets its field.
		nearer := maps.Clone(b.ranges)
		delete(nearer, "extends")
		last = b.Open("", declared.block, b.schema)
		last.File, last.ExtendedBy = declared.file, b.Name
		maps.Copy(b.ranges, nearer)
		layers = append(layers, last)
	}
}

// Nearest returns the nearest layer that has an attribute or block, or else the first.
func (l Layers) Nearest(name string) Block {
	return l[max(0, slices.IndexFunc(l, func(b Block) bool { return b.Has(name) }))]
}

// Vars merges the vars of all layers by key, for Program.Vars, and reports whether they are sound.
func (l Layers) Vars() (string, bool) {
	merged := map[string]cty.Value{}
	for _, b := range slices.Backward(l) {
		if b.Has("vars") {
			b.Place("vars", b.Expr("vars").Range())
		}
		maps.Copy(merged, Get(b, "vars", nil, eval.AsMap(asVar)))
	}
	if len(merged) == 0 {
		return "", !l[0].Muted("vars")
	}
	text, err := ctyjson.SimpleJSONValue{Value: cty.ObjectVal(merged)}.MarshalJSON()
	switch {
	case err != nil:
		l[0].Refusef("vars", "cannot be stored: %v", err)
	case len(text) > files.MaxTextSize:
		l[0].Refusef("vars", "must fit in %s", problem.BinarySize(files.MaxTextSize))
	}
	return string(text), !l[0].Muted("vars")
}

// asVar returns a value that JSON can hold.
func asVar(value cty.Value) (cty.Value, error) {
	return cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if part.Type() == cty.Number && !part.IsNull() {
			if _, err := eval.AsFloat(part); err != nil {
				return part, errors.New("is out of range")
			}
		}
		return part, nil
	})
}
