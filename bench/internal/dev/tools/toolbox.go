package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// A toolbox is the .tools folder: bin holds a link or a wrapper per program,
// and pkg/NAME the files of each program that had to be fetched.
type toolbox struct {
	dir    string
	search []string // the machine's program folders
	log    io.Writer

	aptUpdated bool
}

func newToolbox(dir string, search []string, log io.Writer) (*toolbox, error) {
	box := &toolbox{dir: dir, log: log}
	if err := os.MkdirAll(box.bin(""), 0o755); err != nil {
		return nil, err
	}
	own, err := os.Stat(box.bin(""))
	if err != nil {
		return nil, err
	}
	for _, folder := range search {
		// make puts bin on PATH, and a link must not be pointed at itself.
		if info, err := os.Stat(folder); err == nil && filepath.IsAbs(folder) && !os.SameFile(info, own) {
			box.search = append(box.search, folder)
		}
	}
	return box, nil
}

func (b *toolbox) bin(name string) string { return filepath.Join(b.dir, "bin", name) }

func (b *toolbox) logf(format string, args ...any) {
	fmt.Fprintf(b.log, "tools: "+format+"\n", args...)
}

// onMachine lists the machine's own executables of the given names.
func (b *toolbox) onMachine(names ...string) []string {
	var paths []string
	for _, name := range names {
		for _, folder := range b.search {
			if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func (b *toolbox) provideAll(ctx context.Context, programs []program, optional bool) error {
	var errs []error
	for _, p := range programs {
		if b.present(ctx, p) {
			continue
		}
		err := b.fetch(ctx, p)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && optional:
			b.logf("%v\n  Going on without %s: the targets and tests that need it will be skipped.", err, p.name)
		default:
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// provideAny returns the name of one of programs, fetching only if none is present.
func (b *toolbox) provideAny(ctx context.Context, programs []program) (string, error) {
	for _, p := range programs {
		if b.present(ctx, p) {
			return p.name, nil
		}
	}
	var errs []error
	for _, p := range programs {
		err := b.fetch(ctx, p)
		if err == nil {
			return p.name, nil
		}
		errs = append(errs, err)
	}
	return "", errors.Join(errs...)
}

// present links the machine's own copy of p, or else keeps one fetched earlier.
func (b *toolbox) present(ctx context.Context, p program) bool {
	own, _ := os.Lstat(b.bin(p.name))
	for _, path := range b.onMachine(p.name) {
		if linksTo(path, own) {
			continue
		}
		err := p.check(ctx, path)
		if err == nil {
			err = b.publish(p.name, installed{path: path})
		}
		if err == nil {
			return true
		}
		b.logf("not using this copy of %s: %v", p.name, err)
	}
	return p.check(ctx, b.bin(p.name)) == nil
}

// linksTo tells whether following path's links leads through entry.
func linksTo(path string, entry fs.FileInfo) bool {
	for range 40 {
		if info, err := os.Lstat(path); err == nil && entry != nil && os.SameFile(info, entry) {
			return true
		}
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(next) {
			next = filepath.Join(filepath.Dir(path), next)
		}
		path = next
	}
	return false
}

// fetch tries p's sources until one gives a working copy.
func (b *toolbox) fetch(ctx context.Context, p program) error {
	var errs []error
	for _, src := range p.sources {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := b.fetchFrom(ctx, p, src)
		if err == nil {
			return nil
		}
		errs = append(errs, fmt.Errorf("  From %s: %w", src, err))
	}
	// A broken entry would hide a copy that the user installs later.
	if err := os.Remove(b.bin(p.name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		errs = append(errs, err)
	}
	return fmt.Errorf("%s is not installed, and could not be fetched.\n%w\n  %s", p.name, errors.Join(errs...), b.howToGet(p))
}

// installCommands are those of the package managers, which all know HAProxy and nginx by those names.
var installCommands = []struct{ manager, command string }{
	{"dnf", "sudo dnf install"}, {"zypper", "sudo zypper install"}, {"pacman", "sudo pacman -S"}, {"apk", "sudo apk add"}, {"apt-get", "sudo apt-get install"},
}

// howToGet tells the user the way to a program that could not be fetched.
func (b *toolbox) howToGet(p program) string {
	for _, install := range installCommands {
		if (p.name == "haproxy" || p.name == "nginx") && len(b.onMachine(install.manager)) > 0 {
			return fmt.Sprintf("To get it, run `%s %s`, and then start again.", install.command, p.name)
		}
	}
	for _, src := range p.sources {
		if _, isConda := src.(conda); isConda && src.usable(b) != nil {
			return "To get it, install it yourself or install micromamba, and then start again."
		}
	}
	return "To get it, install it so that it is on PATH, and then start again."
}

func (b *toolbox) fetchFrom(ctx context.Context, p program, src source) error {
	if err := src.usable(b); err != nil {
		return err
	}
	b.logf("getting %s from %s", p.name, src)
	dir := filepath.Join(b.dir, "pkg", p.name)
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	got, err := src.install(ctx, b, p.name, dir)
	if err != nil {
		return err
	}
	if err := b.publish(p.name, got); err != nil {
		return err
	}
	return p.check(ctx, b.bin(p.name))
}

// publish puts a link or a wrapper in bin. It renames, as tests may be running the old one.
func (b *toolbox) publish(name string, got installed) error {
	fresh := b.bin("." + name)
	if err := os.RemoveAll(fresh); err != nil {
		return err
	}
	var err error
	if len(got.env)+len(got.args) == 0 {
		err = os.Symlink(got.path, fresh)
	} else {
		err = os.WriteFile(fresh, []byte(wrapper(got)), 0o755)
	}
	if err != nil {
		return err
	}
	return os.Rename(fresh, b.bin(name))
}

// wrapper uses exec, so that signals and resource accounting reach the program itself.
func wrapper(got installed) string {
	var script strings.Builder
	script.WriteString("#!/bin/sh\n")
	for _, setting := range got.env {
		fmt.Fprintf(&script, "export %s\n", shellQuote(setting))
	}
	words := seq.Map(append([]string{got.path}, got.args...), shellQuote)
	fmt.Fprintf(&script, "exec %s \"$@\"\n", strings.Join(words, " "))
	return script.String()
}

func shellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
