package bench_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// storePairThatDidNotStart makes dir a run of one pair.
func storePairThatDidNotStart(t *testing.T, dir string, ranking bool) {
	t.Helper()
	s, err := store.Create(dir)
	if err != nil {
		t.Fatal(err)
	}
	pair := store.Pair{Began: time.Unix(1, 0), Base: "a", Target: "b", MinEffect: 0.05, Ranking: ranking}
	for _, name := range []string{pair.Base, pair.Target} {
		turn := store.Turn{Target: name, Ending: store.StartFailed, Cause: "it exited", Pairing: &store.Pairing{Pair: pair, IsBase: name == pair.Base, Mode: store.Trial}}
		w, err := s.Begin(turn)
		if err == nil {
			err = w.Finish(&turn)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyAPairThatWasAskedForGetsMarkdown(t *testing.T) {
	dir := t.TempDir()
	// Each run takes the place of the last, and with it that of its Markdown.
	for _, ranking := range []bool{false, false, true} {
		storePairThatDidNotStart(t, dir, ranking)
		want := store.MarkdownPath(dir)
		if ranking {
			want = ""
		}
		for range 2 {
			rendered, err := bench.Report(dir)
			_, statErr := os.Stat(store.MarkdownPath(dir))
			if err != nil || rendered.MarkdownPath != want || (statErr == nil) == ranking {
				t.Fatalf("with ranking %v: got %q, %v and %v", ranking, rendered.MarkdownPath, err, statErr)
			}
		}
	}
}

func TestAUsersMarkdownIsNeverOverwritten(t *testing.T) {
	s, err := spec.Load()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "report.md")
	if err := os.WriteFile(path, []byte("mine"), 0o644); err != nil {
		t.Fatal(err)
	}
	a, b, profile := s.Targets["haproxy"], s.Targets["nginx"], s.Profiles["quick"]
	_, versusErr := bench.Versus(t.Context(), bench.VersusOptions{Targets: []spec.Target{a, b}, Profile: profile, Dir: dir})
	_, runErr := bench.Run(t.Context(), bench.Options{Targets: []spec.Target{b}, Baselines: map[string]spec.Target{b.Name: a}, Profile: profile, Dir: dir})
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("they began all the same, and left %v", entries)
	}
	storePairThatDidNotStart(t, dir, false)
	_, reportErr := bench.Report(dir)
	for _, err := range []error{versusErr, runErr, reportErr} {
		if !errors.Is(err, store.ErrForeign) {
			t.Errorf("got %v, want a refusal", err)
		}
	}
	if text, err := os.ReadFile(path); string(text) != "mine" {
		t.Errorf("got %q, %v", text, err)
	}
}
