package convert

import "github.com/rampbench/terraform-provider-bench/bench/spec"

// Suite is the codec of a workload for applications.
var Suite = object(func(o *fields, s *spec.Suite) {
	required(o, "name", String, &s.Name, "The name under which results are reported.")
	optional(o, "description", String, &s.Description, "What the suite measures.")
	optional(o, "targets", ListOf(String), &s.Targets, "The names of the suite's usual targets, to look up in `targets` of `bench_spec`.")
	optional(o, "settle", Duration, &s.Settle, "The pause once a target is ready. Null means none.")
	required(o, "idle", Duration, &s.Idle, "How long a target is watched without requests.")
	optional(o, "scenarios", ListOf(scenario), &s.Scenarios, "The operations that are measured, in order, on one instance. At least one is required.")
	optional(o, "fixtures", MapOf(fixture), &s.Fixtures, "The seeded data that scenarios use, by name.")
})

var scenario = object(func(o *fields, c *spec.Scenario) {
	requiredInList(o, "name", String, &c.Name, "The scenario's key in a result's `scenarios`.")
	optional(o, "description", String, &c.Description, "What the scenario does.")
	optional(o, "tags", ListOf(String), &c.Tags, "Further names by which a filter selects the scenario.")
	optional(o, "fixtures", ListOf(String), &c.Fixtures, "The fixtures that must be in the target's data folder.")
	requiredInList(o, "request", request, &c.Request, "What is sent, unless a target's route changes it.")
	optional(o, "expect", reply, &c.Reply, "What a reply must be like to count as a success. Null accepts any 2xx.")
	optional(o, "unlike", String, &c.Unlike, "Why the targets cannot be compared in this scenario. If it is set, they get no rank.")
	optional(o, "load", pointerTo(load), &c.Load, "Many requests at once. A scenario has this or `task`.")
	optional(o, "task", pointerTo(task), &c.Task, "One timed request, repeated.")
})

var reply = object(func(o *fields, r *spec.Reply) {
	optional(o, "status", integer[int](), &r.Status, "The one HTTP status that counts as a success. Null accepts any 2xx.")
	optional(o, "contains", String, &r.Contains, "Text that the body must contain.")
	optional(o, "fixture", String, &r.Fixture, "A file fixture that the body must equal.")
	optional(o, "json_length", pointerTo(integer[int]()), &r.JSONLength, "The length of the JSON array at `json_field`, or of the whole body without one.")
	optional(o, "json_field", String, &r.JSONField, "Where that array is, such as `data.items`.")
})

var load = object(func(o *fields, l *spec.ScenarioLoad) {
	required(o, "connections", integer[int](), &l.Connections, "Client connections, each with one request in flight at most.")
	optional(o, "ramp", ramp, &l.Ramp, "The offered rate. If `from` and `to` are both 0, the load is a closed loop that lasts `duration`. Null if `requests` is set.")
	optional(o, "requests", integer[int64](), &l.Requests, "The number of requests after which a closed loop ends.")
	optional(o, "warmup", Duration, &l.Warmup, "How long load is sent before the measurement starts. Null means no warm-up.")
	required(o, "timeout", Duration, &l.Timeout, "How long a request may take once it is sent.")
	required(o, "error_budget", number, &l.ErrorBudget, "The share of requests, from 0 to 1, that may fail.")
})

var task = object(func(o *fields, t *spec.Task) {
	required(o, "runs", integer[int](), &t.Runs, "The number of timed runs, after one that is discarded.")
	required(o, "timeout", Duration, &t.Timeout, "How long one run may take.")
	optional(o, "credit", String, &t.Credit, "The fixture whose size counts as the work of one run, for `mb_per_s`. Null counts the request's body, if that has at least 1 KiB.")
	optional(o, "reset", reset, &t.Reset, "How the data folder is prepared before each run, untimed.")
	optional(o, "check", diskCheck, &t.Check, "What each run must leave in the data folder.")
})

var reset = object(func(o *fields, r *spec.Reset) {
	optional(o, "remove", ListOf(String), &r.Remove, "Patterns for the paths to remove.")
	optional(o, "copy", MapOf(String), &r.Copy, "Maps a path to the fixture that is copied there.")
	optional(o, "sync", boolean, &r.Sync, "Whether the file system is flushed last.")
})

var diskCheck = object(func(o *fields, c *spec.DiskCheck) {
	optional(o, "paths", ListOf(String), &c.Paths, "Patterns for the task's output.")
	optional(o, "absent", boolean, &c.Absent, "Whether `paths` must match nothing, instead of something.")
	optional(o, "files", pointerTo(integer[int64]()), &c.Files, "The number of files in the output.")
	optional(o, "size", pointerTo(size), &c.Size, "The total length of those files, such as `1MiB`.")
	optional(o, "sha256", String, &c.SHA256, "The digest of the one output file, in hex.")
	optional(o, "same_as_body", boolean, &c.SameAsBody, "Whether the one output file must contain the request's body.")
	optional(o, "same_as", String, &c.SameAs, "A fixture whose files the output must contain, byte for byte.")
	optional(o, "archive_of", String, &c.ArchiveOf, "A fixture whose files the output, a tar.gz or zip, must contain.")
})

var fixture = object(func(o *fields, f *spec.Fixture) {
	requiredInList(o, "name", String, &f.Name, "Its name in the data folder, which is also its key.")
	optional(o, "seed", integer[int64](), &f.Seed, "The seed of its contents.")
	optional(o, "file", pointerTo(object(content)), &f.File, "One file. A fixture has this, `files` or `archive`.")
	optional(o, "files", ListOf(fileGroup), &f.Groups, "The groups of files in a folder.")
	optional(o, "archive", pointerTo(archive), &f.Archive, "An archive of another fixture.")
})

func content(o *fields, c *spec.Content) {
	requiredInList(o, "size", size, &c.Size, "The length of a file, such as `4KiB`.")
	optional(o, "text", boolean, &c.Text, "Whether a file holds lines of words, instead of bytes that cannot be compressed.")
}

var fileGroup = object(func(o *fields, g *spec.FileGroup) {
	content(o, &g.Content)
	requiredInList(o, "count", integer[int](), &g.Count, "The number of files.")
	requiredInList(o, "path", String, &g.Path, "The path of each file, with `{index}`, or `{folder}` and `{file}`.")
	optional(o, "per_folder", integer[int](), &g.PerFolder, "How many files share one `{folder}`.")
})

var archive = object(func(o *fields, a *spec.Archive) {
	required(o, "of", String, &a.Of, "The folder fixture that is packed.")
	required(o, "format", String, &a.Format, "`tar.gz` or `zip`.")
	required(o, "top", String, &a.Top, "The name of the archive's top folder.")
})
