package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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

// PublishableProfile cuts down a profile's request, and replaces the text of its origins' process by a digest.
func PublishableProfile(profile spec.Profile) spec.Profile {
	profile.Request = Publishable(profile.Request)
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
		s.Plan.Requests[i].Request = Publishable(r.Request)
	}
	for class, message := range s.Messages {
		s.Messages[class] = scrub.Text(message)
	}
	for i, run := range s.Runs {
		s.Runs[i].Failure, s.Runs[i].Unmet = scrub.Text(run.Failure), scrub.Text(run.Unmet)
	}
	return s
}
