// Package programs parses and renders a target's process, container and application blocks, which
// stay text until an agent knows their ports and folders. Of bench, it imports only specfile, the
// packages that specfile does, wire/caps and wire/catalog. It repeats a few types of spec, which convert to its own.
package programs

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/files"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// AnyArch is the key of the release that suits every architecture.
const AnyArch = "any"

// Program is a spec.Program: a block's text, the files that it names, and the target's vars.
type Program struct {
	Source    string
	Templates map[string]string
	Vars      string
}

// A blockType is a type of block that a Program can hold, and P is that block when it is parsed.
type blockType[P dryRunner] struct {
	name string
	// parse returns as much of the block as is sound, so that a dry run can report its other mistakes at once.
	parse func(*parser, *hcl.Block) P
}

// A parser gathers the problems and the expressions of a block and of those in it.
type parser struct {
	problem.Log
	bundle files.Bundle
	budget *eval.Budget
	// exprs holds those that can refer to the whole scope, and to nothing else.
	exprs []hcl.Expression
	// private holds those whose values are never stored.
	private []hcl.Expression
}

// literals are the attributes that parsing evaluates, before any variable has a value.
var literals = []string{"seccomp", "allow_syscalls", "after", "context", "dockerfile", "file", "service", "include", "template", "copy", "exclude"}

// open reads a block, which may be nil, and keeps its expressions.
func (p *parser) open(b *hcl.Block, s specfile.Schema) specfile.Body {
	body := s.Open(b, &p.Log)
	for _, name := range slices.Concat(s.Required, s.Optional) {
		if expr := body.Expr(name); expr != nil && !slices.Contains(literals, name) {
			p.exprs = append(p.exprs, expr)
			if slices.Contains([]string{"env", "args", "headers", "body", "path", "contains"}, name) {
				p.private = append(p.private, expr)
			}
		}
	}
	return body
}

// literal reads one of the literals, and reports whether it is there and sound.
func literal[T any](p *parser, b specfile.Body, name, want string, as eval.Converter[T]) (T, bool) {
	e := &evaluation{budget: p.budget}
	out := evaluate(e, name, b.Expr(name), as)
	if e.Diags.HasErrors() {
		p.Errorf(b.Expr(name).Range(), "%s must be %s in quotes, without variables or functions", name, want)
	}
	return out, b.Expr(name) != nil && !e.Diags.HasErrors()
}

// read parses a program's text. Its diagnostics point into the sources.
func (t blockType[P]) read(program Program) (parsed P, p *parser, sources problem.Sources) {
	sources = problem.Sources{t.name + ".source": program.Source}
	p = &parser{bundle: files.Stored{Texts: program.Templates, Sources: sources, Field: t.name + ".templates"}, budget: &eval.Budget{}}
	declared := p.parseSource(program.Source, t.name)
	if !p.Diags.HasErrors() {
		parsed = t.parse(p, declared)
	}
	return parsed, p, sources
}

func (p *parser) parseSource(source, kind string) *hcl.Block {
	start := hcl.Range{Filename: kind + ".source", Start: hcl.InitialPos, End: hcl.InitialPos}
	switch {
	case len(source) > files.MaxTextSize:
		p.Errorf(start, "This text is larger than the limit of %s", problem.BinarySize(files.MaxTextSize))
		return nil
	case strings.HasPrefix(strings.TrimSpace(source), "{"):
		body, diags := p.budget.ParseJSON(source, start.Filename, true)
		p.Add(diags)
		return &hcl.Block{Type: kind, Body: body, DefRange: start}
	case strings.Contains(source, kind):
		body, diags := p.budget.ParseNative(source, start.Filename)
		if diags.HasErrors() {
			p.Add(diags[:1])
			return nil
		}
		if declared := (specfile.Schema{Single: []string{kind}}).Open(&hcl.Block{Body: body}, &p.Log).First(kind); declared != nil {
			return declared
		}
	}
	p.Errorf(start, "This must be HCL text of the form %s { ... }, as in docs/spec.md", kind)
	return nil
}

// render parses a program, and evaluates it with fill. It touches neither files nor the environment.
func render[P dryRunner, T any](t blockType[P], program Program, s Scope, fill func(P, *evaluation) T) (T, error) {
	var none T
	parsed, p, sources := t.read(program)
	if p.Diags.HasErrors() {
		return none, sources.Err(p.budget.OrRefusal(p.Diags), problem.InField)
	}
	vars, err := parseVars(program.Vars, p.budget)
	if err != nil {
		return none, err
	}
	e := &evaluation{ctx: eval.Context(s.variables(vars)), budget: p.budget}
	out := fill(parsed, e)
	if err := sources.Err(p.budget.OrRefusal(e.Diags), problem.InField); err != nil {
		return none, err
	}
	return out, nil
}

func parseVars(text string, budget *eval.Budget) (cty.Value, error) {
	if text == "" {
		return cty.EmptyObjectVal, nil
	}
	if len(text) > files.MaxTextSize {
		return cty.NilVal, fmt.Errorf("vars must fit in %s", problem.BinarySize(files.MaxTextSize))
	}
	body, diags := budget.ParseJSON(text, "vars", false)
	var attributes hcl.Attributes
	if !diags.HasErrors() {
		attributes, diags = body.JustAttributes()
	}
	vars := object{}
	for name, attr := range attributes {
		// Without a context, strings are not templates.
		value, more := budget.Evaluate(attr.Expr, nil)
		vars[name], diags = value, append(diags, more...)
	}
	if budget.Exhausted() {
		return cty.NilVal, errors.New(budget.OrRefusal(nil)[0].Summary)
	}
	if diags.HasErrors() {
		return cty.NilVal, fmt.Errorf(`vars must be a JSON object, such as {"workers": 2}: %s`, diags[0].Summary)
	}
	return cty.ObjectVal(vars), nil
}
