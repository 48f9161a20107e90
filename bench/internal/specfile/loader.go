// Package specfile reads the blocks of a spec, and places each problem at its line. Package spec
// decodes its values from them. Of bench, it imports only eval, files and problem below it.
//
// Since spec imports this package and those below it, they cannot import spec.
package specfile

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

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

	// declared holds the blocks by type and name.
	declared map[string]map[string]declaration
}

// A declaration is a top-level block that is not decoded yet.
type declaration struct {
	file  files.File
	block *hcl.Block
}

// Read parses the built-in specs, which are keyed by their folder in the repository, and then those
// at each path. Closing cancel, which may be nil, ends all evaluation.
func Read(cancel <-chan struct{}, s Schema, builtin map[string]fs.FS, paths []string) *Loader {
	l := &Loader{Sources: problem.Sources{}, Total: eval.Total{Cancel: cancel}, Scenarios: map[string]bool{}, declared: map[string]map[string]declaration{}}
	for _, kind := range s.Named {
		l.declared[kind] = map[string]declaration{}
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
	l.Sources[f.String()] = text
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
	if first, ok := l.declared[b.Type][name]; ok && (!first.file.IsBuiltin() || f.IsBuiltin()) {
		l.Errorf(b.LabelRanges[0], "%s %q is already declared at %s:%d. Rename or remove one of them",
			b.Type, name, first.file, first.block.LabelRanges[0].Start.Line)
		return
	}
	l.declared[b.Type][name] = declaration{f, b}
	if b.Type == "suite" {
		content, _, _ := b.Body.PartialContent(Schema{Named: []string{"scenario"}}.hcl()) // decoding repeats these errors
		for _, scenario := range content.Blocks {
			l.Scenarios[labelOf(scenario)] = true
		}
	}
}

// DecodeAll decodes every top-level block of a type, each under a budget of its own.
func DecodeAll[T any](l *Loader, kind string, s Schema, decode func(Block) T) map[string]T {
	values := map[string]T{}
	for _, name := range l.Names(kind) {
		if l.Stopped() {
			break
		}
		declared, earlier := l.declared[kind][name], len(l.Diags)
		diags := l.Total.Charge(declared.file.IsBuiltin(), func(budget *eval.Budget) hcl.Diagnostics {
			b := Block{Loader: l, File: declared.file, Budget: budget, ranges: map[string]hcl.Range{}, muted: map[string]bool{}}
			b.Place("name", declared.block.LabelRanges[0])
			values[name] = decode(b.Open("", declared.block, s))
			return l.Diags[earlier:]
		})
		l.Diags = append(l.Diags[:earlier], diags...)
	}
	return values
}
