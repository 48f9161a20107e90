package store

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

const figures = `{"schema": 1, "started": "2026-01-02T03:04:05Z", "results": []}`

const markdown = "<!-- bench report -->\n\n### Unchanged"

// pageOf begins as a page of the first release does.
func pageOf(text string) string {
	return "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n" +
		`<meta http-equiv="Content-Security-Policy" content="default-src &#39;none&#39;; img-src data:">` + "\n<title>c1k · bench report</title>" + text
}

func put(t *testing.T, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, os.MkdirAll(filepath.Dir(path), dirMode), os.WriteFile(path, []byte(text), fileMode))
}

func link(t *testing.T, to, name string) {
	t.Helper()
	if err := os.Symlink(to, name); err != nil {
		t.Skipf("no links here: %v", err)
	}
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		var data []byte
		if err == nil && entry.Type().IsRegular() {
			data, err = os.ReadFile(path)
		}
		texts[path] = string(data)
		return err
	}))
	return texts
}

// wantRefusal requires that no way into dir for target a changes anything, and that each names the file.
func wantRefusal(t *testing.T, dir, name string) {
	t.Helper()
	before := contents(t, dir)
	_, createErr := Create(dir, "a")
	for _, err := range []error{CheckFolder(dir, "a"), createErr, gather(dir, write(t, t.TempDir(), turnOf("a", 1)))} {
		wantError(t, err, filepath.Join(dir, name)+" ")
		if !errors.Is(err, ErrForeign) {
			t.Errorf("%s: %v is not ErrForeign", name, err)
		}
	}
	if !maps.Equal(before, contents(t, dir)) {
		t.Errorf("%s: the folder was changed", name)
	}
}

func TestWithoutARunEveryNameOfBenchIsRefused(t *testing.T) {
	for name, text := range map[string]string{
		manifestFile: `{"format": 1, "mine": true}`, htmlFile: pageOf(""), jsonFile: figures, progressFile: "",
		turnsDir: "mine", targetsDir: "mine", earlierDir: "mine", "targets/a.json": figures,
	} {
		dir := t.TempDir()
		put(t, dir, name, text)
		wantRefusal(t, dir, name)
	}
	dir := t.TempDir()
	put(t, dir, "turns/mine.txt", "mine")
	wantRefusal(t, dir, turnsDir)
}

func TestBesideARunTheUsersFilesAreRefused(t *testing.T) {
	for _, name := range []string{htmlFile, jsonFile, progressFile, "targets/a.json"} {
		dir := write(t, t.TempDir(), turnOf("a", 1))
		put(t, dir, name, "<!doctype html><title>My bench report</title>")
		wantRefusal(t, dir, name)
	}
	// A report that the user keeps there is of no run in the folder.
	dir := write(t, t.TempDir(), turnOf("b", 1))
	put(t, dir, "targets/a.json", figures)
	wantRefusal(t, dir, "targets/a.json")
}

func TestLinksAreRefused(t *testing.T) {
	for _, name := range []string{targetsDir, turnsDir, earlierDir, htmlFile, progressFile, lockFile} {
		dir, mine := write(t, t.TempDir(), turnOf("a", 1)), t.TempDir()
		check(t, os.RemoveAll(filepath.Join(dir, name)))
		link(t, mine, filepath.Join(dir, name))
		wantRefusal(t, dir, name)
		if len(contents(t, mine)) > 1 {
			t.Errorf("something was written behind %s", name)
		}
	}
}

func TestFilesThatAreNotInTheWayStay(t *testing.T) {
	dir := write(t, t.TempDir(), turnOf("old", 1))
	mine := []string{"notes.txt", "targets/b.json", "targets/old.json", "earlier/notes.txt"}
	for _, name := range mine {
		put(t, dir, name, "mine")
	}
	store, err := Create(dir, "a")
	check(t, err)
	check(t, store.SetProgress(result.Progress{}), store.Close(), CheckFolder(dir, "a"))
	for _, name := range mine {
		if contents(t, dir)[filepath.Join(dir, name)] != "mine" {
			t.Errorf("%s is gone", name)
		}
	}
}

func TestAUsersMarkdownIsInTheWayOnlyOfMarkdown(t *testing.T) {
	for text, dir := range map[string]string{"# Mine": write(t, t.TempDir(), turnOf("a", 1)), markdown: t.TempDir()} {
		put(t, dir, markdownFile, text)
		for _, err := range []error{CheckMarkdown(dir), CheckReport(dir, MarkdownPath(dir))} {
			if !errors.Is(err, ErrForeign) {
				t.Errorf("%q: got %v, want ErrForeign", text, err)
			}
		}
		write(t, dir, turnOf("a", 1))
		if contents(t, dir)[MarkdownPath(dir)] != text {
			t.Errorf("%q is gone", text)
		}
	}
}

func TestMarkdownMovesAsideWithItsRun(t *testing.T) {
	dir := write(t, t.TempDir(), turnOf("a", 1))
	put(t, dir, markdownFile, markdown)
	check(t, CheckMarkdown(dir))
	write(t, dir, turnOf("a", 1))
	moved, err := filepath.Glob(filepath.Join(dir, earlierDir, "*", markdownFile))
	check(t, err, checkAbsent(MarkdownPath(dir)))
	if len(moved) != 1 {
		t.Errorf("got %q among the earlier runs", moved)
	}
}
