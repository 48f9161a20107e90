package store

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
)

// near allows for two roundings to three significant digits.
func near(got, want float64) bool { return math.Abs(got-want) <= 0.002*want }

func exported(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(write(t, t.TempDir(), turnOf("a", 25)), turnsDir, "0001-a", name))
	check(t, err)
	return string(data)
}

func TestTheIntervalLogReadsBack(t *testing.T) {
	reader := hdr.NewHistogramLogReader(strings.NewReader(exported(t, "latency.hlog")))
	for i, want := range []struct{ count, maxMs, lengthMs int64 }{{10, 10, 1000}, {10, 20, 1000}, {5, 25, 500}} {
		h, err := reader.NextIntervalHistogram()
		if h == nil || err != nil {
			t.Fatalf("interval %d is missing: %v", i, err)
		}
		begins := start.Add(time.Duration(i) * time.Second).UnixMilli()
		if h.TotalCount() != want.count || !near(float64(h.Max())/1e6, float64(want.maxMs)) || h.StartTimeMs() != begins || h.EndTimeMs() != begins+want.lengthMs {
			t.Errorf("interval %d: %d samples up to %d ns from %d to %d, want %+v from %d", i, h.TotalCount(), h.Max(), h.StartTimeMs(), h.EndTimeMs(), want, begins)
		}
	}
	if h, _ := reader.NextIntervalHistogram(); h != nil {
		t.Error("there is a fourth interval")
	}
}

func TestDistributionsAreInMilliseconds(t *testing.T) {
	for name, want := range map[string]float64{"latency.hgrm": 25, "service.hgrm": 0.5} {
		var value, share float64
		var count int
		for line := range strings.Lines(exported(t, name)) {
			_, _ = fmt.Sscan(line, &value, &share, &count) // headings leave the last row's values
		}
		if !near(value, want) || share != 1 || count != 25 {
			t.Errorf("%s ends with %g ms at %g of %d samples, want %g ms at 1 of 25", name, value, share, count, want)
		}
	}
}

func TestATurnWithoutLoadExportsNothing(t *testing.T) {
	dir := write(t, t.TempDir(), Turn{Target: "a", Ending: StartFailed})
	if files := glob(t, dir, turnsDir, "*", "*"); len(files) != 1 {
		t.Errorf("got %q, want only %s", files, turnFile)
	}
}
