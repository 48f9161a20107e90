// Package scrub hides known values in text that is to be stored or published. Of bench it imports only result.
package scrub

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// Long is the length from which a value is unlikely to occur by chance, unlike "1" or "gzip".
	Long = 8
	// Short is the least for a value that is likely to be a credential.
	Short = 4
)

// harmless matches the short values that would be hidden all over a config.
var harmless = regexp.MustCompile(`(?i)^([\d.]+|true|false)$`)

// Secrets is a set of values to hide. Its zero value is empty.
type Secrets struct{ rules map[string]rule }

// A rule says how one text is hidden.
type rule struct {
	with string
	// alone is set for a text that is left where it is part of a longer word.
	alone bool
}

func (s *Secrets) set(text string, r rule) {
	if s.rules == nil {
		s.rules = map[string]rule{}
	}
	if earlier, known := s.rules[text]; !known || earlier.alone {
		s.rules[text] = r
	}
}

// Add notes those of the values that have the given length, also as a URL's reader decodes them.
func (s *Secrets) Add(shortest int, values ...string) {
	for _, value := range values {
		decoded, _ := url.QueryUnescape(value) // empty if it cannot be
		for _, form := range []string{value, decoded} {
			if len(form) >= shortest {
				s.set(form, rule{with: Hidden})
			}
		}
	}
}

// AddWords notes values of any length. A short one is hidden only where it is a word of its own.
func (s *Secrets) AddWords(values ...string) {
	for _, value := range values {
		if value != "" {
			s.set(value, rule{with: Hidden, alone: len(value) < Long})
		}
	}
}

// AddPair notes a value that follows its name and "=", however short it is. A long one is hidden anywhere.
func (s *Secrets) AddPair(name, value string) {
	s.Add(Long, value)
	decoded, _ := url.QueryUnescape(value) // empty if it cannot be
	for _, form := range []string{value, decoded} {
		if form != "" && len(form) < Long {
			s.set(name+"="+form, rule{with: name + "=" + Hidden, alone: true})
		}
	}
}

// AddEncoded notes a long value, each of its lines, and its forms in JSON, YAML, a URL and base64.
func (s *Secrets) AddEncoded(value string) {
	if len(value) < Long {
		return
	}
	inJSON, _ := json.Marshal(value) // a string cannot fail
	quoted := strconv.Quote(value)
	s.Add(Long, value, string(inJSON[1:len(inJSON)-1]), quoted[1:len(quoted)-1], url.QueryEscape(value), base64.StdEncoding.EncodeToString([]byte(value)))
	s.Add(Long, strings.Split(value, "\n")...)
	// Inside a longer text, its base64 depends on where it begins, and shares its first and last letter with its neighbours.
	for before := range 3 {
		encoded := base64.StdEncoding.EncodeToString([]byte(strings.Repeat(" ", before) + value))
		s.Add(Long, encoded[(before*8+5)/6:(before+len(value))*8/6])
	}
}

// AddEnv notes the values of variables, each given as NAME=value, in the forms in which programs print them.
func (s *Secrets) AddEnv(entries ...string) {
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		s.AddPair(name, value)
		if len(value) >= Long {
			s.AddEncoded(value)
		} else if len(value) >= Short && !harmless.MatchString(value) {
			s.set(value, rule{with: Hidden, alone: true})
		}
		if address, err := url.Parse(value); err == nil {
			password, _ := address.User.Password()
			s.Add(Short, password)
		}
	}
}

// Hide replaces the values in text. It tries longer ones first, since one may begin with another.
func (s *Secrets) Hide(text string) string {
	var byFirstByte [256][]string
	for _, secret := range slices.SortedFunc(maps.Keys(s.rules), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		byFirstByte[secret[0]] = append(byFirstByte[secret[0]], secret)
	}
	var out strings.Builder
	at := s.cutOff(text)
	if at > 0 {
		out.WriteString(Hidden)
	}
	for at < len(text) {
		candidates := byFirstByte[text[at]]
		found := slices.IndexFunc(candidates, func(secret string) bool {
			return strings.HasPrefix(text[at:], secret) && (!s.rules[secret].alone || !inWord(text, at-1) && !inWord(text, at+len(secret)))
		})
		if found < 0 {
			out.WriteByte(text[at])
			at++
			continue
		}
		out.WriteString(s.rules[candidates[found]].with)
		at += len(candidates[found])
	}
	return out.String()
}

// cutOff returns how much of text's start is the end of a value, as it may be where only the end of an output is kept.
func (s *Secrets) cutOff(text string) (length int) {
	for secret, r := range s.rules {
		for rest := secret; !r.alone && len(rest) >= max(Long, length+1); rest = rest[1:] {
			if strings.HasPrefix(text, rest) {
				length = len(rest)
			}
		}
	}
	return length
}

func inWord(text string, at int) bool {
	if at < 0 || at >= len(text) {
		return false
	}
	c := text[at]
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
