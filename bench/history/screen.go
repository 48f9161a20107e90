package history

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
)

const (
	// shortestSecret keeps a key such as "bench" from being found everywhere.
	shortestSecret = 8
	mostFindings   = 10
)

// secretShapes lists what a secret looks like. Where a pattern has a group, the
// group must hold a digit, which tells a value from a word.
var secretShapes = []struct {
	kind    string
	pattern *regexp.Regexp
}{
	{"a private key", regexp.MustCompile(`PRIVATE KEY(?: BLOCK)?-----|PuTTY-User-Key-File`)},
	{"a webhook URL", regexp.MustCompile(`(?i)hooks\.slack(?:-gov)?\.com/\w+/\w|/api/(?:v\d+/)?webhooks/\d+/[\w-]|\.webhook\.office\.com/\w`)},
	{"credentials in a URL", regexp.MustCompile(`://[^\s/:@"]*:[^\s/@"$*][^\s/@"]*@|https?://[\w.%-]{16,}@`)},
	{"an AWS access key", regexp.MustCompile(`\b(?:AKIA|ASIA)[0-9A-Z]{16}\b`)},
	{"a token", regexp.MustCompile(`\b(?:gh[pousr]_\w{30}|github_pat_\w{30}|glpat-[\w-]{20}|xox[a-z]-[\w-]{10}|AIza[\w-]{35}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.)`)},
	{"a token", regexp.MustCompile(`(?i)\bbearer +([\w.~+/|-]{16,})`)},
	{"a password or token", regexp.MustCompile(`(?i)authorization\W+basic +[\w+/]{8}`)},
	{"a password or token", regexp.MustCompile(`(?i)(?:passw(?:or)?d|secret|token|signature|(?:api|access|secret|app)[_-]?key)["']? ?[=:] ?["']?(?:base64:)?([\w.~+/%!@#-]{8,})`)},
}

// secretIn says what kind of secret text holds, and at which byte.
func secretIn(text string, secrets []string) (kind string, at int) {
	for _, secret := range secrets {
		if at := strings.Index(text, secret); at >= 0 && len(secret) >= shortestSecret {
			return "an AWS credential of this publisher", at
		}
	}
	for _, shape := range secretShapes {
		for _, match := range shape.pattern.FindAllStringSubmatchIndex(text, -1) {
			if len(match) == 2 || strings.ContainsAny(text[match[2]:match[3]], "0123456789") {
				return shape.kind, match[0]
			}
		}
	}
	return "", 0
}

// screener looks through every text of a run. The pages show no other, so they need no check of their own.
type screener struct {
	secrets  []string
	versions versions
	findings []string
	// clean spares the patterns the keys, which every point of a curve repeats.
	clean map[string]bool
}

// screen returns an error that says where a run holds addresses or secrets, without repeating them.
func screen(e Entry, secrets []string) error {
	// Going by the JSON leaves no field out, including those added later.
	data, err := json.Marshal(e.Report)
	var tree any
	if err == nil {
		err = json.Unmarshal(data, &tree)
	}
	if err != nil {
		return err
	}
	s := screener{secrets: secrets, versions: versionsOf(e.Report), clean: map[string]bool{}}
	s.check("the link", e.Link)
	s.walk("", tree)
	if more := len(s.findings) - mostFindings; more > 0 {
		s.findings = append(s.findings[:mostFindings], fmt.Sprintf("and %d more", more))
	}
	if len(s.findings) > 0 {
		return fmt.Errorf("the run holds text that must not be made public: %s. Remove that text from the spec or the link, and measure or publish again", strings.Join(s.findings, "; "))
	}
	return nil
}

func (s *screener) walk(path string, node any) {
	switch node := node.(type) {
	case string:
		s.check("report.json's "+path, node)
	case []any:
		for i, item := range node {
			s.walk(fmt.Sprintf("%s[%d]", path, i), item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			if s.check("a name in report.json's "+path, key) {
				s.walk(strings.TrimPrefix(path+"."+key, "."), node[key])
			}
		}
	}
}

// check reports whether text is clean.
func (s *screener) check(where, text string) bool {
	if s.clean[text] {
		return true
	}
	kind, at := secretIn(text, s.secrets)
	if found := s.versions.addressesIn(text); kind == "" && len(found) > 0 {
		kind, at = "an IP address", found[0].start
	}
	if kind == "" {
		s.clean[text] = true
		return true
	}
	if strings.Contains(text, "\n") {
		where = fmt.Sprintf("line %d of %s", 1+strings.Count(text[:at], "\n"), where)
	}
	s.findings = append(s.findings, where+" holds "+kind)
	return false
}

// publishable leaves out what a target printed, which may be anything, and the values that the report of an earlier
// release holds. It hides addresses and secrets in errors: nobody can mend those, and they would cost the run its place.
func publishable(r analysis.Report, secrets []string) analysis.Report {
	known := versionsOf(r)
	clean := func(text *string) {
		*text = scrub.Text(*text)
		// All of it goes, since no pattern knows where a secret ends.
		if kind, _ := secretIn(*text, secrets); kind != "" {
			*text = "(hidden, since it held " + kind + ")"
		}
		*text = known.hideAddresses(*text)
	}
	// judge.Public copies the reasons, and not the checks.
	cleanVerdict := func(reasons []analysis.Reason, checks []analysis.CheckResult) []analysis.CheckResult {
		for i := range reasons {
			clean(&reasons[i].Message)
		}
		checks = slices.Clone(checks)
		for i := range checks {
			clean(&checks[i].Evidence)
		}
		return checks
	}
	cleanDiff := func(diff *analysis.CPUDiff) {
		if diff != nil {
			cleanVerdict(diff.Reasons, nil)
		}
	}
	r = judge.Public(r)
	for i := range r.Results {
		res := &r.Results[i]
		res.Checks = cleanVerdict(res.Reasons, res.Checks)
		res.Settings.Environment = maps.Clone(res.Settings.Environment)
		for name, value := range res.Settings.Environment {
			clean(&value)
			res.Settings.Environment[name] = value
		}
	}
	for i := range r.Pairs {
		p := &r.Pairs[i]
		cleanVerdict(p.Reasons, nil)
		for _, side := range []*analysis.Side{&p.BaseSide, &p.TargetSide} {
			side.Checks = cleanVerdict(side.Reasons, side.Checks)
		}
		cleanDiff(p.CPU)
	}
	for _, p := range r.CPUProfiles {
		cleanVerdict(p.Reasons, nil)
	}
	// Nor can anybody mend the subject of a commit.
	for i := range r.Bisections {
		b := &r.Bisections[i]
		cleanVerdict(b.Reasons, nil)
		cleanDiff(b.CPU)
		clean(&b.Good.Subject)
		clean(&b.Bad.Subject)
		for j := range b.Suspects {
			clean(&b.Suspects[j].Subject)
		}
		for j := range b.Steps {
			clean(&b.Steps[j].Subject)
			if reason := b.Steps[j].Reason; reason != nil {
				clean(&reason.Message)
			}
		}
	}
	return r
}
