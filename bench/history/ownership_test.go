package history

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func refusingWrites(t *testing.T, s *Store) *Store {
	return watch(&Store{location: s.location, files: s.files, now: s.now}, func(operation, name string) error {
		if operation == "write" {
			t.Errorf("%s was written", name)
			return context.Canceled
		}
		return nil
	})
}

func testForeignFiles(t *testing.T, place func(*testing.T) string) {
	site := siteOf(t, night(0))
	for name, text := range site {
		if name == markerFile || name == frontPage || name == noJekyll {
			continue
		}
		// Where there is no history, even what looks like bench's is the user's.
		s := open(t, place(t))
		put(t, s, name, text)
		_, err := refusingWrites(t, s).Publish(t.Context(), night(0))
		wantError(t, err, name+" is in the way")
	}

	s := open(t, place(t))
	put(t, s, noJekyll, "mine")
	publish(t, s, night(0))
	wantFiles(t, s, map[string]string{noJekyll: "mine"})
	for name, text := range site {
		if strings.HasSuffix(name, "index.html") || name == latestData || strings.HasPrefix(name, monthsFolder) {
			put(t, s, name, "mine")
			_, err := refusingWrites(t, s).Publish(t.Context(), night(1))
			wantError(t, err, name+" is in the way")
			put(t, s, name, text)
		}
	}
}

func TestNothingIsWrittenThroughALink(t *testing.T) {
	for name, to := range map[string]string{"latest": "", "trends": "", runsFolder: "", frontPage: "absent"} {
		dir, mine := t.TempDir(), t.TempDir()
		if err := os.Symlink(filepath.Join(mine, to), filepath.Join(dir, name)); err != nil {
			t.Skipf("no links here: %v", err)
		}
		_, err := refusingWrites(t, open(t, dir)).Publish(t.Context(), night(0))
		wantError(t, err, filepath.Join(dir, name)+" is a link")
	}
}

func TestAPageOfAnotherSeriesIsNotOverwrittenEither(t *testing.T) {
	site, other := siteOf(t, night(0)), night(1)
	for i := range other.Report.Results {
		other.Report.Results[i].Profile = "other"
	}
	mine := map[string]string{}
	for name := range site {
		if strings.HasPrefix(name, "trends/") {
			mine[name] = "mine"
		}
	}
	maps.Copy(site, mine)
	s := open(t, copyOf(t, site))
	_, err := s.Publish(t.Context(), other)
	wantError(t, err, "index.html is in the way")
	wantFiles(t, s, mine)
}
