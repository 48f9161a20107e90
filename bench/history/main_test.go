package history

import (
	"context"
	"io/fs"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/figure"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/stats"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var firstNight = time.Date(2026, 1, 29, 2, 0, 0, 0, time.UTC)

// night is a run of the targets, by default a and b, with noise from a fixed seed.
func night(n int, targets ...string) Entry {
	if len(targets) == 0 {
		targets = []string{"a", "b"}
	}
	random := rand.New(rand.NewPCG(uint64(n), 1))
	r := analysis.Report{Schema: analysis.Schema, Started: firstNight.AddDate(0, 0, n)}
	for i, target := range targets {
		res := analysis.Result{
			Target: target, Kind: spec.Proxy, Version: "1.0", Profile: "c1k", Limits: "one_cpu", Fingerprint: "v1-0123456789abcdef",
			Status: analysis.OK, Rank: new(i + 1), Rounds: 3, Spread: map[analysis.Metric]analysis.Spread{},
		}
		for _, f := range figure.Select()[:5] {
			round := func() float64 { return 40000 / float64(i+1) * (1 + 0.02*random.NormFloat64()) }
			res.Spread[f.Name] = stats.NewSpread([]float64{round(), round(), round()})
		}
		res.SustainedRPS, res.Bottleneck = new(res.Spread[analysis.SustainedRPS].Median), new(analysis.AtTarget)
		res.Curve = []analysis.Point{{Seconds: 1, Offered: 100, Achieved: 100}}
		r.Results = append(r.Results, res)
	}
	return Entry{Report: r}
}

func open(t testing.TB, location string) *Store {
	t.Helper()
	s, err := Open(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func publish(t testing.TB, s *Store, entries ...Entry) (last Receipt) {
	t.Helper()
	for _, e := range entries {
		var err error
		if last, err = s.Publish(t.Context(), e); err != nil || last.Declined != "" {
			t.Fatalf("Publish = %+v, %v", last, err)
		}
	}
	return last
}

func stored(t *testing.T, s *Store, name string) string {
	t.Helper()
	data, err := s.files.read(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func put(t *testing.T, s *Store, name, text string) {
	t.Helper()
	if err := s.files.write(t.Context(), name, []byte(text)); err != nil {
		t.Fatal(err)
	}
}

// contents returns every file under dir, by name.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(os.DirFS(dir), name)
		texts[name] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

// watched calls before ahead of each operation, which fails if that does.
type watched struct {
	files
	before func(operation, name string) error
}

func watch(s *Store, before func(operation, name string) error) *Store {
	s.files = watched{s.files, before}
	return s
}

func (w watched) read(ctx context.Context, name string) ([]byte, error) {
	if err := w.before("read", name); err != nil {
		return nil, err
	}
	return w.files.read(ctx, name)
}

func (w watched) write(ctx context.Context, name string, data []byte) error {
	if err := w.before("write", name); err != nil {
		return err
	}
	return w.files.write(ctx, name, data)
}

func (w watched) list(ctx context.Context, name string) ([]string, error) {
	if err := w.before("list", name); err != nil {
		return nil, err
	}
	return w.files.list(ctx, name)
}
