package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/patternmatcher"
)

// maxTreeEntries bounds a walk that finds folders and few files.
const maxTreeEntries = 10 * maxBundleFiles

// A Tree is the copy of a folder. Its paths start inside the folder.
type Tree struct {
	// Files holds each file byte for byte.
	Files map[string]string
	// Links maps each link that stays inside the folder to the file that it leads to.
	Links map[string]string
}

// A Filter says what to leave out of a Tree.
type Filter struct {
	// Exclude holds patterns, as in .dockerignore.
	Exclude []string
	// Replaced reports whether something else takes a file's place, so that it is not read.
	Replaced func(inner string) bool
}

// A treeWalk collects one folder.
type treeWalk struct {
	*Collector
	Tree
	key      string
	root     File
	excluded *patternmatcher.PatternMatcher
	replaced func(string) bool
	entries  int
}

// Tree implements Bundle.
func (c *Collector) Tree(name string, filter Filter) (Tree, error) {
	root, err := c.Spec.Sibling(name)
	if err != nil {
		return Tree{}, err
	}
	excluded, err := patternmatcher.New(filter.Exclude)
	if err != nil {
		return Tree{}, fmt.Errorf("exclude: %w", err)
	}
	w := treeWalk{
		Collector: c, Tree: Tree{map[string]string{}, map[string]string{}},
		key: name + folderMark, root: root, excluded: excluded, replaced: filter.Replaced,
	}
	return w.Tree, w.folder(".", nil)
}

// folder follows links to folders too. above identifies those that lead here.
func (w *treeWalk) folder(inner string, above []string) error {
	dir := w.root.child(inner)
	if slices.Contains(above, dir.Identity()) {
		return excludable(inner, fmt.Errorf("%s links to a folder above it", dir))
	}
	entries, err := dir.readDir()
	if err != nil {
		return err
	}
	w.entries += len(entries)
	if w.entries > maxTreeEntries {
		return fmt.Errorf("%s holds more than %d files and folders", w.root, maxTreeEntries)
	}
	above = append(above, dir.Identity())
	for _, entry := range entries {
		if err := w.visit(path.Join(inner, entry.Name()), entry, above); err != nil {
			return err
		}
	}
	return nil
}

func (w *treeWalk) visit(inner string, entry fs.DirEntry, above []string) error {
	skip, err := w.excluded.MatchesOrParentMatches(inner)
	if err != nil {
		return fmt.Errorf("exclude: %w", err)
	}
	f := w.root.child(inner)
	info, err := f.stat()
	switch isDir := err == nil && info.IsDir(); {
	case entry.Name() == ".git":
		return nil
	case isDir && (!skip || w.excluded.Exclusions()):
		return w.folder(inner, above)
	case skip || w.replaced(inner):
		return nil
	case !IsDataPath(inner):
		return excludable(inner, fmt.Errorf("the name %q is not a plain path", inner))
	case entry.Type()&fs.ModeSymlink == 0:
	default:
		if target := w.linkedFile(f); target != "" {
			w.Links[inner] = target
			return w.keep(linkCopy+w.key+inner, target, f)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return excludable(inner, fmt.Errorf("%s links to nothing", f))
		}
	}
	w.Files[inner], err = w.copy(w.key+inner, f)
	return excludable(inner, err)
}

// linkedFile returns the file of the folder that a link stands for, or "".
func (w *treeWalk) linkedFile(link File) string {
	inner, err := filepath.Rel(w.root.Identity(), link.Identity())
	if err == nil && w.holds(filepath.ToSlash(inner)) {
		return filepath.ToSlash(inner)
	}
	// In a copy of a folder, absolute links still lead to the original, which lacks the user's edits.
	target, err := os.Readlink(link.Path)
	if err != nil || !filepath.IsAbs(target) {
		return ""
	}
	parts := strings.Split(filepath.ToSlash(target), "/")
	for i := 1; i < len(parts)-1; i++ {
		if inner := path.Join(parts[i:]...); w.holds(inner) {
			return inner
		}
	}
	return ""
}

// holds reports whether a path is that of a regular file that is not excluded.
func (w *treeWalk) holds(inner string) bool {
	info, statErr := os.Lstat(w.root.child(inner).Path)
	skip, err := w.excluded.MatchesOrParentMatches(inner)
	return IsPlainPath(inner) && statErr == nil && info.Mode().IsRegular() && err == nil && !skip
}

func excludable(inner string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w. To leave it out, add %q to the folder's exclude list", err, inner)
}

// Tree filters again, since another block may have kept more of the same folder.
func (s Stored) Tree(name string, filter Filter) (Tree, error) {
	excluded, err := patternmatcher.New(filter.Exclude)
	if err != nil {
		return Tree{}, fmt.Errorf("exclude: %w", err)
	}
	tree := Tree{map[string]string{}, map[string]string{}}
	for key, text := range s.Texts {
		kind, rest, _ := strings.Cut(key, ":")
		inner, found := strings.CutPrefix(rest, name+folderMark)
		if !found || !IsDataPath(inner) || filter.Replaced(inner) {
			continue
		}
		switch skip, err := excluded.MatchesOrParentMatches(inner); {
		case err != nil:
			return Tree{}, fmt.Errorf("exclude: %w", err)
		case skip:
		case kind+":" == linkCopy:
			tree.Links[inner] = text
		default:
			if tree.Files[inner], err = s.Copy(rest); err != nil {
				return Tree{}, err
			}
		}
	}
	return tree, nil
}
