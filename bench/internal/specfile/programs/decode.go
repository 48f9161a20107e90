package programs

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// A Set is the programs of one target. Those that it lacks are zero.
type Set struct{ Process, Container, Application Program }

// Available says what a target's programs can refer to, beyond what every program can.
type Available struct {
	Origins, Source bool
	mock            bool
}

// Decode cuts a target's programs out of the spec, and dry-runs each while its files and lines are still known.
func Decode(target specfile.Layers, vars string, with Available) Set {
	var s Set
	with.mock = checkRoutes(target.Nearest("application"))
	s.Application = applicationBlock.decode(target, vars, with)
	s.Process = processBlock.decode(target, vars, with)
	with.Source = false
	s.Container = containerBlock.decode(target, vars, with)
	return s
}

// Validate dry-runs programs that come from Go or Terraform.
func (s Set) Validate(with Available) error {
	if s.Application.Source != "" {
		parsed, p, _ := applicationBlock.read(s.Application)
		with.mock = parsed.mock != nil || p.Diags.HasErrors()
	}
	err := errors.Join(applicationBlock.validate(s.Application, with), processBlock.validate(s.Process, with))
	with.Source = false
	return errors.Join(err, containerBlock.validate(s.Container, with))
}

func (t blockType[P]) decode(target specfile.Layers, vars string, with Available) Program {
	b := target.Nearest(t.name)
	declared := b.First(t.name)
	if declared == nil {
		return Program{}
	}
	b.Place(t.name, declared.DefRange)
	source := blockText(b.Sources[b.File.String()], declared)
	// Every target that extends a template reads its blocks again.
	if !b.Budget.SpendOnReading("this block", declared.DefRange, int64(len(source))*eval.ParsedSteps) {
		return Program{}
	}
	named := b.Collector(declared.DefRange)
	p := &parser{bundle: named, budget: b.Budget}
	parsed := t.parse(p, declared)
	b.Add(p.Diags)
	for _, diag := range p.dryRun(parsed, vars, with) {
		if b.ExtendedBy != "" {
			// With other vars, the same line may be right.
			diag.Summary = fmt.Sprintf("For target %q: %s", b.ExtendedBy, diag.Summary)
		}
		b.Diags = append(b.Diags, diag)
	}
	return Program{Source: source, Templates: named.Texts, Vars: vars}
}

func (t blockType[P]) validate(program Program, with Available) error {
	if program.Source == "" {
		return nil
	}
	parsed, p, sources := t.read(program)
	p.Add(p.dryRun(parsed, program.Vars, with))
	return sources.Err(p.budget.OrRefusal(p.Diags), problem.InField)
}

var closingBrace = regexp.MustCompile(`^(?s:\s|/\*.*?\*/)*\}`)

// blockText cuts a block out of its file: "process { ... }", or from JSON, the object.
func blockText(text string, b *hcl.Block) string {
	if body, ok := b.Body.(*hclsyntax.Body); ok {
		start := b.TypeRange.Start.Byte
		// The first line keeps its indentation, so that it lines up with the last.
		start = len(strings.TrimRight(text[:start], " \t"))
		end := body.SrcRange.End.Byte
		for _, attr := range body.Attributes {
			if attr.SrcRange.End.Byte == end {
				// The body of a one-line block ends before its brace.
				end += len(closingBrace.FindString(text[end:]))
			}
		}
		return text[start:end] + "\n"
	}
	start, end := b.DefRange.Start.Byte, b.Body.MissingItemRange().End.Byte
	return strings.TrimLeft(text[start:max(start, end)], "[ \t\n") + "\n"
}
