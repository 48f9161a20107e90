package spec

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/files"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/delay"
)

const maxOrigins = 256

var originsSchema = specfile.Schema{Required: []string{"count", "bodies"}, Optional: []string{"delay", "delay_p99"}, Single: []string{"process"}}

func decodeOrigins(b specfile.Block) OriginPool {
	pool := OriginPool{
		Name:     b.Name,
		Count:    specfile.Get(b, "count", 0, eval.AsInt),
		Bodies:   specfile.Get(b, "bodies", nil, eval.AsMap(asSize)),
		Delay:    specfile.Get(b, "delay", 0, eval.AsDuration),
		DelayP99: specfile.Get(b, "delay_p99", 0, eval.AsDuration),
		Process:  Program(programs.Decode(specfile.Layers{b}, "", programs.Available{}).Process),
	}
	b.Report(pool.problems())
	return pool
}

func (o OriginPool) problems() problem.List {
	ps := problem.OfName(o.Name)
	ps.Between("count", float64(o.Count), 1, maxOrigins)
	if len(o.Bodies) == 0 {
		ps.Addf("bodies", `must list at least one path, as in { "/1k" = "1KiB" }`)
	}
	for _, p := range slices.Sorted(maps.Keys(o.Bodies)) {
		ps.Size("bodies", o.Bodies[p], programs.MaxStoredBody)
		if !programs.CheckPath(&ps, "bodies", p) {
			continue
		}
		// A process serves each body from a file of that path.
		isFile := o.Process.Source != ""
		switch folder := files.ParentIn(o.Bodies, p); {
		case path.Clean(p) != p || strings.ContainsAny(p, `?%\`) || catalog.EscapeTarget(p) != p:
			ps.Addf("bodies", "cannot contain %q: a path here must be ASCII, with no query, percent-escape, dot segment or final slash", p)
		case isFile && strings.HasSuffix(p, "*"):
			ps.Addf("bodies", "cannot contain %q, because a process serves each body from a file. Only the embedded origins take a * at the end", p)
		case isFile && p == "/":
			ps.Addf("bodies", `cannot contain "/", because a process serves each body from a file`)
		case isFile && folder != "":
			ps.Addf("bodies", "cannot contain both %q and %q, because a process serves each body from a file", folder, p)
		}
	}
	if programs.Program(o.Process).DeclaresOpenFiles() {
		ps.Addf("process", "cannot set open_files, which bench checks only for a target. Remove it")
	}
	return append(ps, o.delayProblems()...)
}

func (o OriginPool) delay() delay.Distribution {
	return delay.Distribution{Median: o.Delay, P99: o.DelayP99}
}

func (o OriginPool) delayProblems() (ps problem.List) {
	ps.Duration("delay", o.Delay)
	ps.Duration("delay_p99", o.DelayP99)
	switch {
	case len(ps) > 0:
	case o.DelayP99 > 0 && o.Delay == 0:
		ps.Addf("delay_p99", "also needs delay, which is then the median")
	case o.DelayP99 > 0 && o.DelayP99 < o.Delay:
		ps.Addf("delay_p99", "is %s, below the median of %s. Raise it, or leave it out for a fixed delay", o.DelayP99, o.Delay)
	case o.Delay > 0 && o.Process.Source != "":
		ps.Addf("delay", "is only for the embedded origins. Remove the process block, or have that program wait by itself")
	}
	return ps
}
