//go:build linux

package process

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
)

// systemDirs are the folders on a PATH that say nothing of a machine or its user.
var systemDirs = []string{"/usr/local/bin", "/usr/local/sbin", "/usr/bin", "/usr/sbin", "/bin", "/sbin"}

// fixedEnv is all that a program gets unasked. Whatever else the caller has could be a credential, or change what is measured.
func fixedEnv(path []string, dir string) map[string]string {
	values := map[string]string{"PATH": strings.Join(path, ":"), "LANG": "C.UTF-8", "TZ": "UTC"}
	if dir != "" {
		values["HOME"], values["PWD"] = dir, dir
	}
	return values
}

func (cfg Config) environment() []string {
	values := fixedEnv(searchPath(), cfg.Dir)
	if cfg.Inherit {
		values = map[string]string{"PATH": values["PATH"], "PWD": values["PWD"]}
		for _, entry := range os.Environ() {
			if name, value, _ := strings.Cut(entry, "="); values[name] == "" && !slices.Contains(cfg.Except, name) {
				values[name] = value
			}
		}
	}
	maps.Copy(values, cfg.Env)
	return Entries(values)
}

// Entries lists variables as NAME=value, in order.
func Entries(values map[string]string) []string {
	entries := make([]string, 0, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		entries = append(entries, name+"="+values[name])
	}
	return entries
}

// PublicEnv returns the environment of a program that has env as its Config.Env and
// inherits nothing, in a form that can be published: without env's values or this machine's own paths.
func PublicEnv(env map[string]string) map[string]string {
	path := searchPath()
	for i, dir := range path {
		if !slices.Contains(systemDirs, dir) {
			path[i] = scrub.Hidden
		}
	}
	values := fixedEnv(slices.Compact(path), "<workdir>")
	for name := range env {
		values[name] = scrub.Hidden
	}
	return values
}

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
