package store

import (
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/stage"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestURLsLoseTheirCredentialsAndValues(t *testing.T) {
	for address, want := range map[string]string{
		"http://host:8080/a/@b":             "http://host:8080/a/@b",
		"localhost:8080":                    "localhost:8080",
		"/1k?sig=a&code=b=c&&flag&dG9rZQ==": "/1k?sig=*&code=*&&*&*",
		"http://host?mail=me@example.com#a": "http://host?mail=*#*",
		"https://token@host/":               "https://*@host/",
		"http://user:secret@host/100%":      "http://*@host/100%",
		"http://user:se/c ret@host/?a=b":    "http://*@host/?a=*",
		"http://user:/secret@host/":         "http://*@host/",
		"http://user:se?cret@host/":         "http://*",
		"user:secret@host/":                 "*@host/",
		"http:/user:secret@host":            "http:/*@host",
	} {
		want = strings.ReplaceAll(want, "*", scrub.Hidden)
		if got := scrub.URL(address); got != want || scrub.URL(got) != want {
			t.Errorf("%s gives %s and then %s, want %s", address, got, scrub.URL(got), want)
		}
	}
}

func TestTextLosesTheValuesThatItQuotes(t *testing.T) {
	for text, want := range map[string]string{
		`Get "http://me:pw@host/a?pin=1234": EOF`: `Get "http://*@host/a?pin=*": EOF`,
		`"GET /a?pin=1\"2&b HTTP/1.1" 500`:        `"GET /a?pin=*&* HTTP/1.1" 500`,
		"no reply to /a?pin=1234, nor to /b.":     "no reply to /a?pin=*, nor to /b.",
		"is it in /tmp? See https://host/docs.":   "is it in /tmp? See https://host/docs.",
	} {
		want = strings.ReplaceAll(want, "*", scrub.Hidden)
		if got := scrub.Text(text); got != want || scrub.Text(got) != want {
			t.Errorf("%s gives %s and then %s, want %s", text, got, scrub.Text(got), want)
		}
	}
}

func turnWith(change func(*spec.Request, *spec.Program), inSuite bool) Turn {
	turn := turnOf("a", 0)
	turn.Profile.Request = spec.Request{Path: "/p?page=sesame&token=sesame&sesame", Headers: map[string]string{"X-Mine": "sesame", "Cookie": "sesame"}, Body: []byte("sesame")}
	turn.Profile.Origins.Process = spec.Program{Source: "sesame", Templates: map[string]string{"a": "sesame"}}
	change(&turn.Profile.Request, &turn.Profile.Origins.Process)
	turn.Stages[0].Plan = stage.OfProfile(*turn.Profile)
	if inSuite {
		turn.Scenario = &Scenario{Definition: spec.Scenario{Request: turn.Profile.Request}}
		turn.Stages[0].Runs = []TaskRun{{Failure: "/p?page=sesame"}}
	}
	return turn
}

func unchanged(*spec.Request, *spec.Program) {}

func TestNoValueOfARequestIsStored(t *testing.T) {
	turn := turnWith(unchanged, true)
	turn.Cause, turn.Output, turn.Stages[0].Messages = "/p?page=sesame", "/p?sesame", map[string]string{"status": "/p?page=sesame"}
	turn.Stages = append(turn.Stages, turn.Stages[0])
	dir := write(t, t.TempDir(), turn)
	for name, text := range contents(t, dir) {
		if strings.Contains(text, "sesame") || strings.Contains(text, "c2VzYW1l") {
			t.Errorf("%s holds a value:\n%s", name, text)
		}
	}
	stored := open(t, dir)[0].Profile
	if stored.Request.BodySize != 6 || len(stored.Request.Headers) != 2 || PublishableProfile(*stored).Origins.Process.Source != stored.Origins.Process.Source {
		t.Errorf("stored %+v", stored)
	}
	if turn.Profile.Request.Headers["Cookie"] != "sesame" || turn.Stages[0].Runs[0].Failure != turn.Cause || turn.Stages[0].Messages["status"] != turn.Cause || turn.Stages[1].Messages["status"] != turn.Cause {
		t.Error("the caller's turn was changed")
	}
}

func TestAStoredFingerprintTellsAllButCredentialsApart(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*spec.Request, *spec.Program)
		// differs is for a profile, and for a scenario.
		differs [2]bool
	}{
		"a header":        {func(r *spec.Request, _ *spec.Program) { r.Headers["X-Mine"] = "x" }, [2]bool{true, true}},
		"a query":         {func(r *spec.Request, _ *spec.Program) { r.Path = "/p?page=x&token=sesame&sesame" }, [2]bool{true, true}},
		"a body":          {func(r *spec.Request, _ *spec.Program) { r.Body = []byte("barley") }, [2]bool{true, true}},
		"the origins":     {func(_ *spec.Request, p *spec.Program) { p.Templates["a"] = "x" }, [2]bool{true, false}},
		"a cookie":        {change: func(r *spec.Request, _ *spec.Program) { r.Headers["Cookie"] = "x" }},
		"a query's token": {change: func(r *spec.Request, _ *spec.Program) { r.Path = "/p?page=sesame&token=x&sesame" }},
	} {
		for i, inSuite := range []bool{false, true} {
			before, after := turnWith(unchanged, inSuite), turnWith(c.change, inSuite)
			stored := open(t, write(t, t.TempDir(), before, after))
			if differs := stored[0].Fingerprinted() != stored[1].Fingerprinted(); differs != c.differs[i] {
				t.Errorf("%s, in a suite %t: differs is %t", name, inSuite, differs)
			}
			if stored[1].Fingerprinted() != after.Fingerprinted() {
				t.Errorf("%s, in a suite %t: storing changed the fingerprint", name, inSuite)
			}
		}
	}
}
