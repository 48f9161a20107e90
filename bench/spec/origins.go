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
)

const maxOrigins = 256

var originsSchema = specfile.Schema{Required: []string{"count", "bodies"}, Single: []string{"process"}}

func decodeOrigins(b specfile.Block) OriginPool {
	pool := OriginPool{
		Name:    b.Name,
		Count:   specfile.Get(b, "count", 0, eval.AsInt),
		Bodies:  specfile.Get(b, "bodies", nil, eval.AsMap(asSize)),
		Process: Program(programs.Decode(specfile.Layers{b}, "", programs.Available{}).Process),
	}
	b.Report(pool.problems())
	return pool
}

func (o OriginPool) problems() problem.List {
	var ps problem.List
	ps.Name(o.Name)
	ps.Between("count", float64(o.Count), 1, maxOrigins)
	if len(o.Bodies) == 0 {
		ps.Addf("bodies", `must hold a path, as in { "/1k" = "1KiB" }`)
	}
	for _, p := range slices.Sorted(maps.Keys(o.Bodies)) {
		ps.Size("bodies", o.Bodies[p], programs.MaxStoredBody)
		if !programs.CheckPath(&ps, "bodies", p) {
			continue
		}
		// A process serves each body from a file of that path.
		isFile := o.Process.Source != ""
		switch folder := files.ParentIn(o.Bodies, p); {
		case path.Clean(p) != p || strings.ContainsAny(p, `?%\`):
			ps.Addf("bodies", "cannot hold %q: a path here has no query, escape, dot segment or final slash", p)
		case isFile && p == "/":
			ps.Addf("bodies", `cannot hold "/", because a process serves each body from a file`)
		case isFile && folder != "":
			ps.Addf("bodies", "cannot hold both %q and %q, because a process serves each body from a file", folder, p)
		}
	}
	return ps
}
