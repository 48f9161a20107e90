package turn

import (
	"net/url"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// secrets is the values that a turn must not store.
type secrets struct{ scrub.Secrets }

// scrubOutput makes text fit to publish that a target or an error may have quoted a request or a variable in.
func (c *conductor) scrubOutput(text string) string { return c.Fleet.Scrub(c.secrets.Hide(text)) }

// addRequest notes the values of a request's headers and query, any of which may be a credential.
func (s *secrets) addRequest(request spec.Request) {
	for _, value := range request.Headers {
		// The last word is a token without its scheme.
		s.Add(scrub.Long, value, value[strings.LastIndex(value, " ")+1:])
	}
	_, query, _ := strings.Cut(request.Path, "?")
	for parameter := range strings.SplitSeq(query, "&") {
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

func scrubAll(texts map[string]string, scrub func(string) string) map[string]string {
	for key, text := range texts {
		texts[key] = scrub(text)
	}
	return texts
}
