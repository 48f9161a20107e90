package spec

import (
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/defaults"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/files"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/caps"
)

const maxRequests = 1_000_000_000

var (
	scenarioSchema = specfile.Schema{
		Optional: []string{"description", "tags", "fixtures", "unlike"},
		Single:   []string{"request", "expect", "load", "task"},
	}
	replySchema = specfile.Schema{Optional: []string{"status", "contains", "fixture", "json_length", "json_field"}}
	loadSchema  = specfile.Schema{
		Required: []string{"connections"},
		Optional: []string{"duration", "requests", "rate", "warmup", "timeout", "error_budget"},
		Single:   []string{"ramp"},
	}
)

func decodeScenario(b specfile.Block) Scenario {
	expect := b.Nested("expect", replySchema)
	c := Scenario{
		Name:        b.Name,
		Description: specfile.Get(b, "description", "", eval.AsString),
		Tags:        specfile.Get(b, "tags", nil, eval.AsStrings),
		Fixtures:    specfile.Get(b, "fixtures", nil, eval.AsStrings),
		Unlike:      specfile.Get(b, "unlike", "", eval.AsString),
		Request:     decodeRequest(b, "", defaults.ScenarioPath),
		Reply: Reply{
			Status:     specfile.Get(expect, "status", 0, eval.AsInt),
			Contains:   specfile.Get(expect, "contains", "", eval.AsString),
			Fixture:    specfile.Get(expect, "fixture", "", eval.AsString),
			JSONLength: specfile.Get(expect, "json_length", nil, eval.PointerTo(eval.AsInt)),
			JSONField:  specfile.Get(expect, "json_field", "", eval.AsString),
		},
	}
	if b.Has("load") {
		c.Load = decodeLoad(b.Nested("load", loadSchema))
	}
	if b.Has("task") {
		c.Task = decodeTask(b.Nested("task", taskSchema))
	}
	return c
}

func decodeLoad(b specfile.Block) *ScenarioLoad {
	l := &ScenarioLoad{
		Connections: specfile.Get(b, "connections", 0, eval.AsInt),
		Warmup:      specfile.Get(b, "warmup", time.Second, eval.AsDuration),
		Timeout:     specfile.Get(b, "timeout", defaults.LoadTimeout, eval.AsDuration),
		ErrorBudget: specfile.Get(b, "error_budget", 0.01, eval.AsFloat),
	}
	rate := specfile.Get(b, "rate", nil, eval.PointerTo(eval.AsFloat))
	duration := specfile.Get(b, "duration", nil, eval.PointerTo(eval.AsDuration))
	requests := specfile.Get(b, "requests", nil, eval.PointerTo(eval.AsInt64))

	// These settings all become Ramp, so their problems are named here, as they were written.
	var ps problem.List
	switch ramps := b.Has("ramp"); {
	case b.Muted("rate", "duration", "requests"):
	case problem.Count(ramps, duration != nil, requests != nil) != 1:
		ps.Addf("", "needs exactly one of duration, requests and ramp")
	case rate != nil && duration == nil:
		ps.Addf("rate", "goes with duration, not with requests or ramp")
	case ramps:
		l.Ramp = decodeRamp(b)
		ps.Nest("ramp", l.Ramp.problems(false))
	case requests != nil:
		l.Requests = *requests
		ps.Between("requests", float64(l.Requests), 1, maxRequests)
	default:
		l.Ramp.Duration = *duration
		ps.PositiveDuration("duration", *duration)
		if rate != nil {
			l.Ramp.From, l.Ramp.To = *rate, *rate
			if *rate <= 0 || *rate > caps.Rate {
				ps.Addf("rate", "must be above 0 and at most %d, not %s. Leave it out for a closed loop", caps.Rate, problem.Decimal(*rate))
			}
			if len(ps) == 0 {
				someRequest(&ps, "duration", l.Ramp)
			}
		}
	}
	b.Report(ps)
	if len(l.paceProblems()) > 0 {
		l.Ramp, l.Requests = Ramp{}, 1 // reported already
	}
	return l
}

