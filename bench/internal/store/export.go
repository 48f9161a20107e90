package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/rampbench/terraform-provider-bench/bench/result"
)

const windowsPerInterval = int(time.Second / result.WindowLength)

// standard converts h to the library's form, in nanoseconds as HdrHistogram's tools assume.
func standard(h result.Histogram) *hdr.Histogram {
	converted := hdr.New(int64(time.Microsecond), int64(result.MaxLatency), 3)
	for value, count := range h.All() {
		_ = converted.RecordValues(int64(value), count) // always in range
	}
	return converted
}

// exportHistograms writes, from a turn's stored windows, each distribution as
// an .hgrm file in milliseconds, and latency per second as an interval log.
func exportHistograms(dir string, start time.Time) (names []string, err error) {
	var latency, service, lag, connect result.Recorder
	names = []string{"latency.hlog"}
	log, err := os.Create(filepath.Join(dir, names[0]))
	if err != nil {
		return nil, err
	}
	intervals := newIntervalLog(log, start)
	err = readWindows(filepath.Join(dir, windowsFile), func(w result.Window) {
		latency.Add(w.Latency)
		service.Add(w.Service)
		lag.Add(w.Lag)
		connect.Add(w.Connect)
		intervals.add(w)
	})
	err = errors.Join(err, intervals.close(), log.Close())
	for name, recorder := range map[string]*result.Recorder{"latency": &latency, "service": &service, "lag": &lag, "connect": &connect} {
		if h := recorder.Take(); !h.IsZero() {
			var text bytes.Buffer
			_, printErr := standard(h).PercentilesPrint(&text, 5, float64(time.Millisecond))
			err = errors.Join(err, printErr, os.WriteFile(filepath.Join(dir, name+".hgrm"), text.Bytes(), fileMode))
			names = append(names, name+".hgrm")
		}
	}
	if err != nil {
		return nil, fmt.Errorf("export histograms: %w", err)
	}
	return slices.Sorted(slices.Values(names)), nil
}

// intervalLog writes HdrHistogram's log format, one interval a second.
type intervalLog struct {
	writer       *hdr.HistogramLogWriter
	start        time.Time
	latency      result.Recorder
	first, after int // the windows in latency
	err          error
}

func newIntervalLog(w io.Writer, start time.Time) *intervalLog {
	l := &intervalLog{writer: hdr.NewHistogramLogWriter(w), start: start}
	l.writer.SetBaseTime(start.UnixMilli())
	l.err = errors.Join(l.writer.OutputLogFormatVersion(), l.writer.OutputStartTime(start.UnixMilli()), l.writer.OutputLegend())
	return l
}

func (l *intervalLog) add(w result.Window) {
	l.latency.Add(w.Latency)
	l.after++
	if l.after-l.first == windowsPerInterval {
		l.flush()
	}
}

func (l *intervalLog) flush() {
	h := standard(l.latency.Take())
	h.SetStartTimeMs(l.start.Add(time.Duration(l.first) * result.WindowLength).UnixMilli())
	h.SetEndTimeMs(l.start.Add(time.Duration(l.after) * result.WindowLength).UnixMilli())
	l.first = l.after
	if l.err == nil {
		l.err = l.writer.OutputIntervalHistogram(h)
	}
}

func (l *intervalLog) close() error {
	if l.after > l.first {
		l.flush()
	}
	return l.err
}
