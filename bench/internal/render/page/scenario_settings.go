package page

import (
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func scenarioWorkload(s spec.Scenario) []string {
	phrases := requestPhrases(s.Request)
	if load := s.Load; load != nil {
		schedule := scheduleOf(load.Ramp, load.Closed())
		if load.Requests > 0 {
			schedule = "closed loop for " + textfmt.Plural(load.Requests, "request")
		}
		phrases = append(phrases, textfmt.Plural(load.Connections, "connection"), schedule)
	}
	if s.Task != nil {
		phrases = append(phrases, textfmt.Plural(s.Task.Runs, "timed run"))
	}
	return phrases
}

func (g group) scenarioFacts(s spec.Scenario) []factList {
	rules, prints := factList{Title: "Rules"}, factList{Title: "Fingerprints"}
	rules.add("Expected reply", expectedReply(s.Reply))
	rules.add("Fixtures", strings.Join(s.Fixtures, ", "))
	if load := s.Load; load != nil {
		rules.add("Warm-up", textfmt.Duration(load.Warmup))
		rules.add("Timeout", textfmt.Duration(load.Timeout))
		rules.add("Error budget", textfmt.Percent(load.ErrorBudget))
	}
	if task := s.Task; task != nil {
		rules.add("Timeout", textfmt.Duration(task.Timeout))
		rules.add("Credited with", task.Credit)
		rules.add("Checked", expectedFiles(task.Check))
	}
	for _, res := range g.Results {
		prints.add(res.Limits, textfmt.When(ran(res), res.Fingerprint))
	}
	return withFacts(rules, prints.distinct())
}

func expectedReply(reply spec.Reply) string {
	var length string
	if reply.JSONLength != nil {
		length = textfmt.Plural(*reply.JSONLength, "JSON item") + textfmt.When(reply.JSONField != "", " at "+reply.JSONField)
	}
	return textfmt.JoinNonEmpty(", ", expectation(spec.Expect{Status: reply.Status}),
		textfmt.When(reply.Contains != "", "holds “"+reply.Contains+"”"), textfmt.When(reply.Fixture != "", "equals "+reply.Fixture), length)
}

func expectedFiles(check spec.DiskCheck) string {
	var files, length string
	if check.Files != nil {
		files = textfmt.Plural(*check.Files, "file")
	}
	if check.Size != nil {
		length = textfmt.Size(float64(*check.Size))
	}
	return textfmt.JoinNonEmpty(": ", strings.Join(check.Paths, ", "), textfmt.JoinNonEmpty(", ",
		textfmt.When(check.Absent, "absent"), files, length, textfmt.When(check.SHA256 != "", "SHA-256 "+check.SHA256), textfmt.When(check.SameAsBody, "equals the body"),
		textfmt.When(check.SameAs != "", "equals "+check.SameAs), textfmt.When(check.ArchiveOf != "", "an archive of "+check.ArchiveOf)))
}
