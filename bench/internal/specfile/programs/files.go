package programs

import (
	"maps"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/files"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

var (
	processFileSchema = specfile.Schema{Optional: []string{"template", "content", "copy", "mode"}}
	folderSchema      = specfile.Schema{Required: []string{"copy"}, Optional: []string{"exclude"}}
)

// A processFile is one file of the workdir.
type processFile struct {
	// text is nil for a copy, and mode where none is set.
	text, mode hcl.Expression
	copied     string
	// where is the label of the block that it comes from.
	where hcl.Range
}

// files reads the file and folder blocks. A file block takes the place of a folder's file of its name.
func (p *parser) files(body specfile.Body) map[string]processFile {
	declared := map[string]processFile{}
	for _, b := range body.Blocks("file") {
		name := b.Labels[0]
		switch _, taken := declared[name]; {
		case !files.IsPlainPath(name):
			p.Errorf(b.LabelRanges[0], `The file name %q must be a plain path inside workdir, such as "conf/proxy.cfg"`, name)
		case taken:
			p.Errorf(b.LabelRanges[0], "The file name %q is used twice", name)
		default:
			declared[name] = p.file(b)
		}
	}
	all := maps.Clone(declared)
	for _, b := range body.Blocks("folder") {
		copies := p.folder(b, declared)
		for _, name := range slices.Sorted(maps.Keys(copies)) {
			if _, taken := all[name]; taken {
				p.Errorf(b.LabelRanges[0], "%q comes from two folder blocks. Exclude it from one", name)
			}
			all[name] = copies[name]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if folder := files.ParentIn(all, name); folder != "" {
			p.Errorf(all[name].where, "%q cannot be both a file and a folder", folder)
		}
	}
	return all
}

func (p *parser) file(b *hcl.Block) processFile {
	body := p.open(b, processFileSchema)
	file := processFile{mode: body.Expr("mode"), where: b.LabelRanges[0]}
	switch {
	case problem.Count(body.Has("template"), body.Has("content"), body.Has("copy")) != 1:
		p.Errorf(body.Where, "A file block needs exactly one of template, content and copy")
	case body.Has("content"):
		file.text = body.Expr("content")
	case body.Has("template"):
		file.text = p.template(body)
	default:
		file.copied = p.copy(body)
	}
	return file
}

func (p *parser) template(file specfile.Body) hcl.Expression {
	name, ok := literal(p, file, "template", "a path", eval.AsString)
	if !ok {
		return nil
	}
	text, filename, err := p.bundle.Text(name)
	if err != nil {
		p.Errorf(file.Expr("template").Range(), "template cannot be read: %v", err)
		return nil
	}
	expr, diags := p.budget.ParseTemplate(text, filename, hcl.InitialPos)
	if diags.HasErrors() {
		p.Add(diags[:1])
		return nil
	}
	p.exprs = append(p.exprs, expr)
	return expr
}

func (p *parser) copy(file specfile.Body) string {
	name := p.word(file, "copy", "a path")
	if name == "" {
		return ""
	}
	text, err := p.bundle.Copy(path.Clean(name))
	if err != nil {
		p.Errorf(file.Expr("copy").Range(), "The file cannot be copied: %v", err)
	}
	return text
}

// folder returns a folder's files by their names in the workdir, but for those that are declared.
func (p *parser) folder(b *hcl.Block, declared map[string]processFile) map[string]processFile {
	at, where, body := b.Labels[0], b.LabelRanges[0], p.open(b, folderSchema)
	if at != "." && !files.IsPlainPath(at) {
		p.Errorf(where, `The folder name %q must be "." or a plain path inside workdir, such as "conf.d"`, at)
		return nil
	}
	name := p.word(body, "copy", "a path")
	exclude, _ := literal(p, body, "exclude", "a list of patterns", eval.AsStrings)
	if name == "" {
		return nil
	}
	replaced := func(inner string) bool { _, ok := declared[path.Join(at, inner)]; return ok }
	tree, err := p.bundle.Tree(path.Clean(name), files.Filter{Exclude: exclude, Replaced: replaced})
	if err != nil {
		p.Errorf(body.Expr("copy").Range(), "The folder cannot be copied: %v", err)
		return nil
	}
	copies := map[string]processFile{}
	for inner, text := range tree.Files {
		copies[path.Join(at, inner)] = processFile{copied: text, where: where}
	}
	// A link shares the fate of its file, also where a file block replaces that.
	for link, target := range tree.Links {
		file, isDeclared := declared[path.Join(at, target)]
		if !isDeclared {
			file = processFile{copied: tree.Files[target], where: where}
		}
		copies[path.Join(at, link)] = file
	}
	return copies
}
