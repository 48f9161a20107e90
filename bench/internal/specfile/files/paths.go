package files

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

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
