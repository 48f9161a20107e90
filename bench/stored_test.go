package bench_test

import (
	"bytes"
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
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Each is a real run of the release that brought its format, with a profile and a suite. It must never
// be rewritten, but for figures.json, which is a part of its report, if a figure is found to be wrong.
const firstFormat, secondFormat = "testdata/format1", "testdata/format2"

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

// asFormat1 returns a turn's JSON with its parts where format 1 had them.
func asFormat1(t *testing.T, turn store.Turn) any {
	t.Helper()
	type scene struct {
		*store.Scenario
		Definition spec.Scenario   `json:"scenario"`
		Runs       []store.TaskRun `json:"runs"`
	}
	var judged judge.Builder
	judged.Add(turn)
	old := struct {
		store.Turn
		Profile spec.Profile `json:"profile"`
		Scene   *scene       `json:"scene"`
		Ramp    result.Load  `json:"ramp"`
		Hold    result.Load  `json:"hold"`
	}{Turn: turn, Ramp: turn.Main().Load, Hold: turn.Stages[len(turn.Stages)-1].Load}
	if c := turn.Scenario; c != nil {
		old.Scene, old.Profile = &scene{c, c.Definition, turn.Main().Runs}, judged.Report().Results[0].Settings.Profile
		old.Profile.Request = spec.Request{}
		if c.Definition.Load != nil {
			old.Profile.Request = turn.Main().Plan.Requests[0].Request
		}
	} else {
		old.Profile = *turn.Profile
	}
	text, err := json.Marshal(old)
	return asJSON(t, text, err)
}

func TestTheFirstFormatOpensWholeAndRenders(t *testing.T) {
	wantWhole(t, firstFormat, asFormat1)
}

func TestTheSecondFormatOpensWholeAndRenders(t *testing.T) {
	wantWhole(t, secondFormat, func(t *testing.T, turn store.Turn) any {
		text, err := json.Marshal(turn)
		return asJSON(t, text, err)
	})
}

func wantWhole(t *testing.T, sample string, asStored func(*testing.T, store.Turn) any) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(sample)); err != nil {
		t.Fatal(err)
	}
	turns, err := store.Open(dir)
	files, _ := filepath.Glob(filepath.Join(dir, "turns", "*", "turn.json"))
	if err != nil || len(turns) != len(files) || len(turns) == 0 {
		t.Fatalf("got %d turns of %d, and %v", len(turns), len(files), err)
	}
	for i, turn := range turns {
		stored, storedErr := os.ReadFile(files[i])
		wantKept(t, files[i], asJSON(t, stored, storedErr), asStored(t, turn))
		lines, _ := filepath.Glob(filepath.Join(filepath.Dir(files[i]), "*.ndjson"))
		unread := -len(turn.Samples)
		for _, name := range lines {
			text, _ := os.ReadFile(name)
			unread += bytes.Count(text, []byte("\n"))
		}
		for _, s := range turn.Stages {
			unread -= len(s.Windows)
		}
		if unread != 0 {
			t.Errorf("%d windows or samples beside %s were not read", unread, files[i])
		}
	}

	rendered, err := bench.Report(dir)
	if err != nil {
		t.Fatal(err)
	}
	stored, storedErr := os.ReadFile(filepath.Join(sample, "figures.json"))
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
	stored := os.DirFS("testdata")
	names, _ := fs.Glob(stored, "format*/turns/*/*json")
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
		_, inRun, _ := strings.Cut(name, "/")
		err := errors.Join(
			os.CopyFS(filepath.Join(dir, path.Dir(inRun)), os.DirFS(path.Join("testdata", path.Dir(name)))),
			os.WriteFile(filepath.Join(dir, "run.json"), []byte(`{"format": 2}`), 0o644),
			os.WriteFile(filepath.Join(dir, inRun), text, 0o644),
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
