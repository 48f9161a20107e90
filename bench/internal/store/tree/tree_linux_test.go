package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// folderWith makes a folder with these files.
func folderWith(t *testing.T, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644))
	}
	return dir
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	var got []string
	check(t, Walk(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			got = append(got, strings.TrimPrefix(path, dir+"/"))
		}
		return err
	}))
	if !slices.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

func TestRemoveTakesReadOnlyFoldersAndFollowsNoLink(t *testing.T) {
	users, top := folderWith(t, "kept"), folderWith(t, "work/locked/file", "other")
	check(t, os.Symlink(users, filepath.Join(top, "work/link")), os.Symlink(users, filepath.Join(top, "link")), os.Chmod(filepath.Join(top, "work/locked"), 0o500))
	if err := Remove(top, "link/kept"); err == nil {
		t.Error("a path through a link was accepted")
	}
	check(t, Remove(top, "work"), Remove(top, "link"), Remove(top, "work/gone/already"))
	wantFiles(t, top, "other")
	wantFiles(t, users, "kept")
}

func TestRemoveStopsAtAMount(t *testing.T) {
	users, top := folderWith(t, "deep/kept", "file"), folderWith(t, "work/a", "work/data/hidden", "work/file", "work/z")
	testparts.Mount(t, users, filepath.Join(top, "work/data"))
	testparts.Mount(t, filepath.Join(users, "file"), filepath.Join(top, "work/file"))
	wantFiles(t, top, "work/a", "work/z")
	for _, name := range []string{"work/data/deep/kept", "work/data/deep", "work/data", "work/file", "work"} {
		if err := Remove(top, name); err == nil || !strings.Contains(err.Error(), "is a mount point") {
			t.Errorf("removing %s: %v", name, err)
		}
	}
	wantFiles(t, top)
	wantFiles(t, users, "deep/kept", "file")
}
