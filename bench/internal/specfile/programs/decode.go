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
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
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

// Texts returns the blocks and the files that they name.
func (s Set) Texts() (texts []string) {
	for _, p := range []Program{s.Process, s.Container, s.Application} {
		texts = slices.AppendSeq(append(texts, p.Source), maps.Values(p.Templates))
	}
	return texts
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

var missingAttribute = regexp.MustCompile(`attribute named "([^"]+)"\.$`)

// A dryRunner is a parsed process, container or application block.
type dryRunner interface {
	// dryRun renders the block, for its mistakes alone.
	dryRun(*evaluation)
}

// dryRun finds mistakes before anything starts, by rendering what p has parsed with sample values.
func (p *parser) dryRun(parsed dryRunner, varsJSON string, with Available) hcl.Diagnostics {
	vars, err := parseVars(varsJSON, p.budget)
	if err != nil {
		return hcl.Diagnostics{problem.At(hcl.Range{}, "%v", err)}
	}
	plainScope, fullScope := sampleScopes(with)
	plain, full := plainScope.variables(vars), fullScope.variables(vars)
	if !with.mock {
		delete(plain, "mock")
		delete(full, "mock")
	}

	var diags hcl.Diagnostics
	for _, expr := range p.exprs {
		diags = append(diags, unknownNames(expr, eval.Context(full))...)
	}
	p.budget.Spend(int64(len(diags)) * eval.ErrorSteps)
	diags = problem.Dedupe(diags)
	known := len(diags)
	for _, variables := range []object{plain, full} {
		e := &evaluation{ctx: eval.Context(variables), budget: p.budget, dry: true}
		parsed.dryRun(e)
		for _, diag := range e.Diags {
			same := func(d *hcl.Diagnostic) bool { return problem.Subject(d).Overlaps(problem.Subject(diag)) }
			if !slices.ContainsFunc(diags[:known], same) {
				diags = append(diags, diag)
			}
		}
	}
	return suggestAttributes(diags, full)
}

// suggestAttributes does for attributes what HCL does for variables.
func suggestAttributes(diags hcl.Diagnostics, variables object) hcl.Diagnostics {
	if len(diags) == 0 {
		return nil
	}
	names := attributeNames(cty.ObjectVal(variables).Type())
	for _, diag := range diags {
		if match := missingAttribute.FindStringSubmatch(diag.Detail); match != nil {
			diag.Detail = withSuggestion(diag.Detail, match[1], names)
		}
	}
	return diags
}

// unknownNames also sees into the branches that no sample takes.
func unknownNames(expr hcl.Expression, ctx *hcl.EvalContext) hcl.Diagnostics {
	var diags hcl.Diagnostics
	for _, traversal := range expr.Variables() {
		// vars are the same in every run, and a branch may guard one that is absent.
		if root := traversal.RootName(); root == "vars" || root == "each" && ctx.Variables["each"] != cty.NilVal {
			continue
		}
		// Whether an index exists depends on the run.
		isIndex := func(step hcl.Traverser) bool { _, ok := step.(hcl.TraverseIndex); return ok }
		if i := slices.IndexFunc(traversal, isIndex); i > 0 {
			traversal = traversal[:i]
		}
		_, more := traversal.TraverseAbs(ctx)
		diags = append(diags, more...)
	}
	root, ok := expr.(hclsyntax.Node)
	if !ok {
		return diags
	}
	return append(diags, hclsyntax.VisitAll(root, func(node hclsyntax.Node) hcl.Diagnostics {
		call, ok := node.(*hclsyntax.FunctionCallExpr)
		if !ok {
			return nil
		}
		if _, ok := ctx.Functions[call.Name]; ok {
			return nil
		}
		diag := problem.At(call.NameRange, "Unknown function")
		diag.Detail = withSuggestion(`There is no function named "`+call.Name+`".`, call.Name, slices.Sorted(maps.Keys(ctx.Functions)))
		return hcl.Diagnostics{diag}
	})...)
}

func withSuggestion(sentence, given string, known []string) string {
	if question := problem.DidYouMean(given, known); question != "" && !slices.Contains(known, given) {
		return sentence + " " + question
	}
	return sentence
}

// attributeNames lists the attributes of a type, at any depth.
func attributeNames(ty cty.Type) []string {
	if !ty.IsObjectType() {
		return nil
	}
	names := slices.Sorted(maps.Keys(ty.AttributeTypes()))
	for _, name := range slices.Clone(names) {
		names = append(names, attributeNames(ty.AttributeType(name))...)
	}
	return names
}

// sampleScopes returns a run with every option off, and one with every option on.
func sampleScopes(with Available) (plain, full Scope) {
	plain = Scope{
		Listen:  Endpoint{"127.0.0.1", 8080},
		Mock:    Endpoint{"127.0.0.1", 8081},
		Workdir: "/workdir",
		Agent:   "/bin/bench",
		Profile: Profile{
			Name:        "sample",
			Connections: 100,
			Protocol:    catalog.HTTP1,
			Upstream:    catalog.HTTP1,
			Streams:     1,
			Timeout:     time.Second,
			From:        100,
			To:          1000,
			Duration:    time.Minute,
			Request:     Request{Method: "GET", Path: "/1k"},
		},
		Limits: Limits{Name: "sample", CPUs: 1, Memory: 4 << 30},
	}
	if with.Source {
		plain.SourceDir = "/source"
	}
	if with.Origins {
		for port := 9000; port < 9004; port++ {
			plain.Origins = append(plain.Origins, Endpoint{"127.0.0.1", port})
		}
	}
	full = plain
	full.AccessLog = "/workdir/access.log"
	full.TLS = &TLSFiles{Cert: "/workdir/cert.pem", Key: "/workdir/key.pem", PEM: "/workdir/both.pem"}
	full.Profile.TLS, full.Profile.TLSResumption, full.Profile.RequestsPerConnection = "1.3", true, 10
	full.Profile.Reloads, full.Profile.Retries, full.Profile.HealthCheck = true, 2, time.Second
	full.Profile.Request = Request{Method: "POST", Path: "/upload", BodySize: 1 << 20, Chunked: true}
	return plain, full
}
