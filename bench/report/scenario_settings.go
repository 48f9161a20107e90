package report

import (
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func scenarioWorkload(s spec.Scenario) []string {
	phrases := []string{
		printable(joinSet(" ", s.Request.Method, s.Request.Path)),
		when(bodySize(s.Request) > 0, size(bodySize(s.Request))+" body"),
	}
	if load := s.Load; load != nil {
		schedule := scheduleOf(load.Ramp, load.Closed())
		if load.Requests > 0 {
			schedule = "closed loop for " + plural(float64(load.Requests), "request")
		}
		phrases = append(phrases, plural(float64(load.Connections), "connection"), schedule)
	}
	if s.Task != nil {
		phrases = append(phrases, plural(float64(s.Task.Runs), "timed run"))
	}
	return slices.DeleteFunc(phrases, func(phrase string) bool { return phrase == "" })
}

func (g group) scenarioFacts(s spec.Scenario) []factList {
	rules, prints := factList{Title: "Rules"}, factList{Title: "Fingerprints"}
	rules.add("Expected reply", expectedReply(s.Reply))
	rules.add("Fixtures", strings.Join(s.Fixtures, ", "))
	if load := s.Load; load != nil {
		rules.add("Warm-up", duration(load.Warmup))
		rules.add("Timeout", duration(load.Timeout))
		rules.add("Error budget", percent(load.ErrorBudget))
	}
	if task := s.Task; task != nil {
		rules.add("Timeout", duration(task.Timeout))
		rules.add("Credited with", task.Credit)
		rules.add("Checked", expectedFiles(task.Check))
	}
	for _, res := range g.results {
		prints.add(printable(res.Limits), when(ran(res), res.Fingerprint))
	}
	prints.Facts = distinct(prints.Facts, func(f fact) fact { return f })
	return slices.DeleteFunc([]factList{rules, prints}, func(l factList) bool { return len(l.Facts) == 0 })
}

func expectedReply(reply spec.Reply) string {
	var length string
	if reply.JSONLength != nil {
		length = plural(float64(*reply.JSONLength), "JSON item") + when(reply.JSONField != "", " at "+reply.JSONField)
	}
	return joinSet(", ", expectation(spec.Expect{Status: reply.Status}),
		when(reply.Contains != "", "holds “"+reply.Contains+"”"), when(reply.Fixture != "", "equals "+reply.Fixture), length)
}

func expectedFiles(check spec.DiskCheck) string {
	var files, length string
	if check.Files != nil {
		files = plural(float64(*check.Files), "file")
	}
	if check.Size != nil {
		length = size(float64(*check.Size))
	}
	return joinSet(": ", strings.Join(check.Paths, ", "), joinSet(", ",
		when(check.Absent, "absent"), files, length, when(check.SHA256 != "", "SHA-256 "+check.SHA256), when(check.SameAsBody, "equals the body"),
		when(check.SameAs != "", "equals "+check.SameAs), when(check.ArchiveOf != "", "an archive of "+check.ArchiveOf)))
}
