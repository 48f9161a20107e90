package result

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Hidden stands in for a value that must not be published.
const Hidden = "(hidden)"

// Publishable returns what is known to be harmless of a request: its method, its
// path, the names of its headers and query parameters, and the size of its body.
func Publishable(request spec.Request) spec.Request {
	request.Path = hideQuery(request.Path)
	request.Body, request.BodySize = nil, request.BodySize+int64(len(request.Body))
	request.Headers = maps.Clone(request.Headers)
	for name := range request.Headers {
		request.Headers[name] = Hidden
	}
	return request
}

func hideQuery(address string) string {
	address, _, hasFragment := strings.Cut(address, "#")
	if path, query, found := strings.Cut(address, "?"); found {
		parameters := strings.Split(query, "&")
		for i, parameter := range parameters {
			// Without a value, the name may be a token, which base64 ends with "=".
			if name, value, _ := strings.Cut(parameter, "="); strings.Trim(value, "=") != "" {
				parameters[i] = name + "=" + Hidden
			} else if parameter != "" {
				parameters[i] = Hidden
			}
		}
		address = path + "?" + strings.Join(parameters, "&")
	}
	if hasFragment {
		address += "#" + Hidden
	}
	return address
}

const digestPrefix = "sha256:"

// PublishableProfile cuts down a profile's request, and replaces the text of its origins' process by a digest.
func PublishableProfile(profile spec.Profile) spec.Profile {
	profile.Request = Publishable(profile.Request)
	if process := canonical(profile).Origins.Process; process.Source != "" && !strings.HasPrefix(process.Source, digestPrefix) {
		text, _ := json.Marshal(process) // it holds only strings
		profile.Origins.Process = spec.Program{Source: fmt.Sprintf("%s%x", digestPrefix, sha256.Sum256(text))}
	}
	return profile
}

var schemePrefix = regexp.MustCompile(`^[a-zA-Z][\w+.-]*:/+`)

// PublishableURL hides the user, the password and the query's values of a URL, even of one that does not parse.
func PublishableURL(address string) string {
	scheme := schemePrefix.FindString(address)
	rest := address[len(scheme):]
	// In a URL that does not parse, the password may hold any character.
	authority := rest
	if u, err := url.Parse(address); err == nil && u.Hostname() != "" && !strings.HasSuffix(u.Host, ":") {
		authority = rest[:strings.IndexAny(rest+"/", "/?#")]
	}
	switch at := strings.LastIndex(authority, "@"); {
	case at < 0:
		return scheme + hideQuery(rest)
	case strings.ContainsAny(rest[:at], "?#"):
		return scheme + Hidden // what follows may as well be the end of a query's value
	default:
		return scheme + Hidden + hideQuery(rest[at:])
	}
}

// quotedAddress finds a URL, or a path with a query, without the punctuation that follows it.
var quotedAddress = regexp.MustCompile(`(?:[a-zA-Z][\w+.-]*://|/[^\s"?]*\?)(?:\\"|[^\s"])*[^\s".,:;]`)

// PublishableText applies PublishableURL to each URL, and each path with a query, that text quotes.
func PublishableText(text string) string {
	return quotedAddress.ReplaceAllStringFunc(text, func(address string) string {
		if strings.HasPrefix(address, "/") {
			return hideQuery(address)
		}
		return PublishableURL(address)
	})
}

// publishable returns the turn as it is stored, and leaves the caller's as it was.
func (t Turn) publishable() Turn {
	t.Profile = PublishableProfile(t.Profile)
	t.Cause, t.Output = PublishableText(t.Cause), PublishableText(t.Output)
	t.LowerHolds, t.Recovery = slices.Clone(t.LowerHolds), slices.Clone(t.Recovery)
	loads := slices.Collect(maps.Values(loadsByFile(&t)))
	for i := range t.Recovery {
		loads = append(loads, &t.Recovery[i].Load)
	}
	for _, load := range loads {
		load.Messages = maps.Clone(load.Messages)
		for class, message := range load.Messages {
			load.Messages[class] = PublishableText(message)
		}
	}
	if t.Scene != nil {
		scene := *t.Scene
		scene.Scenario.Request, scene.Runs = Publishable(scene.Scenario.Request), slices.Clone(scene.Runs)
		for i, run := range scene.Runs {
			scene.Runs[i].Failure, scene.Runs[i].Unmet = PublishableText(run.Failure), PublishableText(run.Unmet)
		}
		t.Scene = &scene
	}
	return t
}
