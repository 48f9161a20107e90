package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"
	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

const (
	// The limits on all the files that one block names.
	maxBundleSize  = 4 << 20
	maxBundleFiles = 1000

	// folderMark separates a folder from a file inside it, in a key of Collector.Texts.
	folderMark = "//"
)

// errExhausted is never shown: the budget's refusal takes its place.
var errExhausted = errors.New("the budget is exhausted")

// A Bundle is the files that a block names. It is passed on with the block, so that
// a spec needs no file once it is read. Names are as the spec writes them.
type Bundle interface {
	// Text returns a file, and the name that diagnostics show for it.
	Text(name string) (text, filename string, err error)
	// Folder returns the chosen files of a folder, by their paths inside it.
	Folder(name string, choose Chooser) (map[string]string, error)
	// Copy returns a file byte for byte.
	Copy(name string) (string, error)
	// Tree returns a whole folder byte for byte.
	Tree(name string, filter Filter) (Tree, error)
}

// A Chooser lists files of a folder.
type Chooser func(fs.FS) ([]string, error)

// A Collector is a Bundle that reads the files beside a spec, and keeps them in Texts.
type Collector struct {
	Spec    File
	Sources problem.Sources
	Budget  *eval.Budget
	// Block is where the files are named.
	Block hcl.Range
	Texts map[string]string
	size  int
}

// Text implements Bundle.
func (c *Collector) Text(name string) (text, filename string, err error) {
	f, err := c.Spec.Sibling(name)
	if err != nil {
		return "", "", err
	}
	if text, err = c.collect(name, f); err != nil {
		return "", "", err
	}
	c.Sources[f.String()] = text
	return text, f.String(), nil
}

// AsText converts a path to the text of its file.
func (c *Collector) AsText(value cty.Value) (string, error) {
	name, err := eval.AsString(value)
	if err != nil {
		return "", err
	}
	text, _, err := c.Text(name)
	if err != nil {
		return "", fmt.Errorf("cannot be read: %w", err)
	}
	return text, nil
}

// Folder implements Bundle.
func (c *Collector) Folder(name string, choose Chooser) (map[string]string, error) {
	dir, err := c.Spec.Sibling(name)
	if err != nil {
		return nil, err
	}
	tree := os.DirFS(dir.Path)
	if dir.builtin != nil {
		if tree, err = fs.Sub(dir.builtin, dir.Path); err != nil {
			return nil, err
		}
	}
	paths, err := choose(tree)
	if err != nil {
		return nil, fmt.Errorf("in %s: %w", dir, err)
	}
	texts := make(map[string]string, len(paths))
	for _, inner := range paths {
		if !IsPlainPath(inner) {
			return nil, fmt.Errorf("in %s: the name %q is not a plain path", dir, inner)
		}
		if texts[inner], err = c.collect(name+folderMark+inner, dir.child(inner)); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

func (c *Collector) collect(key string, f File) (string, error) {
	if c.Budget.Exhausted() {
		return "", errExhausted
	}
	text, err := f.Text()
	if err != nil {
		return "", err
	}
	return text, c.keep(key, text, f)
}

func (c *Collector) keep(key, text string, f File) error {
	// Every target that extends a template reads its files again.
	c.Budget.SpendOnReading(f.String(), c.Block, eval.FileSteps+int64(len(text))*eval.BuildSteps)
	if c.Texts == nil {
		c.Texts = map[string]string{}
	}
	c.size += len(text) - len(c.Texts[key])
	c.Texts[key] = text
	if c.size > maxBundleSize || len(c.Texts) > maxBundleFiles {
		return fmt.Errorf("%s takes this block past the limit of %d files and %s. Name fewer or smaller files", f, maxBundleFiles, problem.BinarySize(maxBundleSize))
	}
	return nil
}

// Stored is a Bundle of the Texts that a Collector kept.
type Stored struct {
	Texts   map[string]string
	Sources problem.Sources
	// Field is what diagnostics call Texts.
	Field string
}

// Text implements Bundle.
func (s Stored) Text(name string) (text, filename string, err error) {
	text, ok := s.Texts[name]
	switch {
	case !ok:
		return "", "", fmt.Errorf("%s holds no template %q", s.Field, name)
	case len(text) > MaxTextSize:
		return "", "", fmt.Errorf("%s is larger than the limit of %s", name, problem.BinarySize(MaxTextSize))
	}
	filename = fmt.Sprintf("%s[%q]", s.Field, name)
	s.Sources[filename] = text
	return text, filename, nil
}

// Folder has no choice to make: only chosen files were kept.
func (s Stored) Folder(name string, _ Chooser) (map[string]string, error) {
	texts := map[string]string{}
	for key, text := range s.Texts {
		if inner, ok := strings.CutPrefix(key, name+folderMark); ok && IsPlainPath(inner) {
			texts[inner] = text
		}
	}
	return texts, nil
}

// Below chooses the named files, and those below the named folders.
func Below(roots ...string) Chooser {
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

// BuildContext chooses what Docker would send, so that an ignored secret stays out of a plan.
func BuildContext(dockerfile string) Chooser {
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
