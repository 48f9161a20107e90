// Package specfile reads the blocks of a spec, and places each problem at its line. Package spec
// decodes its values from them. Of bench, it imports only eval, files and problem below it.
//
// Since spec imports this package and those below it, they cannot import spec.
package specfile

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/files"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// A Loader holds the top-level blocks of a spec, and every problem met in reading and decoding them.
type Loader struct {
	problem.Log
	Sources problem.Sources
	Total   eval.Total
	// Scenarios holds the names in every suite that is declared, even one that is replaced.
	Scenarios map[string]bool

	// Overrides holds the text of vars that are set from outside, by NAME or TARGET:NAME.
	// Overridden lists, by the same keys, the targets that each has changed.
	Overrides  map[string]string
	Overridden map[string][]string

	// declared holds the blocks by type and name, and replaced the built-in ones that the user's have taken the place of.
	declared, replaced map[string]map[string]declaration
	// variants holds what for_each has made, by type and name.
	variants map[string]map[string]declaration
	// settable holds every key that an override could have.
	settable map[string]bool
	// refused holds the overrides that a validation has refused, which is said of one target only.
	refused map[string]bool
	// files holds every spec file, by the name that ranges have for it.
	files map[string]files.File
}

// A declaration is a top-level block that is not decoded yet.
type declaration struct {
	file  files.File
	block *hcl.Block
	name  string
	// each is set in a variant, and variants in the block that makes it.
	each     cty.Value
	variants []declaration
}

// Read parses the built-in specs, which are keyed by their folder in the repository, and then those
// at each path. Closing cancel, which may be nil, ends all evaluation.
func Read(cancel <-chan struct{}, s Schema, builtin map[string]fs.FS, paths []string) *Loader {
	byKind := func() map[string]map[string]declaration {
		all := map[string]map[string]declaration{}
		for _, kind := range s.Named {
			all[kind] = map[string]declaration{}
		}
		return all
	}
	l := &Loader{
		Sources: problem.Sources{}, Total: eval.Total{Cancel: cancel}, Scenarios: map[string]bool{},
		declared: byKind(), replaced: byKind(), variants: byKind(), settable: map[string]bool{}, refused: map[string]bool{}, files: map[string]files.File{},
	}
	seen := map[string]bool{}
	readAll := func(found []files.File, err error) {
		if err != nil {
			l.Errorf(hcl.Range{}, "%v", err)
		}
		for _, f := range found {
			if id := f.Identity(); !seen[id] && !l.Stopped() {
				seen[id] = true
				l.read(f, s)
			}
		}
	}
	for _, root := range slices.Sorted(maps.Keys(builtin)) {
		readAll(files.BuiltinSpecs(root, builtin[root]))
	}
	for _, path := range paths {
		readAll(files.SpecsAt(path))
	}
	return l
}

// Names lists the declared blocks of a type, in order.
func (l *Loader) Names(kind string) []string { return slices.Sorted(maps.Keys(l.declared[kind])) }

// Stopped reports whether the load is refused, or has far more problems than
// can be shown. Each further one would search every name for a suggestion.
func (l *Loader) Stopped() bool { return l.Total.Refused || len(l.Diags) > 2*problem.MaxShown }

func (l *Loader) read(f files.File, s Schema) {
	text, err := f.Text()
	if err != nil {
		l.Errorf(hcl.Range{}, "%v", err)
		return
	}
	l.Sources[f.String()], l.files[f.String()] = text, f
	var body hcl.Body
	diags := l.Total.Charge(f.IsBuiltin(), func(budget *eval.Budget) (diags hcl.Diagnostics) {
		if strings.EqualFold(filepath.Ext(f.Path), ".json") {
			body, diags = budget.ParseJSON(text, f.String(), true)
		} else {
			body, diags = budget.ParseNative(text, f.String())
		}
		return diags
	})
	if diags.HasErrors() {
		// What follows the first syntax error is mostly caused by it.
		l.Add(diags[:1])
		return
	}
	for _, b := range s.Open(&hcl.Block{Body: body}, &l.Log).content.Blocks {
		l.declare(f, b)
	}
}

