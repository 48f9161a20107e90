package page

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// factList is a titled list of settings.
type factList struct {
	Title string
	Facts []fact
}

type fact struct {
	Label, Value string
}

// add leaves out a fact without a value.
func (l *factList) add(label, value string) {
	if value != "" {
		l.Facts = append(l.Facts, fact{textfmt.Printable(label), textfmt.Printable(value)})
	}
}

func (l factList) distinct() factList {
	return factList{l.Title, seq.Distinct(l.Facts, func(f fact) fact { return f })}
}

// withFacts leaves out the lists that are empty.
func withFacts(lists ...factList) []factList {
	return seq.Filter(lists, func(l factList) bool { return len(l.Facts) > 0 })
}

func (g group) loadFacts() factList {
	profile := g.settings.Profile
	l := requestFacts(profile.Request)
	for _, e := range profile.Mix {
		l.add("Mix "+e.Name, textfmt.JoinNonEmpty(", ", describeEntry(profile, e), headerNames(e.Request), "expects "+expectation(e.Expect)))
	}
	l.add("Schedule", scheduleOf(profile.Ramp, g.settings.ClosedLoop))
	for _, e := range profile.Events {
		l.add("Event "+e.Name, describeEvent(e, profile.Ramp.Duration))
	}
	l.add("Arrivals", textfmt.When(profile.Ramp.Poisson, fmt.Sprintf("Poisson, seed %d", profile.Ramp.Seed)))
	l.addConnections(profile, "")
	l.add("Negotiated", g.negotiated())
	l.add("Timeout", textfmt.Duration(profile.Timeout))
	l.add("Deadline", textfmt.Duration(profile.Deadline))
	l.add("Warm-up", textfmt.Duration(profile.Warmup))
	l.add("Hold", textfmt.When(profile.Hold > 0, textfmt.Duration(profile.Hold)))
	l.add("Cool-down", textfmt.When(profile.Cooldown > 0, textfmt.Duration(profile.Cooldown)))
	l.add("Stops early", textfmt.When(profile.StopEarly && len(profile.Events) == 0, "once the target has collapsed"))
	return l
}

func requestFacts(request spec.Request) factList {
	l := factList{Title: "Load"}
	l.add("Request", textfmt.JoinNonEmpty(" ", request.Method, request.Path))
	l.add("Header names", strings.Join(slices.Sorted(maps.Keys(request.Headers)), ", "))
	if bodySize(request) > 0 {
		l.add("Body", textfmt.JoinNonEmpty(", ", textfmt.Size(bodySize(request)), textfmt.When(request.Chunked, "chunked")))
	}
	return l
}

func headerNames(request spec.Request) string {
	return textfmt.When(len(request.Headers) > 0, "with "+strings.Join(slices.Sorted(maps.Keys(request.Headers)), ", "))
}

func (g group) ruleFacts() factList {
	profile := g.settings.Profile
	l := factList{Title: "Rules"}
	g.addLimits(&l)
	l.add("Error budget", textfmt.When(g.managed() || g.Results[0].Profile != loadProfile, textfmt.Percent(profile.ErrorBudget)))
	if !g.steady() && profile.Reference.Rate > 0 {
		l.add("Reference rate", textfmt.PerSecond(profile.Reference.Rate)+" ± "+textfmt.Percent(profile.Reference.Band))
	}
	if objective := profile.Objective; objective.P99 > 0 {
		l.add("Objective", "p99 within "+textfmt.Duration(objective.P99)+", errors within "+textfmt.Percent(objective.Errors))
	}
	l.add("Expected reply", textfmt.When(profile.Mix == nil, expectation(profile.Expect)))
	l.add("Retries", textfmt.When(profile.Retries > 0, "up to "+strconv.Itoa(profile.Retries)))
	l.add("Health checks", textfmt.When(profile.HealthCheck > 0, "every "+textfmt.Duration(profile.HealthCheck)))
	l.add("Access log", textfmt.When(profile.AccessLog, "to a file"))
	l.add("Relaxed checks", strings.Join(seq.Map(profile.Relax, checkTitle), ", "))
	l.add("Origins", textfmt.When(profile.Origins.Count > 0, fmt.Sprintf("%d × %s", profile.Origins.Count, profile.Origins.Name)))
	l.add("Origin delay", textfmt.When(profile.Origins.Delay > 0, textfmt.Duration(profile.Origins.Delay)+
		textfmt.When(profile.Origins.DelayP99 > 0, " at the median, "+textfmt.Duration(profile.Origins.DelayP99)+" at p99")))
	l.add("Rounds", textfmt.When(mostRounds(g.Results) > 1, fmt.Sprintf("%d; each point of a curve is their median", mostRounds(g.Results))))
	l.add("Fingerprint", g.Results[0].Fingerprint)
	return l
}

