package bench_test

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/page"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// firstFormat is a real run of the first release, with a profile and a suite. It must never be
// rewritten, but for figures.json, which is a part of its report, if a figure is found to be wrong.
const firstFormat = "testdata/format1"

// wantKept reports what the stored JSON holds and the other lacks, or has differently. Additions are fine.
func wantKept(t *testing.T, place string, stored, now any) {
	t.Helper()
	switch stored := stored.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range stored {
			wantKept(t, place+"."+name, value, fields[name])
		}
	case []any:
		items, _ := now.([]any)
		if len(items) != len(stored) {
			t.Fatalf("%s has %d items, and had %d", place, len(items), len(stored))
		}
		for i := range stored {
			wantKept(t, place+"[]", stored[i], items[i])
		}
	default:
		if diff := cmp.Diff(stored, now); diff != "" {
			t.Errorf("%s (-stored +now):\n%s", place, diff)
		}
	}
}

func asJSON(t *testing.T, text []byte, err error) (value any) {
	t.Helper()
	if err = errors.Join(err, json.Unmarshal(text, &value)); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestTheFirstFormatOpensWholeAndRenders(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(firstFormat)); err != nil {
		t.Fatal(err)
	}
	turns, err := store.Open(dir)
	files, _ := filepath.Glob(filepath.Join(dir, "turns", "*", "turn.json"))
	if err != nil || len(turns) != len(files) || len(turns) == 0 {
		t.Fatalf("got %d turns of %d, and %v", len(turns), len(files), err)
	}
	for i, turn := range turns {
		stored, storedErr := os.ReadFile(files[i])
		now, nowErr := json.Marshal(turn)
		wantKept(t, files[i], asJSON(t, stored, storedErr), asJSON(t, now, nowErr))
	}

	rendered, err := bench.Report(dir)
	if err != nil {
		t.Fatal(err)
	}
	stored, storedErr := os.ReadFile(filepath.Join(firstFormat, "figures.json"))
	now, nowErr := os.ReadFile(rendered.JSONPath)
	wantKept(t, "report", asJSON(t, stored, storedErr), asJSON(t, now, nowErr))
	page, err := os.ReadFile(rendered.HTMLPath)
	for _, r := range rendered.Report.Results {
		if err != nil || !strings.Contains(string(page), r.Target) {
			t.Errorf("the page lacks %s: %v", r.Target, err)
		}
	}
}

// A turn with any one file damaged is refused by that file's name, or else renders.
func FuzzStoredRun(f *testing.F) {
	stored := os.DirFS(firstFormat)
	names, _ := fs.Glob(stored, "turns/*/*json")
	for i, name := range names {
		text, err := fs.ReadFile(stored, name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(uint8(i), text[:len(text)/2])
		for _, odd := range []string{"$1", "0", "-1", "9000000000000000000", "null"} {
			f.Add(uint8(i), numberField.ReplaceAll(text, []byte(`": `+odd)))
		}
	}
	f.Fuzz(func(t *testing.T, file uint8, text []byte) {
		dir, name := t.TempDir(), names[int(file)%len(names)]
		err := errors.Join(
			os.CopyFS(filepath.Join(dir, path.Dir(name)), os.DirFS(path.Join(firstFormat, path.Dir(name)))),
			os.WriteFile(filepath.Join(dir, "run.json"), []byte(`{"format": 1}`), 0o644),
			os.WriteFile(filepath.Join(dir, name), text, 0o644),
		)
		if err != nil {
			t.Fatal(err)
		}
		var builder judge.Builder
		if err := store.Each(dir, builder.Add); err != nil {
			if !strings.Contains(err.Error(), path.Base(name)) {
				t.Errorf("%s is damaged, and the error is: %v", name, err)
			}
			return
		}
		r := builder.Report()
		if err := errors.Join(page.HTML(io.Discard, r), page.JSON(io.Discard, r), page.Table(io.Discard, r)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	})
}

var numberField = regexp.MustCompile(`": ?([\d.]+)`)
