package spec

import (
	"maps"
	"path"
	"slices"
	"strings"
)

var originsSchema = schema{required: []string{"count", "bodies"}, single: []string{"process"}}

func decodeOrigins(b block, name string) OriginPool {
	pool := OriginPool{
		Name:    name,
		Count:   attribute(b, "count", 0, asInt),
		Bodies:  attribute(b, "bodies", nil, asMap(asSize)),
		Process: processForm.decode(b, surroundings{}),
	}
	b.report(pool.problems())
	return pool
}

func (o OriginPool) problems() problems {
	var ps problems
	ps.name(o.Name)
	ps.between("count", float64(o.Count), 1, maxOrigins)
	if len(o.Bodies) == 0 {
		ps.addf("bodies", `must hold a path, as in { "/1k" = "1KiB" }`)
	}
	for _, p := range slices.Sorted(maps.Keys(o.Bodies)) {
		ps.size("bodies", o.Bodies[p], maxStoredBody)
		if !ps.path("bodies", p) {
			continue
		}
		// A process serves each body from a file of that path.
		isFile := o.Process.Source != ""
		switch folder := parentIn(o.Bodies, p); {
		case path.Clean(p) != p || strings.ContainsAny(p, `?%\`):
			ps.addf("bodies", "cannot hold %q: a path here has no query, escape, dot segment or final slash", p)
		case isFile && p == "/":
			ps.addf("bodies", `cannot hold "/", because a process serves each body from a file`)
		case isFile && folder != "":
			ps.addf("bodies", "cannot hold both %q and %q, because a process serves each body from a file", folder, p)
		}
	}
	return ps
}

// parentIn returns a key of paths that is a folder above name, or "".
func parentIn[T any](paths map[string]T, name string) string {
	const longestPath = 4096 // no folder has a longer one, and this search is quadratic
	for dir := path.Dir(name[:min(len(name), longestPath)]); dir != "/" && dir != "."; dir = path.Dir(dir) {
		if _, ok := paths[dir]; ok {
			return dir
		}
	}
	return ""
}
