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
	t.Profile = PublishableProfile(t.Profile)
	t.Cause, t.Output = scrub.Text(t.Cause), scrub.Text(t.Output)
	t.LowerHolds, t.Recovery = slices.Clone(t.LowerHolds), slices.Clone(t.Recovery)
	loads := slices.Collect(maps.Values(loadsByFile(&t)))
	for i := range t.Recovery {
		loads = append(loads, &t.Recovery[i].Load)
	}
	for _, load := range loads {
		load.Messages = maps.Clone(load.Messages)
		for class, message := range load.Messages {
			load.Messages[class] = scrub.Text(message)
		}
	}
	if t.Scene != nil {
		scene := *t.Scene
		scene.Scenario.Request, scene.Runs = Publishable(scene.Scenario.Request), slices.Clone(scene.Runs)
		for i, run := range scene.Runs {
			scene.Runs[i].Failure, scene.Runs[i].Unmet = scrub.Text(run.Failure), scrub.Text(run.Unmet)
		}
		t.Scene = &scene
	}
	return t
}
