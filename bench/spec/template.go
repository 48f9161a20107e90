package spec

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// maxAncestors is how many templates may stand above a target.
const maxAncestors = 10

// A lineage is a target or template, and then the templates that it extends,
// nearest first. Each keeps its own file, for the paths that it names.
type lineage []block

// lineageOf follows extends, and reports whether that came to a proper end.
func lineageOf(b block, name string) (lineage, bool) {
	layers := lineage{b}
	var seen []string
	for last := b; ; {
		parent := attribute(last, "extends", nil, pointerTo(asString))
		if parent == nil {
			return layers, !b.muted["extends"]
		}
		declared, ok := b.declared[blockID{"template", *parent}]
		switch {
		case !ok:
			last.refuse("extends", "names no template %q. %s", *parent, choices(*parent, b.names("template")))
		case slices.Contains(seen, *parent):
			last.refuse("extends", "makes the template %q extend itself", *parent)
		case len(seen) == maxAncestors:
			last.refuse("extends", "may go through at most %d templates", maxAncestors)
		}
		if b.muted["extends"] {
			return layers, false
		}
		seen = append(seen, *parent)

		// A problem belongs at the nearest layer that sets its field.
		nearer := maps.Clone(b.ranges)
		delete(nearer, "extends")
		d := *b.decoder
		d.file, d.heir = declared.file, name
		last = d.open("", declared.block, targetSchema)
		maps.Copy(b.ranges, nearer)
		layers = append(layers, last)
	}
}

// giver returns the nearest layer that has an attribute or block, or else the first.
func (l lineage) giver(name string) block {
	return l[max(0, slices.IndexFunc(l, func(b block) bool { return b.has(name) || b.first(name) != nil }))]
}

// vars merges the vars of all layers by key, for Program.Vars, and reports whether they are sound.
func (l lineage) vars() (string, bool) {
	merged := object{}
	for _, b := range slices.Backward(l) {
		if b.has("vars") {
			b.ranges["vars"] = expression(b.content, "vars").Range()
		}
		maps.Copy(merged, attribute(b, "vars", nil, asMap(asVar)))
	}
	if len(merged) == 0 {
		return "", !l[0].muted["vars"]
	}
	text, err := ctyjson.SimpleJSONValue{Value: cty.ObjectVal(merged)}.MarshalJSON()
	switch {
	case err != nil:
		l[0].refuse("vars", "cannot be stored: %v", err)
	case len(text) > maxTextSize:
		l[0].refuse("vars", "must fit in %s", binarySize(maxTextSize))
	}
	return string(text), !l[0].muted["vars"]
}

// asVar returns a value that JSON can hold.
func asVar(value cty.Value) (cty.Value, error) {
	return cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if part.Type() == cty.Number && !part.IsNull() {
			if _, err := asFloat(part); err != nil {
				return part, errors.New("is out of range")
			}
		}
		return part, nil
	})
}

func parseVars(text string, budget *budget) (cty.Value, error) {
	if text == "" {
		return cty.EmptyObjectVal, nil
	}
	if len(text) > maxTextSize {
		return cty.NilVal, fmt.Errorf("vars must fit in %s", binarySize(maxTextSize))
	}
	body, diags := parseJSONData(text, "vars")
	var attributes hcl.Attributes
	if !diags.HasErrors() {
		attributes, diags = body.JustAttributes()
	}
	vars := object{}
	for name, attr := range attributes {
		// Without a context, strings are not templates.
		value, more := budget.evaluate(attr.Expr, nil)
		vars[name], diags = value, append(diags, more...)
	}
	if budget.exhausted() {
		return cty.NilVal, errors.New(budget.refusal().Summary)
	}
	if diags.HasErrors() {
		return cty.NilVal, fmt.Errorf("vars must be a JSON object: %w", diags)
	}
	return cty.ObjectVal(vars), nil
}

// decodeTemplate checks what is wrong with a template whoever extends it. Its
// blocks are read with each target that does, since they depend on its vars.
func decodeTemplate(b block, name string) struct{} {
	var ps problems
	ps.name(name)
	b.report(ps)
	layers, _ := lineageOf(b, name)
	layers.vars()
	return struct{}{}
}
