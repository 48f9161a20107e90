package spec_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

type files = map[string]string

func writeFiles(t *testing.T, dir string, texts files) string {
	t.Helper()
	for name, text := range texts {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func load(t *testing.T, paths ...string) *spec.Spec {
	t.Helper()
	s, err := spec.Load(paths...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func loadText(t *testing.T, text string) *spec.Spec {
	t.Helper()
	s, err := spec.LoadQuickly(writeFiles(t, t.TempDir(), files{"a.hcl": text}))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the error lacks %q:\n%v", part, err)
		}
	}
}

// profileWith is a sound profile "p" with more settings from line 2 on.
func profileWith(settings string) string {
	return "profile \"p\" {\n" + settings + `
  connections = 10
  timeout     = "1s"
  ramp {
    from     = 100
    to       = 1000
    duration = "30s"
  }
}
`
}
