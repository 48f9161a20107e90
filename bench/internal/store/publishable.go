package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store/fingerprint"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Publishable returns what is known to be harmless of a request: its method, its
// path, the names of its headers and query parameters, and the size of its body.
func Publishable(request spec.Request) spec.Request {
	request.Path = scrub.Query(request.Path)
	request.Body, request.BodySize = nil, request.BodySize+int64(len(request.Body))
	request.Headers = maps.Clone(request.Headers)
	for name := range request.Headers {
		request.Headers[name] = scrub.Hidden
	}
	return request
}

const digestPrefix = "sha256:"

// PublishableProfile cuts down a profile's requests, and replaces its lists of paths and the text of its origins' process by digests.
func PublishableProfile(profile spec.Profile) spec.Profile {
	profile.Request = Publishable(profile.Request)
	profile.Mix = slices.Clone(profile.Mix)
	for i, e := range profile.Mix {
		profile.Mix[i].Request = Publishable(e.Request)
		// A list may come from an access log, whose paths name people and hold tokens.
		if len(e.Paths) > 0 && strings.HasPrefix(e.Paths[0], "/") {
			profile.Mix[i].Paths = []string{fmt.Sprintf("%s, %s%.8x", english.Plural(len(e.Paths), "path", ""), digestPrefix, fingerprint.OfPaths(e.Paths))}
		}
	}
	if process := profile.Origins.Process; process.Source != "" && !strings.HasPrefix(process.Source, digestPrefix) {
		profile.Origins.Process = spec.Program{Source: fmt.Sprintf("%s%x", digestPrefix, fingerprint.Digest(process))}
	}
	return profile
}

// publishable returns the turn as it is stored, and leaves the caller's as it was.
func (t Turn) publishable() Turn {
	if t.Profile != nil {
		t.Profile = new(PublishableProfile(*t.Profile))
	}
	if t.Scenario != nil {
		t.Scenario = new(*t.Scenario)
		t.Scenario.Definition.Request = Publishable(t.Scenario.Definition.Request)
	}
	t.Cause, t.Output, t.Stages = scrub.Text(t.Cause), scrub.Text(t.Output), slices.Clone(t.Stages)
	for i, s := range t.Stages {
		t.Stages[i] = s.publishable()
	}
	return t
}

func (s Stage) publishable() Stage {
	s.Plan.Requests, s.Messages, s.Runs = slices.Clone(s.Plan.Requests), maps.Clone(s.Messages), slices.Clone(s.Runs)
	for i, r := range s.Plan.Requests {
		s.Plan.Requests[i].Request, s.Plan.Requests[i].Paths = Publishable(r.Request), nil
	}
	s.Events = slices.Clone(s.Events)
	for i, e := range s.Events {
		s.Events[i].Failure = scrub.Text(e.Failure)
	}
	for class, message := range s.Messages {
		s.Messages[class] = scrub.Text(message)
	}
	for i, run := range s.Runs {
		s.Runs[i].Failure, s.Runs[i].Unmet = scrub.Text(run.Failure), scrub.Text(run.Unmet)
	}
	return s
}
