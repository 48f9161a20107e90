package spec

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

var (
	processSchema     = schema{required: []string{"command"}, optional: []string{"env"}, single: []string{"version"}, named: []string{"file"}}
	processFileSchema = schema{optional: []string{"template", "content", "mode"}}
	versionSchema     = schema{required: []string{"command", "pattern"}}

	closingBrace = regexp.MustCompile(`^(?s:\s|/\*.*?\*/)*\}`)
)

// A process is a parsed process block. An absent expression is nil.
type process struct {
	command, env                   hcl.Expression
	versionCommand, versionPattern hcl.Expression
	files, modes                   map[string]hcl.Expression
}

// A recipe is a parsed process, container or application block.
type recipe interface {
	expressions() []hcl.Expression
	// try renders the block, for its mistakes alone.
	try(*evaluation)
}

// A form is a type of block that a Program can hold.
type form[R recipe] struct {
	name string
	// parse returns as much of the block as is sound, so that a trial can
	// report its other mistakes at once.
	parse func(*hcl.Block, luggage, *budget) (R, hcl.Diagnostics)
}

var processForm = form[process]{"process", parseProcess}

// decode captures the form's block in b, if there is one, and tries it while
// its files and lines are still known.
func (f form[R]) decode(b block, with surroundings) Program {
	declared := b.first(f.name)
	if declared == nil {
		return Program{}
	}
	b.ranges[f.name] = declared.DefRange
	source := blockText(b.sources[b.file.String()], declared)
	// Every target that extends a template reads its blocks again.
	if !b.budget.spendOn(readExpense("this block", declared.DefRange, times(len(source), parsedSteps))) {
		return Program{}
	}
	files := &packing{from: b.file, sources: b.sources, budget: b.budget, where: declared.DefRange}
	parsed, diags := f.parse(declared, files, b.budget)
	b.diags = append(b.diags, diags...)
	for _, diag := range trial(parsed, with, b.budget) {
		if b.heir != "" {
			// With other vars, the same line may be right.
			diag.Summary = fmt.Sprintf("For target %q: %s", b.heir, diag.Summary)
		}
		b.diags = append(b.diags, diag)
	}
	return Program{Source: source, Templates: files.texts, Vars: with.vars}
}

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

// read parses a program's text back. Diagnostics point into the sources.
func (f form[R]) read(p Program, budget *budget) (R, sources, hcl.Diagnostics) {
	texts := sources{f.name: p.Source}
	declared, diags := parseSource(p.Source, f.name, budget)
	if diags.HasErrors() {
		var none R
		return none, texts, diags
	}
	parsed, diags := f.parse(declared, packed{texts: p.Templates, sources: texts}, budget)
	return parsed, texts, diags
}

func parseSource(source, blockType string, budget *budget) (*hcl.Block, hcl.Diagnostics) {
	start := hcl.Range{Filename: blockType, Start: hcl.InitialPos, End: hcl.InitialPos}
	if len(source) > maxTextSize {
		return nil, hcl.Diagnostics{errorAt(start, "The block is larger than the limit of %s", binarySize(maxTextSize))}
	}
	if strings.HasPrefix(strings.TrimSpace(source), "{") {
		body, diags := parseJSON(source, blockType, budget)
		return &hcl.Block{Type: blockType, Body: body, DefRange: start}, diags
	}
	body, diags := parseNative(source, blockType, budget)
	if diags.HasErrors() {
		return nil, diags[:1]
	}
	content, diags := schema{single: []string{blockType}}.content(&hcl.Block{Body: body})
	if len(content.Blocks) == 0 {
		return nil, append(diags, errorAt(start, "A program needs a %s block", blockType))
	}
	return content.Blocks[0], diags
}

func parseProcess(b *hcl.Block, carried luggage, budget *budget) (process, hcl.Diagnostics) {
	content, diags := processSchema.content(b)
	p, more := parseLaunch(content, carried, budget)
	return p, append(diags, more...)
}

