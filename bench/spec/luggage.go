package spec

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"
	"github.com/zclconf/go-cty/cty"
)

// folderMark parts a folder from a file inside it, in a key of Program.Templates.
const folderMark = "//"

// luggage gives the files that a block names. Names are as the spec writes them.
type luggage interface {
	// text returns a file, and the name that diagnostics show for it.
	text(name string) (text, filename string, err error)
	// folder returns the chosen files of a folder, by their paths inside it.
	folder(name string, choose chooser) (map[string]string, error)
}

// A chooser lists files of a folder.
type chooser func(fs.FS) ([]string, error)

// packing is luggage that reads the files beside a spec, and keeps their text.
type packing struct {
	from    file
	sources sources
	budget  *budget
	// where is the block that names the files.
	where hcl.Range
	texts map[string]string
	size  int
}

func (p *packing) text(name string) (text, filename string, err error) {
	f, err := p.from.sibling(name)
	if err != nil {
		return "", "", err
	}
	if text, err = p.pack(name, f); err != nil {
		return "", "", err
	}
	p.sources[f.String()] = text
	return text, f.String(), nil
}

// asText converts a path to the text of its file.
func (p *packing) asText(value cty.Value) (string, error) {
	name, err := asString(value)
	if err != nil {
		return "", err
	}
	text, _, err := p.text(name)
	if err != nil {
		return "", fmt.Errorf("cannot be read: %w", err)
	}
	return text, nil
}

func (p *packing) folder(name string, choose chooser) (map[string]string, error) {
	dir, err := p.from.sibling(name)
	if err != nil {
		return nil, err
	}
	tree := os.DirFS(dir.path)
	if dir.builtin != nil {
		if tree, err = fs.Sub(dir.builtin, dir.path); err != nil {
			return nil, err
		}
	}
	paths, err := choose(tree)
	if err != nil {
		return nil, fmt.Errorf("in %s: %w", dir, err)
	}
	texts := make(map[string]string, len(paths))
	for _, inner := range paths {
		if !isPlainPath(inner) {
			return nil, fmt.Errorf("in %s: the name %q is not a plain path", dir, inner)
		}
		f := dir
		f.path = path.Join(dir.path, inner)
		if texts[inner], err = p.pack(name+folderMark+inner, f); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

func (p *packing) pack(key string, f file) (string, error) {
	if p.budget.exhausted() {
		return "", errExhausted
	}
	text, err := f.text()
	if err != nil {
		return "", err
	}
	// Every target that extends a template reads its files again.
	p.budget.spendOn(readExpense(f.String(), p.where, fileSteps+times(len(text), buildSteps)))
	if p.texts == nil {
		p.texts = map[string]string{}
	}
	p.size += len(text) - len(p.texts[key])
	p.texts[key] = text
	if p.size > maxCarriedSize || len(p.texts) > maxCarriedFiles {
		return "", fmt.Errorf("%s takes this block past the limit of %d files and %s", f, maxCarriedFiles, binarySize(maxCarriedSize))
	}
	return text, nil
}

// packed is the luggage of a Program.
type packed struct {
	texts   map[string]string
	sources sources
}

func (p packed) text(name string) (text, filename string, err error) {
	text, ok := p.texts[name]
	switch {
	case !ok:
		return "", "", fmt.Errorf("the program holds no template %q", name)
	case len(text) > maxTextSize:
		return "", "", fmt.Errorf("%s is larger than the limit of %s", name, binarySize(maxTextSize))
	}
	p.sources["template "+name] = text
	return text, "template " + name, nil
}

// folder has no choice to make: only chosen files were packed.
func (p packed) folder(name string, _ chooser) (map[string]string, error) {
	texts := map[string]string{}
	for key, text := range p.texts {
		if inner, ok := strings.CutPrefix(key, name+folderMark); ok && isPlainPath(inner) {
			texts[inner] = text
		}
	}
	return texts, nil
}

// filesAt chooses the named files, and those below the named folders.
func filesAt(roots ...string) chooser {
	return func(tree fs.FS) ([]string, error) {
		var paths []string
		for _, root := range roots {
			more, err := filesBelow(tree, root, &patternmatcher.PatternMatcher{})
			if err != nil {
				return nil, err
			}
			paths = append(paths, more...)
		}
		return paths, nil
	}
}

// buildContext chooses what Docker would send, so that an ignored secret stays out of a plan.
func buildContext(dockerfile string) chooser {
	return func(tree fs.FS) ([]string, error) {
		if _, err := fs.Stat(tree, dockerfile); err != nil {
			return nil, err
		}
		text, err := fs.ReadFile(tree, ".dockerignore")
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		patterns, err := ignorefile.ReadAll(strings.NewReader(string(text)))
		if err != nil {
			return nil, fmt.Errorf(".dockerignore: %w", err)
		}
		ignored, err := patternmatcher.New(patterns)
		if err != nil {
			return nil, fmt.Errorf(".dockerignore: %w", err)
		}
		paths, err := filesBelow(tree, ".", ignored)
		return append(paths, dockerfile), err
	}
}

func filesBelow(tree fs.FS, root string, ignored *patternmatcher.PatternMatcher) ([]string, error) {
	var paths []string
	err := fs.WalkDir(tree, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		skip, err := ignored.MatchesOrParentMatches(name)
		switch isGit := entry.Name() == ".git"; {
		case err != nil:
			return err
		case entry.IsDir() && (isGit || skip && !ignored.Exclusions()):
			return fs.SkipDir
		case entry.IsDir() || isGit || skip:
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is a link or a device, not a regular file", name)
		default:
			paths = append(paths, name)
		}
		return nil
	})
	return paths, err
}
