package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store/tree"
)

// ErrForeign is wrapped by the refusal of a file that bench would overwrite or move, and did not make.
var ErrForeign = errors.New("bench did not make it: move it away, or choose another folder")

// How the files begin that any release of bench has written.
var (
	pageStart     = regexp.MustCompile(`^<!doctype html>\s*<html lang="en">\s*<head>[^\x00]*?content="default-src &#39;none&#39;;[^\x00]*?bench (report|history)</title>`)
	figuresStart  = regexp.MustCompile(`^\{\s*"schema":\s*\d+,\s*"started":`)
	markdownStart = regexp.MustCompile(`^<!-- bench report -->\n`)
	manifestStart = regexp.MustCompile(`^\{\s*"format":\s*\d+,\s*"started":`)
	// Progress is overwritten in place, so a run that was cut off may leave it empty.
	progressStart = regexp.MustCompile(`^(\{"target":".*"turns":|$)`)
)

// startLength holds the start of any of these files.
const startLength = 16 << 10

// IsRendered reports whether text is a page or a report's JSON that bench wrote.
func IsRendered(text []byte) bool {
	text = text[:min(len(text), startLength)]
	return pageStart.Match(text) || figuresStart.Match(text)
}

// CheckFolder refuses dir, by the names of the files in the way, if a run of the
// targets would overwrite or move any that bench did not make. It writes nothing.
func CheckFolder(dir string, targets ...string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return foreign(dir)
	}
	var held []string
	errs := []error{checkFile(filepath.Join(dir, manifestFile), manifestStart.Match)}
	// Without a run in dir, nothing there is bench's, whatever it looks like.
	isReport, isProgress := func([]byte) bool { return false }, func([]byte) bool { return false }
	if errs[0] == nil && isPlainFile(filepath.Join(dir, manifestFile)) {
		turns, err := turnDirs(dir)
		held, isReport, isProgress, errs = targetsOf(turns), IsRendered, progressStart.Match, append(errs, err)
		errs = append(errs, checkSubfolder(dir, turnsDir))
	} else {
		errs = append(errs, checkAbsent(filepath.Join(dir, turnsDir)))
	}
	errs = append(errs,
		checkFile(HTMLPath(dir), isReport), checkFile(JSONPath(dir), isReport), checkFile(filepath.Join(dir, progressFile), isProgress),
		checkFile(filepath.Join(dir, lockFile), func([]byte) bool { return true }), // it is never written to
		checkSubfolder(dir, earlierDir))
	if err := checkSubfolder(dir, targetsDir); err != nil {
		return errors.Join(append(errs, err)...)
	}
	for _, target := range targets {
		errs = append(errs, checkFile(TargetPath(dir, target), func(text []byte) bool { return slices.Contains(held, target) && IsRendered(text) }))
	}
	return errors.Join(errs...)
}

// CheckMarkdown refuses dir if it holds a report.md that bench did not make. CheckFolder
// lets such a file be, since most runs write none. It writes nothing.
func CheckMarkdown(dir string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return foreign(dir)
	}
	holdsRun := isPlainFile(filepath.Join(dir, manifestFile))
	return checkFile(MarkdownPath(dir), func(start []byte) bool { return holdsRun && markdownStart.Match(start) })
}

// CheckReport refuses a path in a run's folder that rendering must not write to.
func CheckReport(dir, path string) error {
	if path == MarkdownPath(dir) {
		return CheckMarkdown(dir)
	}
	folder, err := filepath.Rel(dir, filepath.Dir(path))
	if err == nil {
		err = checkSubfolder(dir, folder)
	}
	if err != nil {
		return err
	}
	return checkFile(path, IsRendered)
}

func foreign(path string) error { return fmt.Errorf("%s is in the way, and %w", path, ErrForeign) }

func isPlainFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

func checkAbsent(path string) error {
	switch _, err := os.Lstat(path); {
	case err == nil:
		return foreign(path)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	return nil
}

// checkFile accepts a file that is absent, or plain and with a start that isOurs.
func checkFile(path string, isOurs func(start []byte) bool) error {
	if !isPlainFile(path) {
		return checkAbsent(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, startLength))
	if err == nil && !isOurs(start) {
		return foreign(path)
	}
	return err
}

// checkSubfolder accepts a folder that is absent, or neither a link nor a mount.
func checkSubfolder(dir, name string) error {
	if err := tree.CheckFolder(dir, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; %w", err, ErrForeign)
	}
	return nil
}

// Owned names the files and folders that runs have made in dir, relative to it. It is empty if dir holds no run.
func Owned(dir string) []string {
	manifest := filepath.Join(dir, manifestFile)
	if !isPlainFile(manifest) || checkFile(manifest, manifestStart.Match) != nil {
		return nil
	}
	return append(runFiles(dir), lockFile, earlierDir)
}
