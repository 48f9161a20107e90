package history

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/trend"
)

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkTenYears publishes the 3,650th night of seven targets with five metrics each.
func BenchmarkTenYears(b *testing.B) {
	const nights = 3650
	targets := []string{"a", "b", "c", "d", "e", "f", "g"}
	dir := b.TempDir()
	s := open(b, dir)
	s.now = func() time.Time { return firstNight.AddDate(0, 0, nights) }
	publish(b, s, night(0, targets...))
	for n := 1; n < nights-1; n++ {
		r := night(n, targets...).Report
		line, err := json.Marshal(record{Format: format, ID: idOf(r), Digest: trend.DigestOf(r)})
		if err = errors.Join(err, os.WriteFile(filepath.Join(dir, recordFile(idOf(r))), line, 0o600)); err != nil {
			b.Fatal(err)
		}
	}
	last := night(nights-1, targets...)
	for _, c := range []struct {
		name string
		lost []string
	}{
		{"from the records alone", []string{monthsFolder, "trends", "latest", frontPage}},
		{"one more night", []string{recordFile(idOf(last.Report)), monthFile(idOf(last.Report)), "trends", "latest", frontPage}},
	} {
		b.Run(c.name, func(b *testing.B) {
			start := cpuTime(b)
			for b.Loop() {
				for _, name := range c.lost {
					if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
						b.Fatal(err)
					}
				}
				publish(b, s, last)
			}
			b.ReportMetric((cpuTime(b)-start).Seconds()/float64(b.N), "cpu-s/op")
		})
	}
}
