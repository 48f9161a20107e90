package programs

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// An evaluation gathers the problems of several expressions in one scope.
type evaluation struct {
	problem.Log
	ctx    *hcl.EvalContext
	budget *eval.Budget
	// dry is set in a dry run, when the values are samples.
	dry bool
}

// evaluate returns an expression's value. It is zero if the expression is nil or wrong.
func evaluate[T any](e *evaluation, field string, expr hcl.Expression, as eval.Converter[T]) T {
	var out T
	if expr == nil {
		return out
	}
	value, diags := e.budget.Evaluate(expr, e.ctx)
	if e.Add(diags) {
		return out
	}
	out, err := as(value)
	if err != nil {
		e.Errorf(expr.Range(), "%s %v", field, err)
	}
	return out
}

// setting evaluates one attribute in an application block. It returns fallback for one that
// is absent, null, wrong or, in a dry run, not yet known.
func setting[T any](e *evaluation, b specfile.Body, name string, fallback T, as eval.Converter[T]) T {
	expr := b.Expr(name)
	if expr == nil {
		return fallback
	}
	if e.dry && e.Add(suggestAttributes(unknownNames(expr, e.ctx), e.ctx.Variables)) {
		return fallback
	}
	before := len(e.Diags)
	out := evaluate(e, name, expr, func(value cty.Value) (T, error) {
		if value.IsNull() || !value.IsKnown() {
			return fallback, nil
		}
		value, err := cty.Transform(value, func(_ cty.Path, item cty.Value) (cty.Value, error) {
			if !item.IsKnown() && (item.Type() == cty.String || item.Type() == cty.DynamicPseudoType) {
				return cty.StringVal("unknown"), nil
			}
			return item, nil
		})
		if err != nil || !value.IsWhollyKnown() {
			return fallback, err
		}
		return as(value)
	})
	if len(e.Diags) > before {
		return fallback
	}
	return out
}

// needed is setting for an attribute that says what its block does, and so cannot be null.
func needed[T any](e *evaluation, b specfile.Body, name string, as eval.Converter[T]) T {
	var none T
	if b.Has(name) {
		value, diags := e.budget.Evaluate(b.Expr(name), e.ctx)
		if !diags.HasErrors() && value.IsNull() {
			e.report(b, problem.List{{Field: name, Message: "must not be null"}})
		}
	}
	return setting(e, b, name, none, as)
}

// report places each problem at the block's setting of that name, or else at the block.
func (e *evaluation) report(b specfile.Body, ps problem.List) {
	for _, broken := range ps {
		where := b.Where
		if expr := b.Expr(broken.Field); expr != nil {
			where = expr.Range()
		}
		e.Errorf(where, "%s %s", broken.Field, broken.Message)
	}
}

// override replaces a value with a block's setting, if it has that one. Null clears it.
func override[T any](e *evaluation, b specfile.Body, name string, value *T, as eval.Converter[T]) {
	if b.Has(name) {
		var none T
		*value = setting(e, b, name, none, as)
	}
}

var (
	// plainName is fit for a host or a network.
	plainName = regexp.MustCompile(`^[a-zA-Z0-9][\w.-]{0,252}$`)

	asWait = eval.Checked(eval.AsDuration, func(d time.Duration) bool { return d >= 10*time.Millisecond && d <= time.Hour }, "must be from 10ms to 1h, not %v")
)

// AsCommand converts a program and its arguments.
func AsCommand(value cty.Value) ([]string, error) {
	args, err := asArguments(value)
	if err == nil && (len(args) == 0 || args[0] == "") {
		return nil, errors.New("must start with the program to run")
	}
	return args, err
}

// asArguments is never nil: an empty list clears what an image sets.
func asArguments(value cty.Value) ([]string, error) {
	args, err := eval.AsStrings(value)
	switch {
	case err != nil:
		return nil, err
	case strings.Contains(strings.Join(args, ""), "\x00"):
		return nil, errors.New("must not contain a NUL character")
	}
	return append([]string{}, args...), nil
}

// AsEnv converts environment variables.
func AsEnv(value cty.Value) (map[string]string, error) {
	env, err := eval.OrNull(eval.AsMap(eval.AsString))(value)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if name == "" || strings.Contains(name, "=") || strings.Contains(name+env[name], "\x00") {
			return nil, fmt.Errorf("entry %q is not a valid environment variable", name)
		}
	}
	return env, err
}

func asRegexp(value cty.Value) (string, error) {
	pattern, err := eval.AsString(value)
	if err == nil {
		err = eval.CheckPattern(pattern)
	}
	return pattern, err
}

// asPattern converts a regular expression that captures one value.
func asPattern(value cty.Value) (string, error) {
	pattern, err := asRegexp(value)
	if err != nil {
		return "", err
	}
	if n := regexp.MustCompile(pattern).NumSubexp(); n != 1 {
		return "", fmt.Errorf(`must have one group around the value, as in "version (\\S+)", not %d`, n)
	}
	return pattern, nil
}
