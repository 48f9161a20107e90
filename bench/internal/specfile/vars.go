package specfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/files"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// A scope is the variables that the settings of a top-level block can refer to.
type scope struct {
	variables map[string]cty.Value
	// read holds the text of each expression that was evaluated.
	read []string
	// own names the vars that the block itself sets, and overrides holds the key of each that is set from outside.
	own       []string
	overrides map[string]string
}

func (s *scope) set(name string, value cty.Value) {
	if s.variables == nil {
		s.variables = map[string]cty.Value{}
	}
	s.variables[name] = value
}

func (b Block) evaluate(expr hcl.Expression) (cty.Value, hcl.Diagnostics) {
	where := expr.Range()
	if text := b.Sources[where.Filename]; where.Start.Byte <= where.End.Byte && where.End.Byte <= len(text) {
		b.scope.read = append(b.scope.read, text[where.Start.Byte:where.End.Byte])
	}
	return b.Budget.Evaluate(expr, eval.Context(b.scope.variables))
}

// Vars merges the vars of all layers by key, and lets their other settings see them.
// It returns them for Program.Vars, which also carries each, and reports whether they are sound.
func (l Layers) Vars() (string, bool) {
	merged, swept := map[string]cty.Value{}, map[string]bool{}
	for _, b := range slices.Backward(l) {
		if b.Has("vars") {
			b.Place("vars", b.Expr("vars").Range())
		}
		vars := Get(b, "vars", nil, eval.AsMap(asVar))
		maps.Copy(merged, vars)
		maps.Copy(swept, b.sweptVars(vars))
		b.scope.own = slices.Sorted(maps.Keys(vars))
	}
	b := l[0]
	b.override(merged, swept)
	b.scope.set("vars", cty.ObjectVal(merged))
	if each, found := b.scope.variables["each"]; found {
		if _, taken := merged["each"]; taken {
			b.Refusef("vars", `cannot have a var named "each" in a block with for_each. Rename that var`)
		}
		var err error
		if merged["each"], err = asVar(each); err != nil {
			b.Refusef("vars", "cannot be stored: each.value %v", err)
		}
	}
	if len(merged) == 0 || b.Muted("vars") {
		return "", !b.Muted("vars")
	}
	text, err := ctyjson.SimpleJSONValue{Value: cty.ObjectVal(merged)}.MarshalJSON()
	switch {
	case err != nil:
		b.Refusef("vars", "cannot be stored: %v", err)
	case len(text) > files.MaxTextSize:
		b.Refusef("vars", "must fit in %s", problem.BinarySize(files.MaxTextSize))
	}
	return string(text), !b.Muted("vars")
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

var eachUse = regexp.MustCompile(`\beach(\.key|\.value|\[)`)

// sweptVars says for each of a layer's vars whether its value comes from each.
func (b Block) sweptVars(vars map[string]cty.Value) map[string]bool {
	swept := map[string]bool{}
	if len(vars) == 0 {
		return swept
	}
	fromEach := func(expr hcl.Expression) bool {
		return b.scope.variables["each"] != cty.NilVal && slices.ContainsFunc(expr.Variables(), func(t hcl.Traversal) bool { return t.RootName() == "each" })
	}
	all := fromEach(b.Expr("vars"))
	for name := range vars {
		swept[name] = all
	}
	pairs, _ := hcl.ExprMap(b.Expr("vars")) // there are none unless it is written out
	for i := 0; all && i < len(pairs); i++ {
		key, _ := b.evaluate(pairs[i].Key) // it has just been evaluated
		if name, err := eval.AsString(key); err == nil {
			swept[name] = fromEach(pairs[i].Value)
		}
	}
	return swept
}

// override sets the vars that are given from outside. It leaves those alone that tell a block's variants apart.
func (b Block) override(vars map[string]cty.Value, swept map[string]bool) {
	if len(b.Overrides) == 0 {
		return
	}
	b.scope.overrides = map[string]string{}
	for name, declared := range vars {
		keys := []string{b.Name + ":" + name, cmp.Or(b.VariantOf, b.Name) + ":" + name, name}
		if !swept[name] {
			b.settable[keys[1]], b.settable[name] = true, true
		}
		at := slices.IndexFunc(keys, func(key string) bool { _, given := b.Overrides[key]; return given })
		if at >= 0 && !swept[name] {
			vars[name], b.scope.overrides[name] = b.parseVar(b.Overrides[keys[at]], declared), keys[at]
		}
	}
}

// Settable returns the keys that an override could have, of the same form as the given one.
func (l *Loader) Settable(like string) map[string]bool {
	keys := maps.Clone(l.settable)
	maps.DeleteFunc(keys, func(key string, _ bool) bool {
		return key == like || strings.Contains(key, ":") != strings.Contains(like, ":")
	})
	return keys
}

// parseVar keeps a text as it is where the spec has a text, or where it is no HCL value, such as 2 or ["a", "b"].
func (b Block) parseVar(text string, declared cty.Value) cty.Value {
	if declared.Type() != cty.String {
		body, diags := b.Budget.ParseNative("value = "+text+"\n", "var")
		if !diags.HasErrors() {
			attributes, more := body.JustAttributes()
			if !more.HasErrors() && len(attributes) == 1 && isLiteral(attributes["value"].Expr) {
				if value, diags := b.Budget.Evaluate(attributes["value"].Expr, nil); !diags.HasErrors() {
					return value
				}
			}
		}
	}
	return cty.StringVal(text)
}

// isLiteral keeps a text such as 2026-01-31 or 1/2 from being worked out.
func isLiteral(expr hcl.Expression) bool {
	_, sum := expr.(*hclsyntax.BinaryOpExpr)
	return !sum
}

// varUse finds the name of a var. Where it finds none, the expression may reach any.
var varUse = regexp.MustCompile(`\bvars\b(?:\.([\pL\pM\pN_-]+)|\[\\?"([^"\\$]+)\\?"\])?`)

// CheckUse refuses what would make a target the same as another in silence: a var or a for_each that nothing reads.
// It takes the texts of the target's programs, and must follow the reading of its other settings.
func (l Layers) CheckUse(programs ...string) {
	b := l[0]
	texts := slices.Concat(b.scope.read, programs)
	used := map[string]bool{}
	for _, text := range texts {
		for _, match := range varUse.FindAllStringSubmatch(text, -1) {
			used[match[1]+match[2]] = true
		}
	}
	isUsed := func(name string) bool { return used[name] || used[""] }
	for name, key := range b.scope.overrides {
		if isUsed(name) {
			b.Overridden[key] = append(b.Overridden[key], b.Name)
		}
	}
	b.CheckEach(programs...)
	// A template's vars are for several targets, and not each of those needs all.
	if b.VariantOf == "" && !slices.ContainsFunc(l[1:], func(parent Block) bool { return parent.declaration.block.Type == "target" }) {
		return
	}
	for _, name := range slices.DeleteFunc(b.scope.own, isUsed) {
		hint := "It reads no vars"
		if len(used) > 0 {
			hint = problem.ChoicesIn(name, used)
		}
		b.Errorf(b.Expr("vars").Range(), "vars sets %q, which nothing in this target reads. %s", name, hint)
	}
}

// CheckEach refuses a for_each whose variants are all the same. It takes any further texts that can read each.
func (b Block) CheckEach(texts ...string) {
	if b.VariantOf != "" && !slices.ContainsFunc(slices.Concat(b.scope.read, texts), eachUse.MatchString) {
		b.Refusef("for_each", "makes variants that are all the same. Use each.value or each.key in a setting")
	}
}

var validationSchema = Schema{Required: []string{"condition", "error_message"}}

// Validate holds the vars against the validation blocks of every layer, and reports whether they meet all.
func (l Layers) Validate() bool {
	earlier, read, valid := len(l[0].Diags), l[0].scope.read, true
	for _, layer := range l {
		for i, declared := range layer.Blocks("validation") {
			b := layer.Open(fmt.Sprintf("validation[%d]", i), declared, validationSchema)
			if Get(b, "condition", true, eval.AsBool) {
				continue
			}
			where := b.Where
			if setter := l.Nearest("vars"); setter.Has("vars") {
				where = setter.Expr("vars").Range()
			}
			message := Get(b, "error_message", "", eval.AsString)
			name := l[0].setEverywhere(b.Expr("condition"))
			if name == "" {
				b.Errorf(where, "For target %q: %s", l[0].Name, message)
			} else if !b.refused[name] {
				b.refused[name] = true
				b.Errorf(where, "For target %q: %s. The value is given to every target that has this var: write TARGET:%s to set it in one", l[0].Name, message, name)
			}
			valid = false
		}
	}
	l[0].scope.read = read // a var that is only checked has no effect
	return valid && len(l[0].Diags) == earlier
}

// setEverywhere returns a var that an expression reads, and that is set from outside without a target's name, or "".
func (b Block) setEverywhere(expr hcl.Expression) string {
	for _, use := range expr.Variables() {
		if len(use) > 1 {
			if field, named := use[1].(hcl.TraverseAttr); named && b.scope.overrides[field.Name] == field.Name {
				return field.Name
			}
		}
	}
	return ""
}