func (l *Loader) declare(f files.File, b *hcl.Block) {
	name := labelOf(b)
	first, taken := l.declared[b.Type][name]
	if taken && (!first.file.IsBuiltin() || f.IsBuiltin()) {
		l.Errorf(b.LabelRanges[0], "%s %q is already declared at %s:%d. Rename or remove one of them",
			b.Type, name, first.file, first.block.LabelRanges[0].Start.Line)
		return
	}
	if taken {
		l.replaced[b.Type][name] = first
	}
	l.declared[b.Type][name] = declaration{file: f, block: b, name: name}
	if b.Type == "suite" {
		content, _, _ := b.Body.PartialContent(Schema{Named: []string{"scenario"}}.hcl()) // decoding repeats these errors
		for _, scenario := range content.Blocks {
			l.Scenarios[labelOf(scenario)] = true
		}
	}
}

// DecodeAll decodes every top-level block of a type, each under a budget of its own, which its variants share.
func DecodeAll[T any](l *Loader, kind string, s Schema, decode func(Block) T) map[string]T {
	values := map[string]T{}
	blame := map[*hcl.Diagnostic]string{}
	for _, name := range l.Names(kind) {
		if l.Stopped() {
			break
		}
		declared := l.declared[kind][name]
		l.charge(declared, func(budget *eval.Budget) {
			earlier := len(l.Diags)
			for _, d := range declared.members() {
				values[d.name] = decode(l.open(d, budget, s))
				for _, diag := range l.Diags[earlier:] {
					if d.isVariant() || kind != "target" && kind != "template" && !d.holds(diag) {
						blame[diag] = fmt.Sprintf("For %s %q: ", kind, d.name)
					}
				}
				// The other variants would mostly repeat its problems.
				if len(l.Diags) > earlier || budget.Exhausted() {
					break
				}
			}
		})
	}
	l.nameCulprits(blame)
	return values
}

// charge does some work on a block under a new budget. If that runs out, the refusal takes the place of the problems.
func (l *Loader) charge(d declaration, work func(*eval.Budget)) {
	earlier := len(l.Diags)
	diags := l.Total.Charge(d.file.IsBuiltin(), func(budget *eval.Budget) hcl.Diagnostics {
		work(budget)
		return l.Diags[earlier:]
	})
	l.Diags = append(l.Diags[:earlier], diags...)
}

func (l *Loader) open(d declaration, budget *eval.Budget, s Schema) Block {
	b := Block{Loader: l, File: d.file, Budget: budget, declaration: d, scope: &scope{}, ranges: map[string]hcl.Range{}, muted: map[string]bool{}}
	b.Place("name", d.block.LabelRanges[0])
	b = b.Open("", d.block, s)
	if d.isVariant() {
		b.Name, b.VariantOf = d.name, b.Name
		b.scope.set("each", d.each)
		b.chargeForRereading(d)
	}
	return b
}

// nameCulprits says for which block a line is wrong, where several share that line and it is not wrong by itself.
func (l *Loader) nameCulprits(blame map[*hcl.Diagnostic]string) {
	own := slices.DeleteFunc(slices.Clone(l.Diags), func(diag *hcl.Diagnostic) bool { return blame[diag] != "" })
	for _, diag := range l.Diags {
		repeats := slices.ContainsFunc(own, func(o *hcl.Diagnostic) bool {
			return o.Summary == diag.Summary && problem.Subject(o) == problem.Subject(diag)
		})
		if !repeats && !strings.HasPrefix(diag.Summary, blame[diag]) {
			diag.Summary = blame[diag] + diag.Summary
		}
	}
}

// extent returns where the block is written.
func (d declaration) extent() hcl.Range {
	if body, native := d.block.Body.(*hclsyntax.Body); native {
		return hcl.RangeOver(d.block.DefRange, body.SrcRange)
	}
	return hcl.RangeOver(d.block.LabelRanges[0], d.block.Body.MissingItemRange())
}

func (d declaration) holds(diag *hcl.Diagnostic) bool {
	return d.extent().Overlaps(problem.Subject(diag))
}
