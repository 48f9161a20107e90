package control

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const longestVar = 200

var (
	// secretName adds the short forms that a var may have, and a header would not.
	secretName = regexp.MustCompile(`(?i)(^|[._-])(pw|pin|dsn|salt|key)($|[._-])|(pass|pwd|phrase)$`)
	// tooShort matches what no credential is, whatever its name.
	tooShort = regexp.MustCompile(`^(\d{1,3}|true|false|on|off)$`)
	// secretText matches a URL, a line that sets a credential, and a long word that has both letters and digits.
	secretText = regexp.MustCompile(`(?i)://|authorization|bearer|cookie|token\b|secret|passw|api.?key|private key|[a-z\d+/=]{7}(\d[a-z]|[a-z]\d)[a-z\d+/=]*|(\d[a-z]|[a-z]\d)[a-z\d+/=]{7}`)
)

func varsOf(t spec.Target) []programs.Var {
	return programs.Set{Process: programs.Program(t.Process), Container: programs.Program(t.Container), Application: programs.Program(t.Application)}.Vars()
}

func isCredential(v programs.Var) bool {
	return (scrub.Credential.MatchString(v.Name) || secretName.MatchString(v.Name)) && !tooShort.MatchString(v.Value)
}

// addVars notes the values of the vars that are named like credentials.
func (s *secrets) addVars(t spec.Target) {
	for _, v := range varsOf(t) {
		if isCredential(v) {
			var items []string
			_ = json.Unmarshal([]byte(v.Value), &items) // there are none unless it is a list
			for _, value := range append(items, v.Value) {
				s.AddEncoded(value)
			}
		}
	}
}

// recordedVars returns a target's vars as its results show them. One with
// the name of a credential is hidden, and a text that may be one is a digest.
func recordedVars(t spec.Target) map[string]string {
	vars := slices.DeleteFunc(varsOf(t), func(v programs.Var) bool { return v.Name == "each.key" || v.Value == "[]" })
	// A value that is part of what is kept back is kept back too.
	kept := slices.AppendSeq([]string{t.URL, t.Source.Git}, maps.Values(t.Source.Env))
	for _, release := range t.Source.Releases {
		_, query, _ := strings.Cut(release.URL, "?")
		kept = append(kept, query)
	}
	var credentials []string
	for _, v := range vars {
		if isCredential(v) {
			credentials = append(credentials, v.Value)
		} else if v.Private || secretText.MatchString(v.Value) {
			kept = append(kept, v.Value)
		}
	}
	keptText, credentialText := strings.Join(kept, "\n"), strings.Join(credentials, "\n")

	var recorded map[string]string
	for _, v := range vars {
		switch plain := scrub.IsPlainVar(t.Name, v.Value); {
		case isCredential(v), (!plain || len(v.Value) >= scrub.Long) && strings.Contains(credentialText, v.Value):
			v.Value = scrub.Hidden
		case !plain && (len(v.Value) > longestVar || strings.Contains(keptText, v.Value)):
			v.Value = scrub.Digest(v.Value)
		}
		if recorded == nil {
			recorded = map[string]string{}
		}
		recorded[v.Name] = v.Value
	}
	return recorded
}