// parseLaunch reads the settings that a container block shares with a process block.
func parseLaunch(content *hcl.BodyContent, carried luggage, budget *budget) (process, hcl.Diagnostics) {
	var diags hcl.Diagnostics
	p := process{
		command: expression(content, "command"),
		env:     expression(content, "env"),
		files:   map[string]hcl.Expression{},
		modes:   map[string]hcl.Expression{},
	}
	for _, version := range content.Blocks.OfType("version") {
		inner, more := versionSchema.content(version)
		diags = append(diags, more...)
		p.versionCommand, p.versionPattern = expression(inner, "command"), expression(inner, "pattern")
	}
	files := content.Blocks.OfType("file")
	for _, f := range files {
		name := f.Labels[0]
		if err := checkFileName(name, p.files); err != nil {
			diags = append(diags, errorAt(f.LabelRanges[0], "The file name %q %v", name, err))
			continue
		}
		inner, more := processFileSchema.content(f)
		diags = append(diags, more...)
		p.files[name], more = parseFile(f, inner, carried, budget)
		diags = append(diags, more...)
		if mode := expression(inner, "mode"); mode != nil {
			p.modes[name] = mode
		}
	}
	for _, f := range files {
		if folder := parentIn(p.files, f.Labels[0]); folder != "" {
			diags = append(diags, errorAt(f.LabelRanges[0], "%q cannot be both a file and a folder", folder))
		}
	}
	return p, diags
}

func checkFileName(name string, earlier map[string]hcl.Expression) error {
	if !isPlainPath(name) {
		return errors.New(`must be a plain path inside workdir, such as "conf/proxy.cfg"`)
	}
	if _, ok := earlier[name]; ok {
		return errors.New("is used twice")
	}
	return nil
}

// isPlainPath reports whether a name stays below a folder, on every system.
func isPlainPath(name string) bool {
	return fs.ValidPath(name) && name != "." && !strings.ContainsAny(name, `\:`) && !strings.ContainsFunc(name, isControl)
}

// parseFile returns the expression that gives a file's text.
func parseFile(b *hcl.Block, content *hcl.BodyContent, carried luggage, budget *budget) (hcl.Expression, hcl.Diagnostics) {
	inline, template := expression(content, "content"), expression(content, "template")
	switch {
	case (inline == nil) == (template == nil):
		return nil, hcl.Diagnostics{errorAt(b.DefRange, "A file block needs either template or content")}
	case inline != nil:
		return inline, nil
	}
	name, diags := literal(budget, "template", template, "a path in quotes", asString)
	if diags.HasErrors() {
		return nil, diags
	}
	text, filename, err := carried.text(name)
	if err != nil {
		return nil, hcl.Diagnostics{errorAt(template.Range(), "template cannot be read: %v", err)}
	}
	expr, diags := parseTemplate(text, filename, hcl.InitialPos, budget)
	if diags.HasErrors() {
		return nil, diags[:1]
	}
	return expr, nil
}

// literal reads a setting that is needed when the spec is read, before any
// variable has a value. One that is absent is zero.
func literal[T any](budget *budget, field string, expr hcl.Expression, want string, as func(cty.Value) (T, error)) (T, hcl.Diagnostics) {
	e := &evaluation{budget: budget}
	out := evaluate(e, field, expr, as)
	if e.diags.HasErrors() {
		return out, hcl.Diagnostics{errorAt(expr.Range(), "%s must be %s, without variables or functions", field, want)}
	}
	return out, nil
}

func expression(content *hcl.BodyContent, name string) hcl.Expression {
	if attr := content.Attributes[name]; attr != nil {
		return attr.Expr
	}
	return nil
}

func (p process) expressions() []hcl.Expression {
	all := slices.AppendSeq([]hcl.Expression{p.command, p.env, p.versionCommand, p.versionPattern}, maps.Values(p.files))
	all = slices.AppendSeq(all, maps.Values(p.modes))
	return slices.DeleteFunc(all, func(expr hcl.Expression) bool { return expr == nil })
}
