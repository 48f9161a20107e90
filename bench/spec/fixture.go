package spec

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/files"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

const (
	maxFixtures     = 200
	maxFileGroups   = 100 // of one fixture
	maxFixtureFiles = 1_000_000
	maxFixtureSize  = 64 << 30
)

var (
	fixtureSchema   = specfile.Schema{Optional: []string{"seed"}, Single: []string{"file", "archive"}, Repeated: []string{"files"}}
	contentSchema   = specfile.Schema{Required: []string{"size"}, Optional: []string{"text"}}
	fileGroupSchema = specfile.Schema{Required: []string{"count", "size", "path"}, Optional: []string{"text", "per_folder"}}
	archiveSchema   = specfile.Schema{Required: []string{"of", "format"}, Optional: []string{"top"}}
)

func groupField(i int) string { return fmt.Sprintf("files[%d]", i) }

func decodeFixture(b specfile.Block) Fixture {
	f := Fixture{Name: b.Name, Seed: specfile.Get(b, "seed", 0, eval.AsInt64)}
	if b.Has("file") {
		f.File = new(decodeContent(b.Nested("file", contentSchema)))
	}
	for i, declared := range b.Blocks("files") {
		group := b.Open(groupField(i), declared, fileGroupSchema)
		f.Groups = append(f.Groups, FileGroup{
			Count:     specfile.Get(group, "count", 0, eval.AsInt),
			Content:   decodeContent(group),
			Path:      specfile.Get(group, "path", "", eval.AsString),
			PerFolder: specfile.Get(group, "per_folder", 0, eval.AsInt),
		})
	}
	if b.Has("archive") {
		archive := b.Nested("archive", archiveSchema)
		f.Archive = &Archive{Of: specfile.Get(archive, "of", "", eval.AsString), Format: specfile.Get(archive, "format", "", eval.AsString)}
		f.Archive.Top = specfile.Get(archive, "top", f.Archive.Of, eval.AsString)
		if !archive.Has("top") && archive.Muted("of") {
			archive.Mute("top")
		}
	}
	return f
}

func decodeContent(b specfile.Block) Content {
	return Content{Size: specfile.Get(b, "size", 0, asSize), Text: specfile.Get(b, "text", false, eval.AsBool)}
}

func (f Fixture) problems(all map[string]Fixture) problem.List {
	ps := problem.OfName(f.Name)
	if len(ps) == 0 {
		checkFileName(&ps, "name", f.Name)
	}
	if problem.Count(f.File != nil, len(f.Groups) > 0, f.Archive != nil) != 1 {
		ps.Addf("", "needs exactly one of file, files and archive")
		ps.WithoutFilef("needs exactly one of file, files (Groups in Go) and archive")
	}
	if f.File != nil {
		ps.Size("file.size", f.File.Size, maxFixtureSize)
	}
	if ps.AtMost("files", len(f.Groups), maxFileGroups) {
		ps = append(ps, groupProblems(f.Groups)...)
	}
	if a := f.Archive; a != nil {
		checkFixture(&ps, "archive.of", a.Of, all, folderFixture)
		problem.OneOf(&ps, "archive.format", a.Format, "tar.gz", "zip")
		checkFileName(&ps, "archive.top", a.Top)
		if f.Seed != 0 {
			ps.Addf("seed", "has no effect on an archive. Set it on %q", a.Of)
		}
	}
	return ps
}

func groupProblems(groups []FileGroup) problem.List {
	var ps problem.List
	var total, size int64
	firsts := map[string]int{}
	for i, group := range groups {
		if inner := group.problems(); len(inner) > 0 {
			ps.Nest(groupField(i), inner)
			continue
		}
		first := files.PathOf(group.Path, group.PerFolder, 0)
		if earlier, taken := firsts[first]; taken {
			ps.Addf(groupField(i)+".path", "gives the file %q, and so does %s. Give each group its own paths", first, groupField(earlier))
		}
		firsts[first] = i
		total, size = total+int64(group.Count), size+int64(group.Count)*group.Size
	}
	if total > maxFixtureFiles {
		ps.Addf("", "must contain at most %s files, not %s", humanize.Comma(maxFixtureFiles), humanize.Comma(total))
	}
	if size > maxFixtureSize {
		ps.Addf("", "must contain at most %s, not %s", problem.BinarySize(maxFixtureSize), problem.BinarySize(size))
	}
	return ps
}

func (g FileGroup) problems() problem.List {
	var ps problem.List
	ps.Between("count", float64(g.Count), 1, maxFixtureFiles)
	ps.Size("size", g.Size, maxFixtureSize)
	ps.Between("per_folder", float64(g.PerFolder), 0, maxFixtureFiles)
	uses := map[string]bool{}
	for _, mark := range files.Placeholder.FindAllStringSubmatch(g.Path, -1) {
		uses[mark[1]] = true
	}
	switch last := files.PathOf(g.Path, g.PerFolder, max(g.Count-1, 0)); {
	case strings.ContainsAny(last, "{}"):
		ps.Addf("path", "can contain {index}, {folder} and {file}, each with a width up to 19 as in {index:5}, but no other braces: %q", g.Path)
	case !files.IsDataPath(last):
		ps.Addf("path", `must be a plain path inside the fixture, such as "logs/{index}.txt", not %q`, g.Path)
	case g.PerFolder == 0 && (uses["folder"] || uses["file"]):
		ps.Addf("path", "needs per_folder, to work out {folder} and {file}")
	case g.PerFolder != 0 && !uses["folder"] && !uses["file"]:
		ps.Addf("per_folder", "has no effect unless path contains {folder} or {file}")
	case g.Count > 1 && !uses["index"] && (!uses["folder"] || !uses["file"]):
		ps.Addf("path", "must differ from file to file. Add {index}, or both {folder} and {file}")
	}
	return ps
}

func checkFileName(ps *problem.List, field, name string) {
	if !files.IsDataPath(name) || strings.Contains(name, "/") {
		ps.Addf(field, `must be a plain file name, such as "small.bin", not %q`, name)
	}
}

// A fixtureShape is what a setting needs the fixture that it names to be.
type fixtureShape string

const (
	anyFixture    fixtureShape = ""
	fileFixture   fixtureShape = "file"
	folderFixture fixtureShape = "files"
)

func checkFixture(ps *problem.List, field, name string, all map[string]Fixture, shape fixtureShape) {
	switch f, ok := all[name]; {
	case !ok:
		ps.Addf(field, "names no fixture %q. %s", name, problem.ChoicesIn(name, all))
	case shape == fileFixture && f.File == nil, shape == folderFixture && len(f.Groups) == 0:
		ps.Addf(field, "must name a fixture with a %s block, and %q has none", shape, name)
		ps.WithoutFilef("must name a fixture that sets %s, which %q does not", shape, name)
	}
}
