package spec

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/rampbench/terraform-provider-bench/backend"
	"github.com/rampbench/terraform-provider-bench/proxies"
	"github.com/rampbench/terraform-provider-bench/specs"
)

var fileSchema = schema{named: []string{"profile", "limits", "target", "origins", "fleet", "suite", "template"}}

// Load reads the built-in specs and then each path: a file, or a folder that is
// searched for *.hcl and *.hcl.json. A block from a path replaces the built-in
// one of that name. The error lists the problems, each with its file and line.
func Load(paths ...string) (*Spec, error) { return newLoader(nil).load(paths) }

// LoadContext is Load, but returns as soon as ctx ends, with an error that wraps ctx's.
func LoadContext(ctx context.Context, paths ...string) (*Spec, error) {
	type outcome struct {
		spec *Spec
		err  error
	}
	// Evaluation ends with ctx, but a read from a pipe or a terminal cannot.
	done := make(chan outcome, 1)
	go func() {
		s, err := newLoader(ctx.Done()).load(paths)
		done <- outcome{s, err}
	}()
	var out outcome
	select {
	case out = <-done:
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("interrupted while reading the spec: %w", err)
	}
	return out.spec, out.err
}

func newLoader(cancel <-chan struct{}) *loader {
	return &loader{sources: sources{}, declared: map[blockID]declaration{}, scenarios: map[string]bool{}, total: totalBudget{cancel: cancel}}
}

func (l *loader) load(paths []string) (*Spec, error) {
	l.readBuiltin("specs", specs.FS)
	l.readBuiltin("proxies", proxies.FS)
	l.readBuiltin("backend", backend.FS)
	l.readPaths(paths)

	s := &Spec{
		Origins: decodeAll(l, "origins", originsSchema, decodeOrigins),
		Limits:  decodeAll(l, "limits", limitsSchema, decodeLimits),
		Suites:  decodeAll(l, "suite", suiteSchema, decodeSuite),
		Fleets:  decodeAll(l, "fleet", fleetSchema, decodeFleet),
	}
	decodeAll(l, "template", targetSchema, decodeTemplate)
	s.Targets = decodeAll(l, "target", targetSchema, decodeTarget)
	s.Profiles = decodeAll(l, "profile", profileSchema, func(b block, name string) Profile {
		return decodeProfile(b, name, s.Origins)
	})
	if err := l.sources.err(l.diags); err != nil {
		return nil, err
	}
	return s, nil
}

type blockID struct{ kind, name string }

// A declaration is a top-level block that is not decoded yet.
type declaration struct {
	file  file
	block *hcl.Block
}

// A loader gathers declarations and every problem met on the way.
type loader struct {
	sources  sources
	declared map[blockID]declaration
	// scenarios holds the names in every suite that is declared, even one that is replaced.
	scenarios map[string]bool
	diags     hcl.Diagnostics
	total     totalBudget
}

// names lists the declared blocks of a kind.
func (l *loader) names(kind string) []string {
	var names []string
	for id := range l.declared {
		if id.kind == kind {
			names = append(names, id.name)
		}
	}
	slices.Sort(names)
	return names
}

// stopped reports whether the load is refused, or has far more problems than
// can be shown. Each further one would search every name for a suggestion.
func (l *loader) stopped() bool { return l.total.refused || len(l.diags) > 2*maxShownProblems }

func (l *loader) fail(err error) {
	l.diags = append(l.diags, errorAt(hcl.Range{}, "%v", err))
}

func (l *loader) readBuiltin(root string, folder fs.FS) {
	paths, err := specsIn(folder)
	if err != nil {
		l.fail(fmt.Errorf("read the built-in %s: %w", root, err))
	}
	for _, path := range paths {
		l.read(file{path: path, builtin: folder, root: root})
	}
}

func (l *loader) readPaths(paths []string) {
	seen := map[string]bool{}
	for _, path := range paths {
		files, err := specsAt(path)
		if err != nil {
			l.fail(err)
		}
		for _, f := range files {
			if id := f.identity(); !seen[id] {
				seen[id] = true
				l.read(f)
			}
		}
	}
}

func (l *loader) read(f file) {
	if l.stopped() {
		return
	}
	text, err := f.text()
	if err != nil {
		l.fail(err)
		return
	}
	l.sources[f.String()] = text
	parse := parseNative
	if strings.EqualFold(filepath.Ext(f.path), ".json") {
		parse = parseJSON
	}
	budget := l.total.newBudget()
	body, diags := parse(text, f.String(), budget)
	diags = l.total.add(f, budget, diags)
	if diags.HasErrors() {
		// What follows the first syntax error is mostly its echo.
		l.diags = append(l.diags, diags[0])
		return
	}
	content, diags := body.Content(fileSchema.hcl())
	l.diags = append(l.diags, diags...)
	for _, b := range content.Blocks {
		l.declare(f, b)
	}
}

func (l *loader) declare(f file, b *hcl.Block) {
	id := blockID{b.Type, labelOf(b)}
	if first, ok := l.declared[id]; ok && (first.file.builtin == nil || f.builtin != nil) {
		l.diags = append(l.diags, errorAt(b.LabelRanges[0], "%s %q is already declared at %s:%d. Rename or remove one of them",
			id.kind, id.name, first.file, first.block.LabelRanges[0].Start.Line))
		return
	}
	l.declared[id] = declaration{f, b}
	if id.kind == "suite" {
		content, _ := suiteSchema.content(b) // decoding repeats these errors
		for _, scenario := range content.Blocks.OfType("scenario") {
			l.scenarios[labelOf(scenario)] = true
		}
	}
}

func decodeAll[T any](l *loader, kind string, s schema, decode func(block, string) T) map[string]T {
	values := map[string]T{}
	for _, name := range l.names(kind) {
		if l.stopped() {
			break
		}
		declared := l.declared[blockID{kind, name}]
		d := &decoder{
			loader: l,
			file:   declared.file,
			budget: l.total.newBudget(),
			ranges: map[string]hcl.Range{"name": declared.block.LabelRanges[0]},
			muted:  map[string]bool{},
		}
		earlier := len(l.diags)
		values[name] = decode(d.open("", declared.block, s), name)
		l.diags = append(l.diags[:earlier], l.total.add(d.file, d.budget, l.diags[earlier:])...)
	}
	return values
}
