//go:build linux

package source

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func wantFile(t *testing.T, path, text string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != text {
		t.Errorf("%s holds %q, want %q: %v", path, got, text, err)
	}
}

// An entry is a file that holds "text", or a link.
type entry struct{ name, symlink, hardlink string }

func tarOf(t *testing.T, entries ...entry) []byte {
	var data bytes.Buffer
	packed := gzip.NewWriter(&data)
	archive := tar.NewWriter(packed)
	for _, e := range entries {
		switch {
		case e.symlink != "":
			check(t, archive.WriteHeader(&tar.Header{Name: e.name, Typeflag: tar.TypeSymlink, Linkname: e.symlink}))
		case e.hardlink != "":
			check(t, archive.WriteHeader(&tar.Header{Name: e.name, Typeflag: tar.TypeLink, Linkname: e.hardlink}))
		default:
			check(t, archive.WriteHeader(&tar.Header{Name: e.name, Mode: 0o4755, Size: 4}))
			_, _ = io.WriteString(archive, "text")
		}
	}
	check(t, errors.Join(archive.Close(), packed.Close()))
	return data.Bytes()
}

func zipOf(t *testing.T, entries ...entry) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, e := range entries {
		header, content := &zip.FileHeader{Name: e.name}, "text"
		if e.symlink != "" {
			header.SetMode(fs.ModeSymlink | 0o777)
			content = e.symlink
		}
		w, err := archive.CreateHeader(header)
		check(t, err)
		_, _ = io.WriteString(w, content)
	}
	check(t, archive.Close())
	return data.Bytes()
}

// publish serves data under a name, and counts the downloads.
func publish(t *testing.T, name string, data []byte) (spec.Source, *atomic.Int32) {
	var downloads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		w.Header().Set("Content-Encoding", "gzip") // as some servers say of a tar.gz
		_, _ = w.Write(data)
	}))
	t.Cleanup(server.Close)
	release := spec.Release{URL: server.URL + "/" + name, SHA256: fmt.Sprintf("%X", sha256.Sum256(data))}
	return spec.Source{Releases: map[string]spec.Release{programs.AnyArch: release}}, &downloads
}

func TestReleases(t *testing.T) {
	tree := []entry{{name: "./p-1/lib/proxy"}, {name: "p-1/proxy", symlink: "lib/proxy"}}
	for _, c := range []struct {
		name          string
		data          []byte
		program, text string
	}{
		{"latest?format=tgz", tarOf(t, append(tree, entry{name: "copy", hardlink: "p-1/lib/proxy"})...), "p-1/proxy", "text"},
		{"p.zip", zipOf(t, tree...), "p-1/proxy", "text"},
		{"p.jar", zipOf(t, tree...), "p.jar", string(zipOf(t, tree...))},
		{"v1/my%20proxy?a=b", []byte("#!"), "my proxy", "#!"},
		{"%2e%2e", []byte("#!"), "download", "#!"},
	} {
		s, downloads := publish(t, c.name, c.data)
		cache := t.TempDir()
		for range 2 {
			o, err := (&Fetcher{Cache: cache}).Obtain(t.Context(), s, nil)
			check(t, err)
			wantFile(t, filepath.Join(o.Dir, c.program), c.text)
			if info, err := os.Stat(filepath.Join(o.Dir, c.program)); err != nil || info.Mode()&(fs.ModeSetuid|0o100) != 0o100 || downloads.Load() != 1 {
				t.Errorf("%s: %v after %d downloads: %v", c.name, info, downloads.Load(), err)
			}
		}
	}
}

func TestArchivesStayInTheirFolder(t *testing.T) {
	outside := t.TempDir()
	kept := filepath.Join(outside, "kept")
	check(t, os.WriteFile(kept, []byte("kept"), 0o644))
	up := strings.Repeat("../", 20)
	archives := [][]byte{tarOf(t, entry{name: "link", hardlink: up + kept}, entry{name: "link"})}
	for _, entries := range [][]entry{
		{{name: kept}},
		{{name: up + kept}},
		{{name: "link", symlink: outside}, {name: "link/kept"}},
		{{name: "link", symlink: up + outside}, {name: "link/new/file"}},
	} {
		archives = append(archives, tarOf(t, entries...), zipOf(t, entries...))
	}
	for _, data := range archives {
		s, _ := publish(t, "p", data)
		_, err := (&Fetcher{Cache: t.TempDir()}).Obtain(t.Context(), s, nil)
		wantError(t, err, "unpack")
	}
	// A file takes the place of a link, and does not go through it.
	s, _ := publish(t, "p", tarOf(t, entry{name: "a", symlink: kept}, entry{name: "a"}, entry{name: "b", symlink: kept}))
	s.Files = map[string]string{"b": "text"}
	_, err := (&Fetcher{Cache: t.TempDir()}).Obtain(t.Context(), s, nil)
	check(t, err)
	if left, _ := os.ReadDir(outside); len(left) != 1 {
		t.Errorf("outside are %v", left)
	}
	wantFile(t, kept, "kept")
}

func TestArchivesHaveLimits(t *testing.T) {
	for _, data := range [][]byte{tarOf(t, entry{name: "a"}, entry{name: "b"}), zipOf(t, entry{name: "a"}, entry{name: "b"})} {
		root, err := os.OpenRoot(t.TempDir())
		check(t, err)
		for _, u := range []unpacker{{root, 7, 2}, {root, 8, 1}} {
			wantError(t, u.unpack(t.Context(), io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), "p"), errTooLarge.Error())
		}
		check(t, root.Close())
	}
}

func TestWrongReleases(t *testing.T) {
	f := &Fetcher{Cache: t.TempDir()}
	s, _ := publish(t, "p", []byte("changed"))
	release := spec.Release{URL: s.Releases[programs.AnyArch].URL, SHA256: strings.Repeat("0", 64)}
	_, err := f.Obtain(t.Context(), spec.Source{Releases: map[string]spec.Release{programs.AnyArch: release}}, nil)
	wantError(t, err, "and the spec says 0000")
	if _, err := f.Obtain(t.Context(), spec.Source{Releases: map[string]spec.Release{"other": release}}, nil); !errors.Is(err, ErrNoRelease) {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(f.Cache); len(left) != 1 {
		t.Errorf("the cache holds %v, want only its lock", left)
	}
}

func TestCredentialsAreDropped(t *testing.T) {
	for address, want := range map[string]string{
		"https://me:open%20sesame@example.com/p.git":   "https://example.com/p.git",
		"https://me:open/sesame@example.com/p.git":     "https://example.com/p.git",
		"https://me:open@sesame@example.com/p.git":     "https://example.com/p.git",
		"https://open-sesame@example.com:8443/p@1.zip": "https://example.com:8443/p@1.zip",
		"https://example.com:8443/p@1.zip":             "https://example.com:8443/p@1.zip",
		"https://example.com/p@1?token=open-sesame":    "https://example.com/p@1",
		"git@example.com:p.git":                        "git@example.com:p.git",
	} {
		if got := publicURL(address); got != want {
			t.Errorf("%s became %s", address, got)
		}
	}
	got := WithoutCredentials("open sesame is wrong for https://you:pw@example.com/sub", "https://me:open%20sesame@example.com/p")
	if got != "(hidden) is wrong for https://example.com/sub" {
		t.Errorf("got %s", got)
	}
}
