// Package files reads spec files and the files that they name, on disk or built in, and holds
// the rules for paths. Of bench, it imports only eval and problem.
package files

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

// MaxTextSize is the size of the largest spec file or template.
const MaxTextSize = 1 << 20

// A File is a spec, or something that a spec names, on disk or built in.
type File struct {
	Path string
	// builtin holds Path; it is nil for a file on disk.
	builtin fs.FS
	// root is the folder of the repository that builtin embeds.
	root string
}

// IsBuiltin reports whether the file is embedded in the program.
func (f File) IsBuiltin() bool { return f.builtin != nil }

// String is the name that diagnostics show.
func (f File) String() string {
	if f.builtin != nil {
		return "built-in " + path.Join(f.root, f.Path)
	}
	return f.Path
}

// Sibling resolves a path that is written in f.
func (f File) Sibling(name string) (File, error) {
	if f.builtin != nil {
		f.Path = path.Join(path.Dir(f.Path), name)
		return f, nil
	}
	name, err := expandHome(name)
	if err != nil {
		return File{}, err
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(filepath.Dir(f.Path), name)
	}
	return File{Path: name}, nil
}

func (f File) open() (fs.File, error) {
	if f.builtin != nil {
		return f.builtin.Open(f.Path)
	}
	return os.Open(f.Path)
}

func (f File) stat() (fs.FileInfo, error) {
	if f.builtin != nil {
		return fs.Stat(f.builtin, f.Path)
	}
	return os.Stat(f.Path)
}

func (f File) readDir() ([]fs.DirEntry, error) {
	if f.builtin != nil {
		return fs.ReadDir(f.builtin, f.Path)
	}
	return os.ReadDir(f.Path)
}

// child returns what is at a path inside the folder f.
func (f File) child(inner string) File {
	f.Path = path.Join(f.Path, inner)
	return f
}

// Bytes returns the file as it is, unless it is larger than limit.
func (f File) Bytes(limit int64) ([]byte, error) {
	r, err := f.open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %s", f, problem.BinarySize(limit))
	}
	return data, nil
}

// Text returns the file as UTF-8 with LF line ends and no byte-order mark, so
// that a value does not depend on the editor that saved it.
func (f File) Text() (string, error) {
	data, err := f.Bytes(MaxTextSize)
	if err != nil {
		return "", err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", fmt.Errorf("decode %s: %w", f, err)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", fmt.Errorf("%s:%d: this is not UTF-8 text; save the file as UTF-8", f, number)
		}
	}
	return text, nil
}

func expandHome(name string) (string, error) {
	if name != "~" && !strings.HasPrefix(filepath.ToSlash(name), "~/") {
		return name, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("expand %s: %w", name, err)
	}
	return filepath.Join(home, name[1:]), nil
}

// SpecsAt returns the file at a path, or the spec files in the folder there.
func SpecsAt(name string) ([]File, error) {
	name, err := expandHome(name)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(name)
	if err != nil {
		return nil, fmt.Errorf("read the spec: %w", err)
	}
	if !info.IsDir() {
		return []File{{Path: name}}, nil
	}
	specs, err := specsIn(os.DirFS(name), func(p string) File { return File{Path: filepath.Join(name, p)} })
	if err != nil {
		return nil, fmt.Errorf("read the specs in %s: %w", name, err)
	}
	if len(specs) == 0 {
		return nil, fmt.Errorf("the folder %s contains no *.hcl or *.hcl.json file", name)
	}
	return specs, nil
}

// BuiltinSpecs returns the spec files that are embedded from the folder root of the repository.
func BuiltinSpecs(root string, folder fs.FS) ([]File, error) {
	return specsIn(folder, func(p string) File { return File{p, folder, root} })
}

func specsIn(folder fs.FS, at func(string) File) ([]File, error) {
	var specs []File
	err := fs.WalkDir(folder, ".", func(p string, entry fs.DirEntry, err error) error {
		if err != nil || p == "." {
			return err
		}
		name := strings.ToLower(entry.Name())
		hidden := strings.HasPrefix(name, ".")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case strings.HasSuffix(name, ".hcl") || strings.HasSuffix(name, ".hcl.json"):
			specs = append(specs, at(p))
		}
		return nil
	})
	return specs, err
}

// Identity is the same for every path that leads to one file on disk.
func (f File) Identity() string {
	if f.builtin != nil {
		return f.String()
	}
	name, err := filepath.Abs(f.Path)
	if err != nil {
		return f.Path
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}

// IsPlainPath reports whether a name stays below a folder, on every system.
func IsPlainPath(name string) bool {
	return fs.ValidPath(name) && name != "." && !strings.ContainsAny(name, `\:`) && !strings.ContainsFunc(name, problem.IsControl)
}

// The longest name and path that Linux takes, the latter with room for the folders above.
const (
	maxFileName = 255
	maxFilePath = 1024
)

// IsDataPath reports whether a path stays below its folder, and is short enough for a file system.
func IsDataPath(name string) bool {
	tooLong := func(part string) bool { return len(part) > maxFileName }
	return IsPlainPath(name) && len(name) <= maxFilePath && !slices.ContainsFunc(strings.Split(name, "/"), tooLong)
}

// ParentIn returns a key of paths that is a folder above name, or "".
func ParentIn[T any](paths map[string]T, name string) string {
	const longestPath = 4096 // no folder has a longer one, and this search is quadratic
	for dir := path.Dir(name[:min(len(name), longestPath)]); dir != "/" && dir != "."; dir = path.Dir(dir) {
		if _, ok := paths[dir]; ok {
			return dir
		}
	}
	return ""
}

// Placeholder matches a number in the path of a fixture's group of files, such as {index} or {folder:3}.
var Placeholder = regexp.MustCompile(`\{(index|folder|file)(?::([1-9]|1\d))?\}`)

// PathOf returns the path of one file of a fixture's group, counted from 0.
func PathOf(pattern string, perFolder, index int) string {
	numbers := map[string]int{"index": index, "folder": index / max(perFolder, 1), "file": index % max(perFolder, 1)}
	return Placeholder.ReplaceAllStringFunc(pattern, func(mark string) string {
		name, width, _ := strings.Cut(strings.Trim(mark, "{}"), ":")
		return fmt.Sprintf("%0"+width+"d", numbers[name])
	})
}
