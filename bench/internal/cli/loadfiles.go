package cli

import (
	"errors"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/host"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// loadFiles stores a bare load as a run of one turn. A nil one stores nothing.
type loadFiles struct {
	dir    string
	store  *store.Store
	writer *store.TurnWriter
	err    error
}

// openLoadFiles also gives the turn this machine's description, which only a stored one needs.
func openLoadFiles(dir string, turn *store.Turn) (*loadFiles, error) {
	if dir == "" {
		return nil, nil
	}
	machine, err := host.Describe()
	if err != nil {
		return nil, err
	}
	turn.Rig.Hosts = []result.Host{{Role: spec.GeneratorRole, Machine: machine}}
	store, err := store.Create(dir, turn.Target)
	if err != nil {
		return nil, err
	}
	writer, err := store.Begin(*turn)
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return &loadFiles{dir: dir, store: store, writer: writer}, nil
}

func (f *loadFiles) addRamp(w result.Window) {
	if f == nil || f.err != nil {
		return
	}
	// Where this process's use can be read, the report can tell a generator at its limit from a server at its own.
	if usage, err := host.SelfUsage(); err == nil && w.Index%5 == 0 {
		f.err = f.writer.AddSamples(store.Sample{Role: spec.GeneratorRole, Time: time.Now().UTC(), Usage: usage})
	}
	f.err = errors.Join(f.err, f.writer.AddRamp(w))
}

func (f *loadFiles) addHold(turn *store.Turn, w result.Window) {
	if f != nil && f.err == nil {
		f.err = f.writer.AddLatestHold(turn, w)
	}
}

// finish stores the turn, and returns the report that it renders.
func (f *loadFiles) finish(turn store.Turn) (analysis.Report, error) {
	var rendered bench.Rendered
	err := errors.Join(f.err, f.writer.Finish(turn))
	if err == nil {
		rendered, err = bench.Report(f.dir)
	}
	return rendered.Report, errors.Join(err, f.store.Close())
}