func expectation(expect spec.Expect) string {
	status := "any 2xx"
	if expect.Status != 0 {
		status = strconv.Itoa(expect.Status)
	}
	switch {
	case expect.TailBytes > 0:
		return fmt.Sprintf("%s with the body's last %s", status, textfmt.Plural(expect.TailBytes, "byte"))
	case expect.Echo != "":
		return fmt.Sprintf("%s with the body's %s", status, expect.Echo)
	}
	return status
}

func (g group) addLimits(l *factList) {
	limits := g.settings.Limits
	if g.managed() {
		l.add("CPU limit", textfmt.Plural(limits.CPUs, "CPU")+textfmt.When(limits.CPUPeriod > 0, ", counted per "+textfmt.Duration(limits.CPUPeriod)))
		l.add("Memory limit", textfmt.Size(float64(limits.Memory)))
	}
}

func (g group) rigFacts() factList {
	l := factList{Title: "Machine"}
	g.addHosts(&l)
	for _, res := range g.Results {
		addProvenance(&l, res)
	}
	return l
}

func (g group) addHosts(l *factList) {
	hosts := g.settings.Rig.Hosts
	alike := !slices.ContainsFunc(hosts, func(h result.Host) bool { return h.Machine != hosts[0].Machine })
	if alike && len(hosts) > 0 {
		l.add("Hardware", hardware(hosts[0].Machine))
		l.add("System", system(hosts[0].Machine))
	}
	for _, host := range hosts {
		if host.Role == string(spec.OriginRole) && g.Results[0].Suite != "" {
			continue // an application answers by itself
		}
		l.add(textfmt.Capitalised(host.Role), textfmt.JoinNonEmpty("; ", textfmt.When(!alike, hardware(host.Machine)), textfmt.When(!alike, system(host.Machine)), cores(host.CPUs), host.Runtimes))
	}
	l.add("Engine", textfmt.JoinNonEmpty(", ", g.settings.Engine, textfmt.When(g.settings.Threads > 0, textfmt.Plural(g.settings.Threads, "thread"))))
	l.add("Measured by", textfmt.When(g.settings.BenchVersion != "", "bench "+g.settings.BenchVersion))
}

func addProvenance(l *factList, res analysis.Result) {
	from := res.Source
	l.add(res.Target+" source", textfmt.JoinNonEmpty(", ", from.URL, textfmt.JoinNonEmpty(" at ", from.Ref, textfmt.When(from.Commit != from.Ref, from.Commit))+changesOf(from), textfmt.When(from.SHA256 != "", "SHA-256 "+from.SHA256)))
	l.add(res.Target+" vars", strings.Join(seq.Map(slices.Sorted(maps.Keys(res.Vars)), func(name string) string { return name + " = " + res.Vars[name] }), ", "))
	env := res.Settings.Environment
	variables := seq.Map(slices.Sorted(maps.Keys(env)), func(name string) string { return name + "=" + env[name] })
	l.add(res.Target+" environment", strings.Join(variables, " "))
	for _, image := range res.Images {
		l.add(textfmt.JoinNonEmpty(" ", res.Target, image.Service, "image"), textfmt.JoinNonEmpty(", ", image.Reference, image.Digest, textfmt.Size(float64(image.Size))))
	}
}

// changesOf follows a commit that is not all that was built.
func changesOf(s result.Source) string { return textfmt.When(s.Dirty, " with uncommitted changes") }

func hardware(m result.Machine) string {
	return textfmt.JoinNonEmpty(", ", m.CPUModel, textfmt.When(m.Cores > 0, textfmt.Plural(m.Cores, "core")), textfmt.When(m.Memory > 0, textfmt.Size(float64(m.Memory))))
}

func system(m result.Machine) string { return textfmt.JoinNonEmpty(" ", m.OS, m.Kernel, m.Arch) }

// cores writes a list of cores with its runs as ranges.
func cores(cpus []int) string {
	if len(cpus) == 0 {
		return ""
	}
	var runs []string
	for first := 0; first < len(cpus); {
		last := first
		for last+1 < len(cpus) && cpus[last+1] == cpus[last]+1 {
			last++
		}
		runs = append(runs, strconv.Itoa(cpus[first])+textfmt.When(last > first, "–"+strconv.Itoa(cpus[last])))
		first = last + 1
	}
	return "on core" + textfmt.When(len(cpus) > 1, "s") + " " + strings.Join(runs, ", ")
}

func (g group) scenarioWorkload(s spec.Scenario) []string {
	phrases := g.scenarioRequest(s.Request)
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
		rules.add("MB/s is based on", task.Credit)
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
