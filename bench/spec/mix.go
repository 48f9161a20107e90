package spec

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/defaults"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/caps"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
)

const (
	lightestWeight, heaviestWeight = 0.001, 1_000_000
	longestPath                    = 8 << 10
)

var mixSchema = specfile.Schema{Optional: append([]string{"weight", "paths", "paths_file"}, requestSchema.Optional...), Single: []string{"expect"}}

func decodeMix(profile specfile.Block, protocol string) (mix []MixEntry) {
	for _, kind := range []string{"request", "expect"} {
		if beside := profile.First(kind); beside != nil {
			profile.Errorf(beside.DefRange, "A profile with mix blocks cannot also have its own %s block. Move its settings into a mix block", kind)
			profile.Mute(kind)
		}
	}
	for _, declared := range profile.Distinct("mix", caps.MixEntries, &profile.Log) {
		mix = append(mix, decodeMixEntry(profile.OpenNamed(declared, mixSchema), protocol))
	}
	if mix == nil {
		profile.Mute("request") // there were too many, which has been said
	}
	return mix
}

func decodeMixEntry(b specfile.Block, protocol string) MixEntry {
	e := MixEntry{
		Name:   b.Name,
		Weight: specfile.Get(b, "weight", 1, eval.AsFloat),
		Paths:  specfile.Get(b, "paths", nil, eval.AsStrings),
		Expect: decodeExpect(b.Nested("expect", expectSchema)),
	}
	path := defaults.PathUnder(protocol)
	switch {
	case b.Has("paths") && b.Has("paths_file"):
		b.Refusef("paths_file", "cannot be set together with paths. Keep one of them")
	case b.Has("paths_file"):
		e.Paths = specfile.Get(b, "paths_file", nil, asPathList(b))
	case b.Has("paths") && e.Paths == nil:
		b.Refusef("paths", "must list at least one path")
	}
	if e.Paths != nil {
		path = ""
	}
	e.Request = readRequest(b, protocol, path)
	if b.Muted("body", "body_file", "body_size") {
		b.Mute("chunked", "expect.echo")
	}
	return e
}

// asPathList reads a file that has a path on each line. Blank lines and those that begin with # are left out.
func asPathList(b specfile.Block) eval.Converter[[]string] {
	return func(value cty.Value) (paths []string, _ error) {
		name, err := eval.AsString(value)
		if err != nil {
			return nil, err
		}
		var text string
		named, err := b.FileOf("paths_file").Sibling(name)
		if err == nil {
			text, err = named.Text()
		}
		if err != nil {
			return nil, fmt.Errorf("cannot be read: %w", err)
		}
		b.Budget.SpendOnReading(named.String(), b.Expr("paths_file").Range(), eval.FileSteps+int64(len(text))*eval.BuildSteps)
		for i, line := range strings.Split(text, "\n") {
			line = strings.TrimSpace(line)
			if line == "" || line[0] == '#' {
				continue
			}
			if strings.ContainsAny(line, " \t") {
				return nil, fmt.Errorf("names %s, whose line %d contains a space or a tab. A line has one path and nothing after it; write a space in a path as %%20", named, i+1)
			} else if why := pathProblem(line); why != "" {
				return nil, fmt.Errorf("names %s, whose line %d %s", named, i+1, why)
			}
			paths = append(paths, line)
		}
		if paths == nil {
			return nil, fmt.Errorf("names %s, which contains no path. Write one on each line, as in /1k", named)
		}
		return paths, nil
	}
}

// pathProblem says what is wrong with a path of a list, or returns "".
func pathProblem(path string) string {
	var ps problem.List
	switch {
	case len(path) > longestPath:
		return "is longer than the limit of " + problem.BinarySize(longestPath)
	case programs.CheckPath(&ps, "", path):
		return ""
	}
	return ps[0].Message
}

func (p Profile) mixProblems() (ps problem.List) {
	if !ps.AtMost("mix", len(p.Mix), caps.MixEntries) {
		return ps
	}
	if !reflect.ValueOf(p.Request).IsZero() || p.Expect != (Expect{}) {
		ps.Addf("request", "and expect cannot be set together with mix. Move their settings into an entry of the mix")
	}
	var names []string
	paths := 0
	for _, e := range p.Mix {
		field := specfile.Labelled("mix", e.Name)
		ps.Nest(field, p.entryProblems(e))
		names, paths = append(names, e.Name), paths+len(e.Paths)
		if paths > caps.Paths {
			ps.Addf(field, "takes the mix past the limit of %d paths. Use a sample of them", caps.Paths)
			break
		}
	}
	ps.Unique("mix", names)
	if p.Protocol == catalog.WebSocket {
		ps.Addf("protocol", "is websocket, which sends messages of one kind and cannot have a mix. Use a request block")
	}
	return ps
}

func (p Profile) entryProblems(e MixEntry) problem.List {
	ps := partNameProblems(e.Name)
	ps.Between("weight", e.Weight, lightestWeight, heaviestWeight)
	if len(e.Paths) > 0 {
		if e.Path != "" {
			ps.Addf("path", "cannot be set together with a list of paths. Keep one of them")
		}
		if i := slices.IndexFunc(e.Paths, func(path string) bool { return pathProblem(path) != "" }); i >= 0 {
			ps.Addf("paths", "item %d %s", i+1, pathProblem(e.Paths[i]))
		}
		e.Path = "/"
	}
	ps = append(ps, programs.Request(e.Request).Problems()...)
	ps.Nest("expect", e.Expect.problems(e.Request))
	for _, found := range p.loadOf(e.Request, e.Expect).Problems() {
		// The others are the profile's own.
		if field, ofRequest := strings.CutPrefix(found.Field, "request."); ofRequest || strings.HasPrefix(field, "expect.") {
			ps.Addf(field, "%s", found.Text)
		}
	}
	return ps
}

// partNameProblems checks the name of an entry or an event, which becomes part of a metric's.
func partNameProblems(name string) problem.List {
	ps := problem.OfName(name)
	if strings.Contains(name, ":") {
		ps.Addf("name", "%q must not contain a colon, which separates a target from a metric in a threshold", name)
	}
	return ps
}

// Entries returns the profile's mix or, if it has none, its one request as an entry with the profile's name.
func (p Profile) Entries() []MixEntry {
	if len(p.Mix) > 0 {
		return p.Mix
	}
	return []MixEntry{{Name: p.Name, Weight: 1, Request: p.Request, Expect: p.Expect}}
}
