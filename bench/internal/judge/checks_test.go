package judge_test

import (
	"slices"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/check"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

type edit = func(*store.Turn)

func unchanged(*store.Turn)           {}
func noOriginCounts(turn *store.Turn) { turn.Evidence.Origins = nil }

func breach(kind result.Breach) edit {
	// Past the knee, where errors are excused and breaches are not.
	return func(turn *store.Turn) { turn.Stages[0].Windows[180].Breaches = map[result.Breach]int64{kind: 1} }
}

func refusing(status int, share float64) edit {
	return func(turn *store.Turn) {
		for i := range turn.Stages[0].Windows {
			w := &turn.Stages[0].Windows[i]
			refuse(w, status, int64(share*float64(w.OK)))
		}
	}
}

func noReplies(turn *store.Turn) {
	for i := range turn.Stages[0].Windows {
		answer(&turn.Stages[0].Windows[i], 0)
	}
	reconcile(turn)
}

func origin(change func(*store.OriginCounts)) edit {
	return func(turn *store.Turn) { change(&turn.Evidence.Origins[0]) }
}

func afterLoad(change func(*store.Confinement)) edit {
	return func(turn *store.Turn) { change(&turn.Evidence.Confinement[1]) }
}

func noCgroup(turn *store.Turn) {
	turn.Evidence.Confinement = []store.Confinement{{Unenforced: "not root", CPUs: []int{1}}}
}

func shaking(shake result.Handshake) edit {
	return func(turn *store.Turn) { turn.Profile.TLS, turn.Stages[0].TLS = "1.3", []result.Handshake{shake} }
}

func logging(lines int64) edit {
	return func(turn *store.Turn) { turn.Profile.AccessLog, turn.Evidence.LogLines = true, &lines }
}

func uploading(probes int64) edit {
	return func(turn *store.Turn) { turn.Profile.Request.BodySize, turn.Stages[0].Windows[9].Probes = 1000, probes }
}

// Each honest turn has 150,000 successes.
var checkCases = []struct {
	check    spec.Check
	want     analysis.Outcome
	evidence string
	edit     edit
}{
	{"proof", analysis.Passed, "all 150,000 successful replies", unchanged},
	{"proof", analysis.Passed, "sha256", func(turn *store.Turn) { noOriginCounts(turn); turn.Profile.Expect.Echo = "sha256" }},
	{"proof", analysis.Broken, "1 of 150,000 replies had no proof from an origin (no_proof)", breach(result.NoProof)},
	{"proof", analysis.Broken, "wrong_proof", breach(result.WrongProof)},
	{"proof", analysis.Broken, "wrong_length", breach(result.WrongLength)},
	{"proof", analysis.Broken, "wrong_content", breach(result.WrongContent)},
	{"proof", analysis.Broken, "2 of 150,000 replies did not echo", func(turn *store.Turn) { turn.Stages[0].Warmup.Breaches = map[result.Breach]int64{result.WrongEcho: 2} }},
	{"proof", analysis.NotChecked, "embedded origins", noOriginCounts},
	{"proof", analysis.NotChecked, "no request succeeded", noReplies},
	{"upload", analysis.Passed, "3 requests held back", uploading(3)},
	{"upload", analysis.Broken, "early_success", breach(result.EarlySuccess)},
	{"upload", analysis.NotChecked, "no body", unchanged},
	{"upload", analysis.NotChecked, "last byte", uploading(0)},
	{"cache", analysis.Passed, "150,000 requests for 150,000", unchanged},
	{"cache", analysis.Broken, "only 149,999", origin(func(o *store.OriginCounts) { o.Requests-- })},
	{"cache", analysis.NotChecked, "service", func(turn *store.Turn) { noOriginCounts(turn); turn.Kind = spec.Service }},
	{"retry", analysis.Passed, "none of them twice", unchanged},
	{"retry", analysis.Broken, "2 requests", origin(func(o *store.OriginCounts) { o.Repeats = 2 })},
	{"retry", analysis.Broken, "sent 150,000, and the origins served 150,003", origin(func(o *store.OriginCounts) { o.Requests += 3 })},
	{"retry", analysis.NotChecked, "embedded origins", noOriginCounts},
	{"compression", analysis.Passed, "no successful reply was compressed", unchanged},
	{"compression", analysis.Broken, "1 of 150,000 replies came compressed", breach(result.Compressed)},
	{"compression", analysis.NotChecked, "no request succeeded", noReplies},
	{"origin_share", analysis.Passed, "37,500 / 37,500", unchanged},
	{"origin_share", analysis.Broken, "0 / 75,000", func(turn *store.Turn) {
		turn.Evidence.Origins[0].Requests, turn.Evidence.Origins[1].Requests = 0, 75000
	}},
	{"origin_share", analysis.NotChecked, "forwarded", func(turn *store.Turn) { turn.Kind = spec.Direct }},
	{"reuse", analysis.Passed, "100 connections to the origins", unchanged},
	{"reuse", analysis.Broken, "37,575 connections", origin(func(o *store.OriginCounts) { o.Connections = o.Requests })},
	{"reuse", analysis.NotChecked, "too few", noReplies},
	{"keep_alive", analysis.Passed, "closed 0 connections", unchanged},
	{"keep_alive", analysis.Broken, "closed 400", func(turn *store.Turn) { turn.Stages[0].Windows[50].Reconnects = 400 }},
	{"keep_alive", analysis.Broken, "50 of 100", func(turn *store.Turn) { turn.Stages[0].Connected = 50 }},
	{"keep_alive", analysis.NotChecked, "no request succeeded", noReplies},
	{"protocol", analysis.Passed, "HTTP/1.1", unchanged},
	{"protocol", analysis.Passed, "TLS 1.3 with AES", shaking(result.Handshake{Version: "TLS 1.3", Cipher: "AES"})},
	{"protocol", analysis.Broken, "had TLS 1.2", shaking(result.Handshake{Version: "TLS 1.2"})},
	{"protocol", analysis.Broken, "resumed: true", shaking(result.Handshake{Version: "TLS 1.3", Resumed: true})},
	{"protocol", analysis.Broken, "5 replies", func(turn *store.Turn) { turn.Stages[0].Windows[9].HTTP10 = 5 }},
	{"protocol", analysis.Broken, "origins as HTTP/1.0", origin(func(o *store.OriginCounts) { o.HTTP10 = 5 })},
	{"protocol", analysis.NotChecked, "no reply", noReplies},
	{"socket", analysis.Passed, "only the started process", unchanged},
	{"socket", analysis.Broken, "other processes hold 1", func(turn *store.Turn) { turn.Evidence.Sockets[1].Foreign = 1 }},
	{"socket", analysis.Broken, "holds 0", func(turn *store.Turn) { turn.Evidence.Sockets[0].Own = 0 }},
	{"socket", analysis.NotChecked, "no process", func(turn *store.Turn) { turn.Kind, turn.Evidence.Sockets = spec.Direct, nil }},
	{"socket", analysis.NotChecked, "could not be read", func(turn *store.Turn) { turn.Evidence.Sockets = nil }},
	{"limits", analysis.Passed, "1,024 MiB", unchanged},
	{"limits", analysis.Broken, "cores [0 1]", afterLoad(func(c *store.Confinement) { c.CPUs = []int{0, 1} })},
	{"limits", analysis.Broken, "left the cgroup", afterLoad(func(c *store.Confinement) { c.Escaped = 1 })},
	{"limits", analysis.Broken, "CPU quota", afterLoad(func(c *store.Confinement) { c.Quota = 0 })},
	{"limits", analysis.Broken, "memory limit", afterLoad(func(c *store.Confinement) { c.Memory = 0 })},
	{"limits", analysis.NotChecked, "not root", noCgroup},
	{"errors", analysis.Passed, "below the knee failed", refusing(503, 0.005)},
	{"errors", analysis.Broken, "budget of 1%", refusing(503, 0.03)},
	{"errors", analysis.Broken, "budget of 0.01%", func(turn *store.Turn) { refusing(503, 0.005)(turn); turn.Profile.ErrorBudget = 0.0001 }},
	{"errors", analysis.Broken, "path is not served", refusing(404, 0.35)},
	{"errors", analysis.Broken, "size limit", refusing(413, 1)},
	{"errors", analysis.Broken, "rate limiter", refusing(429, 0.03)},
	{"errors", analysis.NotChecked, "overloaded from the first second", func(turn *store.Turn) {
		turn.Stages[0].Offered.From = 19000
		for i := range turn.Stages[0].Windows {
			w := &turn.Stages[0].Windows[i]
			w.Scheduled = 2000
			answer(w, 2000)
			refuse(w, 503, 1500)
		}
	}},
	{"access_log", analysis.Passed, "150,000 lines", logging(150000)},
	{"access_log", analysis.Broken, "15,000 lines", logging(15000)},
	{"access_log", analysis.NotChecked, "no access log", unchanged},
	{"reload", analysis.Passed, "generation 2", reloaded(2)},
	{"reload", analysis.Broken, "still came from generation 1", reloaded(1)},
	{"reload", analysis.Broken, "failed: no such file", func(turn *store.Turn) { reloaded(2)(turn); turn.Stages[0].Events[0].Failure = "no such file" }},
	{"reload", analysis.Broken, "before reload 1", func(turn *store.Turn) { reloaded(2)(turn); turn.Stages[0].Generations[1].First = 0 }},
	{"reload", analysis.NotChecked, "Bench-Generation", reloaded(0)},
}

func cell(r analysis.Result, check spec.Check) analysis.CheckResult {
	return r.Checks[slices.IndexFunc(r.Checks, func(c analysis.CheckResult) bool { return c.Check == check })]
}

func TestChecks(t *testing.T) {
	sides := map[spec.Check]map[analysis.Outcome]bool{}
	for _, declared := range check.All() {
		sides[spec.Check(declared.Name)] = map[analysis.Outcome]bool{}
	}
	for _, c := range checkCases {
		sides[c.check][c.want] = true
		t.Run(string(c.check)+"/"+c.evidence, func(t *testing.T) {
			turn := honestTurn("a", 10000)
			c.edit(&turn)
			r := resultOf(turn)
			got := cell(r, c.check)
			wantText(t, got.Evidence, c.evidence)
			if got.Outcome != c.want {
				t.Fatalf("got %+v, want %s", got, c.want)
			}
			if c.want != analysis.Broken {
				return
			}
			reason := analysis.Reason{Code: string(c.check), Message: got.Evidence}
			if r.Status != analysis.Invalid || r.SustainedRPS != nil || r.Rank != nil || !slices.Contains(r.Reasons, reason) {
				t.Errorf("the result is %s for %v, with rate %v", r.Status, r.Reasons, r.SustainedRPS)
			}
			turn.Profile.Relax = []spec.Check{c.check}
			if c.check == "proof" || c.check == "reload" {
				wantVerdict(t, resultOf(turn), analysis.Invalid, string(c.check))
			} else if r.Counts.OK == 0 {
				wantVerdict(t, resultOf(turn), analysis.Invalid, "errors")
			} else if relaxed := cell(resultOf(turn), c.check); relaxed.Outcome != analysis.Relaxed {
				t.Errorf("relaxed, it is %+v", relaxed)
			}
		})
	}
	for check, seen := range sides {
		if len(seen) != 3 {
			t.Errorf("%s is tested only as %v", check, seen)
		}
	}
}

func TestRelaxingCoversOnlyTheNamedRule(t *testing.T) {
	turn := honestTurn("a", 10000)
	turn.Profile.Relax, turn.Stages[0].Connected = []spec.Check{"keep_alive"}, 1
	wantVerdict(t, resultOf(turn), analysis.OK)
	turn.Evidence.Sockets[0].Foreign = 1
	wantVerdict(t, resultOf(turn), analysis.Invalid, "socket")
}

func TestHonestOverloadIsNoCheat(t *testing.T) {
	for _, class := range []result.Class{result.Status, result.Timeout, result.Reset} {
		turn := honestTurn("a", 10000)
		for i := 100; i < rampWindows; i++ {
			w := &turn.Stages[0].Windows[i]
			excess := w.Scheduled - w.OK
			w.Sent, w.Failed, w.Reconnects = w.Scheduled, map[result.Class]int64{class: excess}, excess
			turn.Evidence.Origins[i%4].Connections += excess
			if class == result.Status {
				w.Statuses[503], w.HTTP10 = excess, excess
			}
		}
		r := resultOf(turn)
		wantVerdict(t, r, analysis.OK)
		wantFigure(t, "with "+string(class)+" past the knee, sustained", r.SustainedRPS, 10000, 0.01)
	}
}

func TestStealDegradesAndDoesNotVoid(t *testing.T) {
	early := func(status int) edit {
		return func(turn *store.Turn) {
			for i := 20; i < 30; i++ {
				refuse(&turn.Stages[0].Windows[i], status, 200)
			}
		}
	}
	for name, c := range map[string]struct {
		edit     edit
		from, to int
		status   analysis.Status
		codes    []string
	}{
		"around the knee":       {unchanged, 8, 14, analysis.Degraded, []string{"steal"}},
		"at the reference rate": {unchanged, 4, 6, analysis.Degraded, []string{"steal"}},
		"long after the knee":   {unchanged, 17, 20, analysis.OK, nil},
		"with 503s":             {early(503), 1, 3, analysis.Degraded, []string{"steal"}},
		"long after the 503s":   {early(503), 8, 14, analysis.Invalid, []string{"errors"}},
		"with 404s":             {early(404), 1, 3, analysis.Invalid, []string{"errors"}},
		"with a wrong proof":    {breach(result.WrongProof), 0, 20, analysis.Invalid, []string{"proof"}},
	} {
		t.Run(name, func(t *testing.T) {
			turn := honestTurn("a", 10000)
			c.edit(&turn)
			steal(&turn, c.from, c.to)
			wantVerdict(t, resultOf(turn), c.status, c.codes...)
		})
	}
}

func TestVerdicts(t *testing.T) {
	ending := func(how store.Ending) edit { return func(turn *store.Turn) { turn.Ending = how } }
	for code, c := range map[string]struct {
		edit edit
		want analysis.Status
	}{
		"skipped":           {ending(store.Skipped), analysis.Skipped},
		"start_failed":      {ending(store.StartFailed), analysis.Failed},
		"crashed":           {ending(store.Crashed), analysis.Failed},
		"interrupted":       {ending(store.Interrupted), analysis.Failed},
		"rig_failed":        {ending(store.RigFailed), analysis.Failed},
		"cut_off":           {ending(""), analysis.Failed},
		"too_short":         {func(turn *store.Turn) { turn.Stages[0].Windows = []result.Window{{Partial: true}} }, analysis.Failed},
		"oom_kill":          {afterLoad(func(c *store.Confinement) { c.OOMKills = 1 }), analysis.Failed},
		"limits_unenforced": {noCgroup, analysis.Degraded},
		"cores_shared":      {func(turn *store.Turn) { turn.Rig.Shared, turn.Rig.Hosts[0].CPUs = true, []int{1} }, analysis.Degraded},
	} {
		turn := honestTurn("a", 10000)
		turn.Output = "last words"
		c.edit(&turn)
		r := resultOf(turn)
		wantVerdict(t, r, c.want, code)
		if (r.Output == "") != (c.want == analysis.Degraded) {
			t.Errorf("%s: the output is %q", code, r.Output)
		}
	}
}

func TestAServerThatBenchDidNotStartIsJudgedByItsErrorsAlone(t *testing.T) {
	turn := honestTurn("a", 10000)
	turn.Limits, turn.Evidence, turn.Stages[0].Connected = spec.Limits{}, store.Evidence{}, 1
	turn.External, turn.Profile.ErrorBudget = true, 0
	refusing(502, 0.005)(&turn)
	wantVerdict(t, resultOf(turn), analysis.OK)
	refusing(502, 0.12)(&turn)
	wantVerdict(t, resultOf(turn), analysis.Invalid, "errors")
}
