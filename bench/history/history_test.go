package history

import (
	"errors"
	"fmt"
	"html"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want one with %q", err, words)
	}
}

// siteOf returns the files of a history whose runs were published one by one.
func siteOf(t *testing.T, entries ...Entry) map[string]string {
	t.Helper()
	dir := t.TempDir()
	publish(t, open(t, dir), entries...)
	return contents(t, dir)
}

func wantFiles(t *testing.T, s *Store, want map[string]string) {
	t.Helper()
	for name, text := range want {
		if stored(t, s, name) != text {
			t.Errorf("%s is not as it should be", name)
		}
	}
}

func TestFolder(t *testing.T) {
	testStore(t, func(t *testing.T) string { return filepath.Join(t.TempDir(), "new", "résultats 1") })
}

// testStore is what both kinds of store must do. Each call of place gives an empty one.
func testStore(t *testing.T, place func(*testing.T) string) {
	t.Run("keeps runs in order, whichever comes first", func(t *testing.T) {
		s := open(t, place(t))
		if reports, err := s.Reports(t.Context(), 5); err != nil || len(reports) > 0 {
			t.Fatalf("an empty history has %d reports, %v", len(reports), err)
		}
		publish(t, s, night(3), night(0), night(2))
		wantFiles(t, s, siteOf(t, night(0), night(2), night(3)))
		reports, err := s.Reports(t.Context(), 2)
		if err != nil || len(reports) != 2 {
			t.Fatalf("got %d reports, %v", len(reports), err)
		}
		for i, r := range reports {
			want := night(2 + i).Report
			if !r.Started.Equal(want.Started) || *r.Results[0].SustainedRPS != *want.Results[0].SustainedRPS || r.Results[0].Curve != nil {
				t.Errorf("report %d is %+v", i, r)
			}
		}
	})
	t.Run("publishing again writes nothing", func(t *testing.T) {
		location := place(t)
		first := publish(t, open(t, location), night(1), night(0))
		again := night(0)
		again.Link = "https://ci.example/retry"
		s := watch(open(t, location), func(operation, name string) error {
			if operation == "write" {
				return errors.New("wrote " + name)
			}
			return nil
		})
		if second := publish(t, s, again); second != first {
			t.Errorf("got %+v, then %+v", first, second)
		}
	})
	t.Run("several writers at once", func(t *testing.T) {
		location := place(t)
		var group errgroup.Group
		entries := []Entry{night(0), night(1), night(1), night(2), night(3), night(4)}
		for _, e := range entries {
			s := open(t, location)
			group.Go(func() error {
				_, err := s.Publish(t.Context(), e)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
		wantFiles(t, open(t, location), siteOf(t, entries...))
	})
	t.Run("a writer that is overtaken", func(t *testing.T) {
		location := place(t)
		other := open(t, location)
		var once sync.Once
		slow := watch(open(t, location), func(operation, name string) (err error) {
			if operation == "write" && name == frontPage {
				once.Do(func() { _, err = other.Publish(t.Context(), night(1)) })
			}
			return err
		})
		publish(t, slow, night(0))
		wantFiles(t, other, siteOf(t, night(0), night(1)))
	})
	t.Run("refuses a newer format", func(t *testing.T) {
		location := place(t)
		s := open(t, location)
		put(t, s, markerFile, `{"format": 2}`)
		const refusal = "history.json has format 2, and this bench knows only 1: upgrade bench"
		_, err := s.Publish(t.Context(), night(0))
		wantError(t, err, refusal)
		_, err = Open(t.Context(), location)
		wantError(t, err, refusal)
	})
	t.Run("overwrites nothing of the user's", func(t *testing.T) { testForeignFiles(t, place) })
	t.Run("leaves another site alone", func(t *testing.T) {
		s := open(t, place(t))
		put(t, s, frontPage, "my home page")
		_, err := s.Publish(t.Context(), night(0))
		wantError(t, err, "a folder or prefix of its own")
		wantFiles(t, s, map[string]string{frontPage: "my home page"})
	})
}

func copyOf(t *testing.T, texts map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range texts {
		file := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestAFaultAtAnyStepLosesNothing(t *testing.T) {
	before, after := siteOf(t, night(0), night(3)), siteOf(t, night(0), night(3), night(4))
	fault := errors.New("no answer")
	stride := int64(1)
	if testing.Short() {
		stride = 7
	}
	for step := int64(1); ; step += stride {
		dir := copyOf(t, before)
		var steps atomic.Int64
		_, err := watch(open(t, dir), func(_, _ string) error {
			if steps.Add(1) == step {
				return fault
			}
			return nil
		}).Publish(t.Context(), night(4))
		if steps.Load() < step {
			if err != nil || step < 20 {
				t.Fatalf("%d steps without a fault: %v", step, err)
			}
			return
		}
		if !errors.Is(err, fault) {
			t.Fatalf("step %d failed, and Publish returned %v", step, err)
		}
		left := contents(t, dir)
		for name := range after {
			if left[name] != before[name] && left[name] != after[name] {
				t.Fatalf("after a fault at step %d, %s is neither old nor new", step, name)
			}
		}
		s := open(t, dir)
		publish(t, s, night(4))
		wantFiles(t, s, after)
	}
}

func TestDamage(t *testing.T) {
	whole := siteOf(t, night(0), night(1))
	id := idOf(night(0).Report)
	month := monthFile(id)
	for name, c := range map[string]struct {
		// changes holds an empty text for a file that is lost.
		changes map[string]string
		refusal string
	}{
		"a month that git merged":  {changes: map[string]string{month: "<<<<<<< HEAD\n"}},
		"a lost month":             {changes: map[string]string{month: ""}},
		"a lost page":              {changes: map[string]string{frontPage: "", "latest/report.json": ""}},
		"a report that is cut off": {changes: map[string]string{reportData(idOf(night(1).Report)): `{"sche`}},
		"a record with no copy":    {map[string]string{month: "", recordFile(id): `{"format":1`}, recordFile(id) + " is damaged"},
		"a newer record":           {map[string]string{month: "", recordFile(id): `{"format":7,"id":[]}`}, "has format 7"},
		"a newer month":            {map[string]string{month: `{"format":2,"runs":{}}`}, "has format 2"},
		"an empty marker":          {map[string]string{markerFile: "{}"}, "history.json is damaged"},
		"no records":               {map[string]string{recordFile(id): "", recordFile(idOf(night(1).Report)): ""}, "restore that folder"},
	} {
		t.Run(name, func(t *testing.T) {
			damaged := maps.Clone(whole)
			maps.Copy(damaged, c.changes)
			maps.DeleteFunc(damaged, func(_, text string) bool { return text == "" })
			dir := copyOf(t, damaged)
			s, err := Open(t.Context(), dir)
			if err == nil {
				_, err = s.Publish(t.Context(), night(1))
			}
			want := whole
			if c.refusal != "" {
				wantError(t, err, c.refusal)
				want = damaged
			} else if err != nil {
				t.Error(err)
			}
			if !maps.Equal(contents(t, dir), want) {
				t.Error("the files are not as they should be")
			}
		})
	}
}

func TestASharedMachineEntersOnlyOnRequestAndApart(t *testing.T) {
	dir := t.TempDir()
	s, local := open(t, dir), night(1)
	for i := range local.Report.Results {
		local.Report.Results[i].Settings.Rig.Shared = true
	}
	if receipt, err := s.Publish(t.Context(), local); err != nil || receipt.Declined == "" || len(contents(t, dir)) > 0 {
		t.Fatalf("Publish = %+v, %v, and wrote %d files", receipt, err, len(contents(t, dir)))
	}
	local.Shared = true
	id := publish(t, s, night(0), night(2), local).ID
	series := map[bool]int{}
	for name, text := range contents(t, dir) {
		if strings.HasPrefix(name, "trends/") {
			bannered := strings.Contains(text, `class="banner"`)
			series[bannered]++
			if strings.Contains(text, id) != bannered {
				t.Errorf("%s: bannered is %t, and holding the shared run is not", name, bannered)
			}
		}
	}
	if series[true] != 1 || series[false] != 1 {
		t.Errorf("series by banner: %v", series)
	}
}

func TestEveryLinkLeadsToAFile(t *testing.T) {
	odd := night(2, `../<b>&"x`)
	odd.Report.Results[0].Profile = "../../a b/ü?#"
	site := siteOf(t, night(0), night(1), odd)
	reached := map[string]bool{}
	for name, text := range site {
		for _, link := range regexp.MustCompile(`<a [^>]*href="([^"#][^"]*)"`).FindAllStringSubmatch(text, -1) {
			reached[path.Join(path.Dir(name), html.UnescapeString(link[1]))] = true
		}
	}
	for name := range reached {
		if site[name] == "" {
			t.Errorf("a link leads to %s, which is not there", name)
		}
	}
	for name := range site {
		if (strings.HasPrefix(name, "runs/") || strings.HasPrefix(name, "trends/")) && !reached[name] {
			t.Errorf("no link leads to %s", name)
		}
	}
	if id := idOf(odd.Report); site["latest/report.json"] != site[reportData(id)] || site["latest/index.html"] != strings.Replace(site[reportPage(id)], "../../index.html", "../index.html", 1) {
		t.Error("latest/ does not hold the newest run")
	}
}

func TestAPublishedReportLeadsToTheSiteAndHasItsColours(t *testing.T) {
	// The ranks swap, and then a target comes whose name and rank are first.
	last := night(2, "a", "c", "b")
	last.Link, last.Report.Results[0].Settings.Profile.Connections = "https://ci.example/jobs/7", 1234
	site := siteOf(t, night(0, "b", "c"), night(1, "c", "b"), last)
	swatch := regexp.MustCompile(`class="swatch ([^"]+)".{0,80}?<bdi>(\w)</bdi>`)
	want := map[string]string{"b": "c0 d0", "c": "c1 d0", "a": "c2 d0"}
	for name, text := range site {
		if path.Ext(name) != ".html" || name == "runs/index.html" {
			continue
		}
		swatches := swatch.FindAllStringSubmatch(text, -1)
		if len(swatches) == 0 || slices.ContainsFunc(swatches, func(m []string) bool { return m[1] != want[m[2]] }) {
			t.Errorf("%s has the colours %q", name, swatches)
		}
	}
	for name, top := range map[string]string{reportPage(idOf(last.Report)): "../../", latestIndex: "../"} {
		for _, link := range []string{`href="` + top + `index.html"`, `href="report.json" download`, `href="` + last.Link + `"`} {
			if !strings.Contains(site[name], link) {
				t.Errorf("%s lacks %s", name, link)
			}
		}
	}
	if !strings.Contains(site[frontPage], "1,234 connections") {
		t.Error("the first page does not say what the load is")
	}
}

func TestBadInputIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	for refusal, spoil := range map[string]func(*Entry){
		"holds no run":  func(e *Entry) { e.Report.Results = nil },
		"https:// URL":  func(e *Entry) { e.Link = "javascript:alert(1)" },
		"upgrade bench": func(e *Entry) { e.Report.Schema = analysis.Schema + 1 },
		"year 12026":    func(e *Entry) { e.Report.Started = e.Report.Started.AddDate(10000, 0, 0) },
	} {
		e := night(0)
		spoil(&e)
		_, err := s.Publish(t.Context(), e)
		wantError(t, err, refusal)
	}
	if written := contents(t, dir); len(written) > 0 {
		t.Errorf("wrote %v", slices.Collect(maps.Keys(written)))
	}
	for location, refusal := range map[string]string{
		"": "needs a folder", "gs://results": "not gs://", filepath.Join(copyOf(t, map[string]string{"file": "x"}), "file"): "is not a folder",
	} {
		_, err := Open(t.Context(), location)
		wantError(t, err, refusal)
	}
}

// The folder was written by the first release, and must never be rewritten.
func TestTheFirstFormatStillOpens(t *testing.T) {
	s := open(t, copyOf(t, contents(t, "testdata/format1")))
	publish(t, s, night(1))
	reports, err := s.Reports(t.Context(), 9)
	if err != nil || len(reports) != 2 {
		t.Fatalf("got %d reports, %v", len(reports), err)
	}
	if got := fmt.Sprintf("%.0f", *reports[0].Results[0].SustainedRPS); got != "39593" {
		t.Errorf("the first run's rate is %s", got)
	}
	if id := publish(t, s, Entry{Report: reports[0]}).ID; id != "2026-01-29T020000Z-4a46fce9" {
		t.Errorf("the first run is now known as %s", id)
	}
	if !strings.Contains(stored(t, s, frontPage), "<li>2 runs, 29 Jan 2026 to 30 Jan 2026</li>") {
		t.Error("the two runs are not in one series")
	}
}
