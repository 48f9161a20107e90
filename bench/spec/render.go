package spec

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Launch is a program with every value filled in.
type Launch struct {
	Command []string
	Env     map[string]string
	// Files maps a slash-separated name, local to the workdir, to its text.
	Files map[string]string
	// Modes holds the permissions of those Files that set their own.
	Modes map[string]fs.FileMode
	// VersionCommand prints the version, on stdout or stderr. It may be empty.
	VersionCommand []string
	// VersionPattern is a regular expression whose one group is the version.
	VersionPattern string
}

// Render evaluates a process block. It touches neither files nor the environment.
func (p Program) Render(s Scope) (Launch, error) {
	return render(processForm, p, s, func(parsed process, e *evaluation) Launch { return parsed.render(e, asCommand) })
}

// render reads a program back, and evaluates it with fill.
func render[R recipe, T any](f form[R], p Program, s Scope, fill func(R, *evaluation) T) (T, error) {
	var none T
	budget := &budget{}
	vars, err := parseVars(p.Vars, budget)
	if err != nil {
		return none, err
	}
	parsed, texts, diags := f.read(p, budget)
	if diags.HasErrors() {
		return none, texts.err(budget.orRefusal(diags))
	}
	e := newEvaluation(s.variables(vars), budget)
	out := fill(parsed, e)
	if e.diags.HasErrors() || budget.exhausted() {
		return none, texts.err(budget.orRefusal(e.diags))
	}
	return out, nil
}

// An evaluation gathers the problems of several expressions in one scope.
type evaluation struct {
	ctx    *hcl.EvalContext
	budget *budget
	diags  hcl.Diagnostics
	// trial is set when the values are samples.
	trial bool
}

func newEvaluation(variables object, budget *budget) *evaluation {
	return &evaluation{ctx: &hcl.EvalContext{Variables: variables, Functions: functions}, budget: budget}
}

func (p process) try(e *evaluation) { p.render(e, asCommand) }

func (p process) render(e *evaluation, command func(cty.Value) ([]string, error)) Launch {
	launch := Launch{
		Command:        evaluate(e, "command", p.command, command),
		Env:            evaluate(e, "env", p.env, asEnv),
		VersionCommand: evaluate(e, "version.command", p.versionCommand, asCommand),
		VersionPattern: evaluate(e, "version.pattern", p.versionPattern, asPattern),
	}
	if len(p.files) > 0 {
		launch.Files = make(map[string]string, len(p.files))
	}
	// In order, so that a refusal by the budget always names the same line.
	for _, name := range slices.Sorted(maps.Keys(p.files)) {
		launch.Files[name] = evaluate(e, fmt.Sprintf("file %q", name), p.files[name], asString)
	}
	if len(p.modes) > 0 {
		launch.Modes = make(map[string]fs.FileMode, len(p.modes))
	}
	for _, name := range slices.Sorted(maps.Keys(p.modes)) {
		launch.Modes[name] = evaluate(e, "mode", p.modes[name], asMode)
	}
	return launch
}

// asMode refuses a number, since HCL reads 0600 as six hundred.
func asMode(value cty.Value) (fs.FileMode, error) {
	text, _ := asString(value)
	mode, err := strconv.ParseUint(text, 8, 9)
	if err != nil || value.Type() != cty.String || mode&0o400 == 0 {
		return 0, errors.New(`must be octal permissions in quotes that let the owner read, such as "0600"`)
	}
	return fs.FileMode(mode), nil
}

func evaluate[T any](e *evaluation, field string, expr hcl.Expression, as func(cty.Value) (T, error)) T {
	var out T
	if expr == nil {
		return out
	}
	value, diags := e.budget.evaluate(expr, e.ctx)
	if diags.HasErrors() {
		e.diags = append(e.diags, diags...)
		return out
	}
	out, err := as(value)
	if err != nil {
		e.diags = append(e.diags, errorAt(expr.Range(), "%s %v", field, err))
	}
	return out
}

func asCommand(value cty.Value) ([]string, error) {
	args, err := asArguments(value)
	if err == nil && (len(args) == 0 || args[0] == "") {
		return nil, errors.New("must start with the program to run")
	}
	return args, err
}

// asArguments is never nil: an empty list clears what an image sets.
func asArguments(value cty.Value) ([]string, error) {
	args, err := asStrings(value)
	switch {
	case err != nil:
		return nil, err
	case strings.Contains(strings.Join(args, ""), "\x00"):
		return nil, errors.New("must not hold a NUL character")
	}
	return append([]string{}, args...), nil
}

func asEnv(value cty.Value) (map[string]string, error) {
	if value.IsNull() {
		value = cty.EmptyObjectVal
	}
	env, err := asMap(asString)(value)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if name == "" || strings.Contains(name, "=") || strings.Contains(name+env[name], "\x00") {
			return nil, fmt.Errorf("entry %q is not a valid environment variable", name)
		}
	}
	return env, nil
}

func asPattern(value cty.Value) (string, error) {
	pattern, err := asString(value)
	if err != nil {
		return "", err
	}
	re, err := compilePattern(pattern)
	if err != nil {
		return "", err
	}
	if n := re.NumSubexp(); n != 1 {
		return "", fmt.Errorf(`must have one group around the value, as in "version (\\S+)", not %d`, n)
	}
	return pattern, nil
}

// compilePattern compiles a setting's regular expression. It allows a small share
// of a budget, since the agent matches it against output of any size.
func compilePattern(text string) (*regexp.Regexp, error) {
	share := &budget{spent: maxBlockSteps - maxPatternSteps}
	share.pattern(text)
	if share.exhausted() {
		return nil, errors.New("is too large a regular expression. Shorten it, or lower its counts of repeats")
	}
	re, err := regexp.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("must be a regular expression: %w", err)
	}
	return re, nil
}
