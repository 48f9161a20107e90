package spec

import (
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/defaults"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/files"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

const (
	maxRuns      = 1000
	maxTaskPaths = 100 // of one setting
)

var (
	taskSchema      = specfile.Schema{Optional: []string{"runs", "timeout", "credit"}, Single: []string{"reset", "check"}}
	resetSchema     = specfile.Schema{Optional: []string{"remove", "copy", "sync"}}
	diskCheckSchema = specfile.Schema{
		Required: []string{"paths"},
		Optional: []string{"absent", "files", "size", "sha256", "same_as_body", "same_as", "archive_of"},
	}
)

func decodeTask(b specfile.Block) *Task {
	reset, check := b.Nested("reset", resetSchema), b.Nested("check", diskCheckSchema)
	return &Task{
		Runs:    specfile.Get(b, "runs", defaults.TaskRuns, eval.AsInt),
		Timeout: specfile.Get(b, "timeout", defaults.TaskTimeout, eval.AsDuration),
		Credit:  specfile.Get(b, "credit", "", eval.AsString),
		Reset: Reset{
			Remove: specfile.Get(reset, "remove", nil, eval.AsStrings),
			Copy:   specfile.Get(reset, "copy", nil, eval.AsMap(eval.AsString)),
			Sync:   specfile.Get(reset, "sync", false, eval.AsBool),
		},
		Check: DiskCheck{
			Paths:      specfile.Get(check, "paths", nil, eval.AsStrings),
			Absent:     specfile.Get(check, "absent", false, eval.AsBool),
			Files:      specfile.Get(check, "files", nil, eval.PointerTo(eval.AsInt64)),
			Size:       specfile.Get(check, "size", nil, eval.PointerTo(asSize)),
			SHA256:     strings.ToLower(specfile.Get(check, "sha256", "", eval.AsString)),
			SameAsBody: specfile.Get(check, "same_as_body", false, eval.AsBool),
			SameAs:     specfile.Get(check, "same_as", "", eval.AsString),
			ArchiveOf:  specfile.Get(check, "archive_of", "", eval.AsString),
		},
	}
}

func (t Task) problems(fixtures map[string]Fixture, placed []string) problem.List {
	var ps problem.List
	ps.Between("runs", float64(t.Runs), 1, maxRuns)
	ps.PositiveDuration("timeout", t.Timeout)
	if t.Credit != "" {
		checkFixture(&ps, "credit", t.Credit, fixtures, anyFixture)
	}
	ps.Nest("reset", t.Reset.problems(fixtures, placed))
	ps.Nest("check", t.Check.problems(fixtures))
	return ps
}

func (r Reset) problems(fixtures map[string]Fixture, placed []string) problem.List {
	var ps problem.List
	const spare = "cannot hold %q, which would change the fixture %q under other scenarios. Work on a copy under another name"
	if checkPatterns(&ps, "remove", r.Remove) {
		for _, pattern := range r.Remove {
			top, _, _ := strings.Cut(pattern, "/")
			if i := slices.IndexFunc(placed, func(name string) bool { ok, _ := path.Match(top, name); return ok }); i >= 0 {
				ps.Addf("remove", spare, pattern, placed[i])
			}
		}
	}
	if !ps.AtMost("copy", len(r.Copy), maxTaskPaths) {
		return ps
	}
	for _, to := range slices.Sorted(maps.Keys(r.Copy)) {
		checkFixture(&ps, "copy", r.Copy[to], fixtures, anyFixture)
		if top, _, _ := strings.Cut(to, "/"); checkDataPath(&ps, "copy", to) && slices.Contains(placed, top) {
			ps.Addf("copy", spare, to, top)
		}
	}
	return ps
}

func (c DiskCheck) problems(fixtures map[string]Fixture) problem.List {
	var ps problem.List
	checkPatterns(&ps, "paths", c.Paths)
	asks := !reflect.DeepEqual(c, DiskCheck{Paths: c.Paths, Absent: c.Absent})
	switch {
	case len(c.Paths) == 0 && (asks || c.Absent):
		ps.Addf("paths", "must say where the output lies")
	case c.Absent && asks:
		ps.Addf("absent", "leaves no output to check. Remove it, or the other settings")
	case problem.Count(c.SHA256 != "", c.SameAsBody, c.SameAs != "", c.ArchiveOf != "") > 1:
		ps.Addf("", "can have only one of sha256, same_as_body, same_as and archive_of")
	}
	if c.Files != nil && *c.Files < 0 {
		ps.Addf("files", "must not be negative, but is %d", *c.Files)
	}
	if c.Size != nil && *c.Size < 0 {
		ps.Addf("size", "must not be negative, but is %d", *c.Size)
	}
	if c.SHA256 != "" {
		checkSHA256(&ps, "sha256", c.SHA256)
	}
	if c.SameAs != "" {
		checkFixture(&ps, "same_as", c.SameAs, fixtures, anyFixture)
	}
	if c.ArchiveOf != "" {
		checkFixture(&ps, "archive_of", c.ArchiveOf, fixtures, folderFixture)
	}
	return ps
}

// checkPatterns reports whether all are fit to match paths in the data folder.
func checkPatterns(ps *problem.List, field string, patterns []string) bool {
	before := len(*ps)
	if !ps.AtMost(field, len(patterns), maxTaskPaths) {
		return false
	}
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); checkDataPath(ps, field, pattern) && err != nil {
			ps.Addf(field, "cannot hold %q, which is not a pattern: see its square brackets", pattern)
		}
	}
	return len(*ps) == before
}

func checkDataPath(ps *problem.List, field, name string) bool {
	ok := files.IsDataPath(name)
	if !ok {
		ps.Addf(field, `must hold plain paths inside the data folder, such as "out/result.zip", not %q`, name)
	}
	return ok
}