// problems is given the suite's fixtures, and the names of those that some scenario places in the data folder.
func (c Scenario) problems(fixtures map[string]Fixture, placed []string) problem.List {
	ps := problem.OfName(c.Name)
	for _, tag := range c.Tags {
		for _, p := range problem.OfName(tag) {
			ps.Addf("tags", "has a tag that %s", p.Message)
		}
	}
	if ps.AtMost("fixtures", len(c.Fixtures), maxFixtures) {
		for _, name := range c.Fixtures {
			checkFixture(&ps, "fixtures", name, fixtures, anyFixture)
		}
	}
	ps.Nest("request", programs.Request(c.Request).Problems())
	ps.Nest("expect", programs.Reply(c.Reply).Problems())
	if c.Reply.Fixture != "" {
		checkFixture(&ps, "expect.fixture", c.Reply.Fixture, fixtures, fileFixture)
	}
	if problem.Count(c.Load != nil, c.Task != nil) != 1 {
		ps.Addf("", "needs exactly one of load and task")
	}
	if c.Load != nil {
		ps.Nest("load", c.Load.problems())
	}
	if c.Task != nil {
		ps.Nest("task", c.Task.problems(fixtures, placed))
	}
	return ps
}

func (l ScenarioLoad) problems() problem.List {
	ps := l.paceProblems()
	ps.Between("connections", float64(l.Connections), 1, caps.Connections)
	ps.Duration("warmup", l.Warmup)
	ps.PositiveDuration("timeout", l.Timeout)
	ps.Between("error_budget", l.ErrorBudget, 0, 1)
	return ps
}

func (l ScenarioLoad) paceProblems() problem.List {
	var ps problem.List
	switch {
	case l.Requests == 0 && l.Ramp == Ramp{}:
		ps.Addf("", "has no end. Set ramp.duration or requests")
	case l.Requests != 0 && l.Ramp != (Ramp{}):
		ps.Addf("requests", "cannot be set together with a rate or a duration")
	case l.Requests != 0:
		ps.Between("requests", float64(l.Requests), 1, maxRequests)
	case l.Closed() && l.Ramp.From == 0 && !l.Ramp.Poisson && l.Ramp.Seed == 0:
		ps.PositiveDuration("ramp.duration", l.Ramp.Duration)
	default:
		ps.Nest("ramp", l.Ramp.problems(false))
	}
	return ps
}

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
	const changesFixture = "cannot contain %q, because that would change the fixture %q, which scenarios share. Work on a copy with another name"
	if checkPatterns(&ps, "remove", r.Remove) {
		for _, pattern := range r.Remove {
			top, _, _ := strings.Cut(pattern, "/")
			if i := slices.IndexFunc(placed, func(name string) bool { ok, _ := path.Match(top, name); return ok }); i >= 0 {
				ps.Addf("remove", changesFixture, pattern, placed[i])
			}
		}
	}
	if !ps.AtMost("copy", len(r.Copy), maxTaskPaths) {
		return ps
	}
	for _, to := range slices.Sorted(maps.Keys(r.Copy)) {
		checkFixture(&ps, "copy", r.Copy[to], fixtures, anyFixture)
		if top, _, _ := strings.Cut(to, "/"); checkDataPath(&ps, "copy", to) && slices.Contains(placed, top) {
			ps.Addf("copy", changesFixture, to, top)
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
		ps.Addf("paths", "must say where the task's output is")
	case c.Absent && asks:
		ps.Addf("absent", "says that there is no output, so the other settings have nothing to check. Remove absent, or remove them")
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
			ps.Addf(field, "cannot contain %q, which is not a valid pattern. Check its square brackets", pattern)
		}
	}
	return len(*ps) == before
}

func checkDataPath(ps *problem.List, field, name string) bool {
	ok := files.IsDataPath(name)
	if !ok {
		ps.Addf(field, `must contain plain paths inside the data folder, such as "out/result.zip", not %q`, name)
	}
	return ok
}
