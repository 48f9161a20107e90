package programs

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
)

// mostFields is the size up to which an object's fields are listed one by one.
const mostFields = 20

// A Var is one value of a target's vars. A field of an object has a name such as "pool.size".
type Var struct {
	Name string
	// Value is a text as it is, and anything else as JSON.
	Value string
	// Private is set if it may end up in an environment variable or a request.
	Private bool
}

// Vars lists the vars that are not null, by name.
func (s Set) Vars() (vars []Var) {
	all, err := parseVars(cmp.Or(s.Process.Vars, s.Container.Vars, s.Application.Vars), &eval.Budget{})
	if err != nil || all.LengthInt() == 0 {
		return nil // a run has validated them
	}
	private := map[string]bool{}
	for _, expr := range slices.Concat(privateIn(processBlock, s.Process), privateIn(containerBlock, s.Container), privateIn(applicationBlock, s.Application)) {
		for _, use := range expr.Variables() {
			private[varOf(use)] = true
		}
	}
	var add func(name string, value cty.Value, private bool)
	add = func(name string, value cty.Value, private bool) {
		switch {
		case value.IsNull():
		case value.Type() == cty.String:
			vars = append(vars, Var{name, value.AsString(), private})
		case value.Type().IsObjectType() && value.LengthInt() <= mostFields:
			fields := value.AsValueMap()
			for _, field := range slices.Sorted(maps.Keys(fields)) {
				add(name+"."+field, fields[field], private)
			}
		default:
			text, _ := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON() // it was read from JSON
			vars = append(vars, Var{name, string(text), private})
		}
	}
	byName := all.AsValueMap()
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		add(name, byName[name], private[name] || private[anyVar])
	}
	return vars
}

func privateIn[P dryRunner](t blockType[P], program Program) []hcl.Expression {
	if program.Source == "" {
		return nil
	}
	_, p, _ := t.read(program)
	return p.private
}

const anyVar = "*"

// varOf returns the var that a traversal reads: its name, anyVar, or "" for none.
func varOf(use hcl.Traversal) string {
	switch {
	case use.RootName() == "each":
		return "each"
	case use.RootName() != "vars":
		return ""
	case len(use) > 1:
		if field, named := use[1].(hcl.TraverseAttr); named {
			return field.Name
		}
	}
	return anyVar
}
