package bench_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlock   = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\w -]`)
)

func manualPages() []string {
	reference, _ := filepath.Glob("../docs/*.md") // the patterns are valid
	guides, _ := filepath.Glob("../docs/guides/*.md")
	return append(reference, guides...)
}

func prose(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(string(text), "")
}

func anchors(t *testing.T, page string) (names []string) {
	for _, title := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		names = append(names, strings.ReplaceAll(strings.ToLower(notInAnchor.ReplaceAllString(title[1], "")), " ", "-"))
	}
	return names
}

func TestEveryLinkOfTheManualLeadsSomewhere(t *testing.T) {
	pages := manualPages()
	readme := prose(t, "../README.md")
	for _, page := range pages {
		if !strings.Contains(readme, "("+strings.TrimPrefix(filepath.ToSlash(page), "../")+")") {
			t.Errorf("the README does not lead to %s", page)
		}
	}
	for _, page := range append(pages, "../README.md", "../CHANGELOG.md") {
		for _, found := range link.FindAllStringSubmatch(prose(t, page), -1) {
			path, anchor := page, found[2]
			if found[1] != "" {
				path = filepath.Join(filepath.Dir(page), found[1])
			}
			if _, err := os.Stat(path); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(t, path), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, path, anchor)
			}
		}
	}
}

// testCommand finds a package and the pattern of a test, a benchmark or a fuzz target in it.
var testCommand = regexp.MustCompile(`(\./bench[\w/]*) (?:-run '\^\$' )?-(?:run|bench|fuzz) (\w+)`)

func TestEveryTestThatTheManualNamesExists(t *testing.T) {
	pages := manualPages()
	named := 0
	for _, page := range pages {
		text, _ := os.ReadFile(page)
		for _, found := range testCommand.FindAllStringSubmatch(string(text), -1) {
			named++
			files, _ := filepath.Glob(filepath.Join("..", found[1], "*_test.go"))
			declaration := regexp.MustCompile(`(?m)^func \w*` + found[2])
			if !slices.ContainsFunc(files, func(file string) bool {
				source, _ := os.ReadFile(file)
				return declaration.Match(source)
			}) {
				t.Errorf("%s: `%s` runs nothing", page, found[0])
			}
		}
	}
	if named == 0 {
		t.Error("the manual names no test")
	}
}
