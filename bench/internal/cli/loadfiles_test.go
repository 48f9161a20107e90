package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

func TestLoadAndReportOverwriteOnlyTheirOwnFiles(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	dir := t.TempDir()
	load := []string{"load", server.URL, "-Rmax", "-n20", "-c1", "--timeout=30s", "--out", dir}
	exits(t, exitFine, load...)
	exits(t, exitFine, load...)
	sent := requests.Load()
	for _, path := range []string{store.HTMLPath(dir), store.JSONPath(dir), store.TargetPath(dir, server.Listener.Addr().String())} {
		own := contentOf(t, path)
		if err := os.WriteFile(path, []byte("mine"), 0o644); err != nil {
			t.Fatal(err)
		}
		for _, args := range [][]string{load, {"report", dir}} {
			_, stderr := exits(t, exitUsage, args...)
			says(t, stderr, path+" is in the way")
			if contentOf(t, path) != "mine" || requests.Load() != sent {
				t.Errorf("bench %s overwrote %s, or sent load", args[0], path)
			}
		}
		if err := os.WriteFile(path, []byte(own), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if earlier, _ := filepath.Glob(filepath.Join(dir, "earlier", "*", "targets", "*")); len(earlier) != 1 {
		t.Errorf("the first run's figures are in %q", earlier)
	}
}

func TestNoErrorOfLoadQuotesACredential(t *testing.T) {
	t.Parallel()
	const url = "http://localhost:1/"
	for _, args := range [][]string{
		{"http://user:sesame@localhost/100%"}, {"user:open sesame@localhost/"}, {"ftp://localhost/?key=sesame"}, {"http://user:a/sesame@localhost/"},
		{url, "-H", "Authorization Bearer sesame"}, {url, "-H", "Authorization Basic sesame:x"}, {url, "-H", "X-Key: sesame\n\x00"},
		{"-c", "http://user:sesame@localhost/"}, {url, "--arrivals", "http://user:sesame@localhost/"},
	} {
		if stdout, stderr := exits(t, exitUsage, append([]string{"load", "-R1"}, args...)...); strings.Contains(stdout+stderr, "sesame") {
			t.Errorf("%q: %s%s", args, stdout, stderr)
		}
	}
}
