//go:build linux

package container

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

func TestOpeningUpStopsAtMountsAndLinks(t *testing.T) {
	testparts.Root(t)
	workdir, users := t.TempDir(), t.TempDir()
	written, private := filepath.Join(workdir, "written"), filepath.Join(users, "private")
	for _, path := range []string{written, private} {
		check(t, errors.Join(os.WriteFile(path, nil, 0o600), os.Chown(path, 1234, 1234)))
	}
	check(t, errors.Join(os.Mkdir(filepath.Join(workdir, "mounted"), 0o755), os.Symlink(private, filepath.Join(workdir, "link"))))
	testparts.Mount(t, users, filepath.Join(workdir, "mounted"))
	check(t, openUp(workdir))
	for path, want := range map[string]os.FileMode{written: 0o644, private: 0o600} {
		info, err := os.Stat(path)
		check(t, err)
		equal(t, info.Mode(), want)
	}
}
