//go:build linux

package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// serverDirs hold servers such as nginx, and are often not on a user's PATH.
var serverDirs = []string{"/usr/local/sbin", "/usr/sbin", "/sbin"}

// LookPath gives the absolute path of a program on PATH or in an sbin folder.
// A name with a slash is not searched for.
func LookPath(name string) (string, error) {
	if strings.Contains(name, "/") {
		if _, err := exec.LookPath(name); err != nil {
			return "", fmt.Errorf("program %q: %w", name, errors.Unwrap(err))
		}
		return filepath.Abs(name)
	}
	for _, dir := range searchPath() {
		// As in os/exec, the working directory is never searched.
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("program %q: %w or %s", name, exec.ErrNotFound, strings.Join(serverDirs, ", "))
}

func searchPath() []string {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for _, dir := range serverDirs {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
