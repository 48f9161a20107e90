package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
)

// reloadTimeout is how long a reload's command may take.
const reloadTimeout = 20 * time.Second

// config is a block as it is rendered for one generation.
type config struct {
	files  map[string]string
	reload *programs.Reload
	// mounted lists the paths on this host that a container has mounted.
	mounted []string
}

// prepareReload renders the config of the target's nth reload, and returns what puts that into service.
func (p *program) prepareReload(nth int) func(context.Context) error {
	scope := p.scope
	scope.Reloads = nth
	next, err := p.renderConfig(scope)
	return func(ctx context.Context) error {
		switch {
		case err != nil:
			return fmt.Errorf("its config could not be rendered: %w", err)
		case next.reload == nil:
			return errors.New("it has no reload block")
		}
		for _, name := range slices.Sorted(maps.Keys(next.files)) {
			path := filepath.Join(p.Workdir, name)
			if err := rewrite(path, next.files[name], slices.Contains(next.mounted, path)); err != nil {
				return fmt.Errorf("its file %q could not be written: %w", name, err)
			}
		}
		return p.tellToReload(ctx, *next.reload)
	}
}

func (p *program) tellToReload(ctx context.Context, how programs.Reload) error {
	if how.Signal != "" {
		if err := p.Signal(unix.SignalNum(how.Signal)); err != nil {
			return fmt.Errorf("%s could not be sent: %w", how.Signal, err)
		}
	}
	if len(how.Command) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, reloadTimeout, fmt.Errorf("it took longer than %v", reloadTimeout))
	defer cancel()
	output, err := p.Exec(ctx, "", how.Command)
	if err == nil {
		return nil
	}
	const longest = 500
	output = strings.TrimSpace(output)
	return fmt.Errorf("its command failed: %w: %q", cmp.Or(context.Cause(ctx), err), output[max(len(output)-longest, 0):])
}

// rewrite replaces a file at once, so that a program which watches it never reads half of it. A file
// that is mounted by itself must be written in place, since the mount would keep showing the old one.
func rewrite(path, text string, inPlace bool) error {
	mode := fs.FileMode(0o644)
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		mode = info.Mode().Perm()
	}
	dir, name := filepath.Split(path)
	if inPlace {
		return writeFile(dir, name, []byte(text), mode)
	}
	// A hidden name, which no include pattern matches.
	aside := ".bench-next"
	if err := writeFile(dir, aside, []byte(text), mode); err != nil {
		return err
	}
	return os.Rename(filepath.Join(dir, aside), path)
}
