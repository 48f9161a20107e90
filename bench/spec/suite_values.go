package spec

import "time"

// Suite is a workload for applications: named scenarios that run in order on
// one instance. Every field holds its effective value.
type Suite struct {
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	// Targets names the group that the suite runs when no target is named.
	Targets []string `json:"targets,omitzero"`
	// Settle is the pause once the target is ready. Idle is how long it is then watched without requests.
	Settle    time.Duration      `json:"settle_ns,omitzero"`
	Idle      time.Duration      `json:"idle_ns"`
	Scenarios []Scenario         `json:"scenarios"`
	Fixtures  map[string]Fixture `json:"fixtures,omitzero"`
}

// Scenario is one operation of a suite. Exactly one of Load and Task is set.
type Scenario struct {
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	// Tags are further names by which a filter selects the scenario.
	Tags []string `json:"tags,omitzero"`
	// Fixtures names what must lie in the target's data folder, each under its own name.
	Fixtures []string `json:"fixtures,omitzero"`
	// Request is what is sent, unless the target's application block maps it to its own.
	Request Request `json:"request"`
	Reply   Reply   `json:"reply,omitzero"`
	// Unlike says why the targets cannot be compared here. They then get no rank.
	Unlike string        `json:"unlike,omitzero"`
	Load   *ScenarioLoad `json:"load,omitzero"`
	Task   *Task         `json:"task,omitzero"`
}

// Reply is what a scenario's reply must be to count. What is zero asks for nothing.
type Reply struct {
	// Status is the one code that counts; 0 accepts any 2xx.
	Status int `json:"status,omitzero"`
	// Contains is text that the body must hold.
	Contains string `json:"contains,omitzero"`
	// Fixture names a file fixture that the body must equal.
	Fixture string `json:"fixture,omitzero"`
	// JSONLength is the length of the JSON array at JSONField, or of the whole body without one.
	JSONLength *int   `json:"json_length,omitzero"`
	JSONField  string `json:"json_field,omitzero"`
}

// ScenarioLoad is many requests on the engine. A closed loop ends after Requests if they are set, or else after Ramp.Duration.
type ScenarioLoad struct {
	Connections int           `json:"connections"`
	Ramp        Ramp          `json:"ramp"`
	Requests    int64         `json:"requests,omitzero"`
	Warmup      time.Duration `json:"warmup_ns,omitzero"`
	Timeout     time.Duration `json:"timeout_ns"`
	// ErrorBudget is the share of requests, in [0, 1], that may fail.
	ErrorBudget float64 `json:"error_budget"`
}

// Closed reports whether the load is a closed loop. Terraform state and fingerprints spell that as a ramp without rates.
func (l ScenarioLoad) Closed() bool { return l.Ramp.To == 0 }

// Task is one timed request, repeated. One more run than Runs comes first, and is discarded.
type Task struct {
	Runs    int           `json:"runs"`
	Timeout time.Duration `json:"timeout_ns"`
	// Credit names the fixture whose bytes a run is credited with. Without it, the request's body is.
	Credit string `json:"credit,omitzero"`
	Reset  Reset  `json:"reset,omitzero"`
	// Check is made after each run; a zero one looks at nothing on disk.
	Check DiskCheck `json:"check,omitzero"`
}

// Reset prepares the data folder before each run of a task, untimed. Paths are
// slash-separated and local to that folder.
type Reset struct {
	// Remove holds patterns as in path.Match.
	Remove []string `json:"remove,omitzero"`
	// Copy maps a path to the fixture that is copied there.
	Copy map[string]string `json:"copy,omitzero"`
	// Sync flushes the file system last.
	Sync bool `json:"sync,omitzero"`
}

// DiskCheck is what a run of a task must leave in the data folder. What is zero asks for nothing.
type DiskCheck struct {
	// Paths holds patterns as in path.Match. What they match is the task's output.
	Paths []string `json:"paths,omitzero"`
	// Absent requires that they match nothing; otherwise they must match something.
	Absent bool `json:"absent,omitzero"`
	// Files and Size are the count and total length of the output's regular files.
	Files *int64 `json:"files,omitzero"`
	Size  *int64 `json:"size,omitzero"`
	// SHA256 is the digest of the one output file, in hexadecimal.
	SHA256 string `json:"sha256,omitzero"`
	// SameAsBody requires that the one output file holds the request's body.
	SameAsBody bool `json:"same_as_body,omitzero"`
	// SameAs names a fixture whose files the output must hold, byte for byte.
	SameAs string `json:"same_as,omitzero"`
	// ArchiveOf names a fixture whose files the output, a tar.gz or zip, must hold, under any one top folder.
	ArchiveOf string `json:"archive_of,omitzero"`
}

// Fixture is seeded data: a file, a folder of files, or an archive of another
// fixture. Exactly one of File, Groups and Archive is set.
type Fixture struct {
	Name    string      `json:"name"`
	Seed    int64       `json:"seed,omitzero"`
	File    *Content    `json:"file,omitzero"`
	Groups  []FileGroup `json:"groups,omitzero"`
	Archive *Archive    `json:"archive,omitzero"`
}

// Content is the bytes of one file: incompressible, or short lines of words.
type Content struct {
	Size int64 `json:"size"`
	Text bool  `json:"text,omitzero"`
}

// FileGroup is Count files of one size in a folder fixture.
type FileGroup struct {
	Count int `json:"count"`
	Content
	// Path names each file. {index} counts from 0; {folder} and {file} are its
	// quotient and remainder by PerFolder. A width pads with zeros, as in {index:5}.
	Path      string `json:"path"`
	PerFolder int    `json:"per_folder,omitzero"`
}

// Archive packs the folder fixture Of under one folder named Top.
type Archive struct {
	Of string `json:"of"`
	// Format is "tar.gz" or "zip".
	Format string `json:"format"`
	Top    string `json:"top"`
}
