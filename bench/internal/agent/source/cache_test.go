//go:build linux

package source

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestRemoveCacheTakesOnlyEntries(t *testing.T) {
	f, users := &Fetcher{Cache: filepath.Join(t.TempDir(), "sources")}, t.TempDir()
	obtain := func() string {
		o, err := f.Obtain(t.Context(), spec.Source{Files: map[string]string{"main.c": ""}}, nil)
		check(t, err)
		return o.Dir
	}
	obtain()
	for range 2 {
		check(t, RemoveCache(t.Context(), f.Cache))
		if _, err := os.Stat(f.Cache); err == nil {
			t.Error("the cache is still there")
		}
	}

	testparts.Mount(t, users, obtain())
	kept := []string{filepath.Join(users, "file"), filepath.Join(f.Cache, "notes")}
	for _, path := range kept {
		check(t, os.WriteFile(path, []byte("precious"), 0o644))
	}
	wantError(t, RemoveCache(t.Context(), f.Cache), "is a mount point")
	for _, path := range kept {
		wantFile(t, path, "precious")
	}
}
