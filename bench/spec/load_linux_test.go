package spec_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestLoadContextDoesNotWaitForAPipe(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.hcl")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error)
	go func() {
		_, err := spec.LoadContext(ctx, path)
		done <- err
	}()
	// This returns once the load has opened the other end.
	writer, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v; want it to be cancelled", err)
	}
}
