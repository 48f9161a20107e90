package control

import (
	"bytes"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// secrets is the values that a turn must not store.
type secrets struct{ scrub.Secrets }

// addRequest notes the values of a request's headers, query and body, any of which may be a credential.
func (s *secrets) addRequest(request spec.Request) {
	s.addBody(request.Body)
	for name, value := range request.Headers {
		if strings.EqualFold(name, "Cookie") {
			s.addPairs(strings.ReplaceAll(value, " ", ""), ";")
		}
		// The last word is a token without its scheme.
		s.Add(scrub.Long, value, value[strings.LastIndex(value, " ")+1:])
	}
	_, query, _ := strings.Cut(request.Path, "?")
	s.addPairs(query, "&")
}

// longestEchoedBody bounds the work of hiding a body.
const longestEchoedBody = 16 << 10

// jsonValue finds the texts of a JSON document that are not names.
var jsonValue = regexp.MustCompile(`("(?:[^"\\]|\\.)*")\s*([:,}\]])`)

// addBody notes a body whole, and the values of one that is a form or JSON.
func (s *secrets) addBody(body []byte) {
	if len(body) > longestEchoedBody {
		body = body[:longestEchoedBody]
	}
	s.Add(scrub.Long, string(body))
	for _, match := range jsonValue.FindAllSubmatch(body, -1) {
		if string(match[2]) != ":" {
			s.Add(scrub.Long, string(match[1][1:len(match[1])-1]))
		}
	}
	if !bytes.ContainsAny(body, " \n\"") {
		s.addPairs(string(body), "&")
	}
}

func (s *secrets) addPairs(text, separator string) {
	for parameter := range strings.SplitSeq(text, separator) {
		if name, value, named := strings.Cut(parameter, "="); named {
			s.AddPair(name, value)
		} else {
			s.Add(scrub.Long, parameter)
		}
	}
}

func (s *secrets) addCaptured(values []string) {
	for _, value := range values {
		s.Add(scrub.Short, value, strings.Trim(value, `"`), url.QueryEscape(value), url.PathEscape(value))
	}
}

// addDerived notes the parts of a path that are gone once the captured values are masked.
func (s *secrets) addDerived(path, masked string) {
	parts := func(path string) []string {
		return strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune("/?&=", r) })
	}
	public := parts(masked)
	s.Add(scrub.Short, slices.DeleteFunc(parts(path), func(part string) bool { return slices.Contains(public, part) })...)
}
