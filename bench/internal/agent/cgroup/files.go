//go:build linux

package cgroup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

const procsFile = "cgroup.procs"

// write sets a control file, and never creates one.
func write(dir, name string, value any) error {
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	if _, err = fmt.Fprint(file, value); err != nil {
		err = fmt.Errorf("%w (value %v)", err, value)
	}
	return errors.Join(err, file.Close())
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

// gone reports whether err means that a group has been removed.
func gone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENODEV)
}

// writer sets control files until one fails, and keeps that error.
type writer struct{ err error }

func (w *writer) set(dir, name string, value any) {
	if w.err == nil {
		w.err = write(dir, name, value)
	}
}

// reader reads control files, and keeps the first error.
type reader struct{ err error }

func (r *reader) text(dir, name string) string {
	data, err := os.ReadFile(filepath.Join(dir, name))
	r.err = cmp.Or(r.err, err)
	return strings.TrimSpace(string(data))
}

func (r *reader) words(dir, name string) []string { return strings.Fields(r.text(dir, name)) }

// parse reads "max" as 0, which stands for unlimited.
func (r *reader) parse(name, word string) int64 {
	if word == "max" {
		return 0
	}
	n, err := strconv.ParseInt(word, 10, 64)
	if err != nil {
		r.err = cmp.Or(r.err, fmt.Errorf("parse %s: %w", name, err))
	}
	return n
}

func (r *reader) number(dir, name string) int64 { return r.parse(name, r.text(dir, name)) }

// counters reads a file of "key value" lines.
func (r *reader) counters(dir, name string) map[string]int64 {
	counters := map[string]int64{}
	for line := range strings.Lines(r.text(dir, name)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		if n, err := strconv.ParseInt(value, 10, 64); err == nil {
			counters[key] = n
		}
	}
	return counters
}

// subtree lists dir and the groups below it, parents first.
func subtree(dir string) ([]string, error) {
	var dirs []string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			dirs = append(dirs, path)
		}
		if gone(err) {
			return nil
		}
		return err
	})
	return dirs, err
}

func processesBelow(dir string) ([]int, error) {
	dirs, err := subtree(dir)
	if err != nil {
		return nil, err
	}
	var pids []int
	for _, dir := range dirs {
		var r reader
		for _, word := range r.words(dir, procsFile) {
			// A process of another PID namespace is listed as 0, which kill(2) takes for our own process group.
			if pid := r.parse(procsFile, word); pid > 0 {
				pids = append(pids, int(pid))
			}
		}
		// A threaded group lists no processes: its parent does.
		if r.err != nil && !gone(r.err) && !errors.Is(r.err, syscall.EOPNOTSUPP) {
			return nil, r.err
		}
	}
	return pids, nil
}

// CPUList writes cores as a cpuset takes them.
func CPUList(cpus []int) string {
	words := make([]string, len(cpus))
	for i, cpu := range cpus {
		words[i] = strconv.Itoa(cpu)
	}
	return strings.Join(words, ",")
}
