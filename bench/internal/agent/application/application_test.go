package application

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/endpoint"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

var get = spec.Request{Method: http.MethodGet, Path: "/"}

func serve(t *testing.T, handler http.HandlerFunc) endpoint.Endpoint {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return endpoint.Endpoint{URL: server.URL}
}

func TestCaptures(t *testing.T) {
	to := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Key", "key")
		http.SetCookie(w, &http.Cookie{Name: "app_session", Value: "a%3D", Secure: true})
		fmt.Fprint(w, `{"items": [{"id": 12345678901234567890, "name": "caf\u00e9"}], "none": null}`)
	})
	for capture, want := range map[programs.Capture]string{
		{Header: "x-key"}:         "key",
		{Cookie: "*_session"}:     "a%3D",
		{JSON: "items.0.id"}:      "12345678901234567890",
		{JSON: "items.0.name"}:    "café",
		{Pattern: `"id": (\d\d)`}: "12",
		{Header: "X-Other"}:       `capture "": the reply has no header X-Other`,
		{Cookie: "token"}:         `capture "": no cookie is named "token"; the cookies so far are app_session`,
		{JSON: "items.1.id"}:      `capture "": it has no JSON field "items.1.id"`,
		{JSON: "none"}:            `capture "": its JSON field "none" is null`,
	} {
		v := NewStepRunner(to, nil)
		err := v.Run(t.Context(), programs.Step{Request: programs.Request(get), Timeout: time.Minute, Captures: []programs.Capture{capture}})
		got := v.Captured[""]
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%+v gives %q, want %q", capture, got, want)
		}
	}
}

func TestJarSendsReplacesAndExpiresCookies(t *testing.T) {
	v := NewStepRunner(serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Set-Cookie"] = map[string][]string{
			"":              {"a=1", "b=2", "c=3"},
			"a=1; b=2; c=3": {"a=4", "b=; Max-Age=0"},
		}[r.Header.Get("Cookie")]
	}), nil)
	step := programs.Step{Request: programs.Request(get), Timeout: time.Minute}
	if err := errors.Join(v.Run(t.Context(), step), v.Run(t.Context(), step)); err != nil || !maps.Equal(v.Cookies, map[string]string{"a": "4", "c": "3"}) {
		t.Errorf("the jar holds %v: %v", v.Cookies, err)
	}
}

func TestCommandSteps(t *testing.T) {
	exec := func(ctx context.Context, _ string, command []string) (string, error) {
		switch command[0] {
		case "hang":
			<-ctx.Done()
		case "fail":
			return "the name is\ntaken", errors.New("exit status 1")
		}
		return "secret", nil
	}
	for _, c := range []struct {
		command, tolerate, require, want string
	}{
		{"fail", "taken", "made", "<nil>"},
		{"fail", "exists", "", "exit status 1: the name is taken"},
		{"pass", "", "made", `its 6 bytes of output do not match "made"`},
		{"hang", "", "", "it took longer than 1ms"},
	} {
		step := programs.Step{Command: []string{c.command}, Tolerate: c.tolerate, Require: c.require, Timeout: time.Minute}
		if c.command == "hang" {
			step.Timeout = time.Millisecond
		}
		if got := fmt.Sprint(NewStepRunner(endpoint.Endpoint{}, exec).Run(t.Context(), step)); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}

func TestTimedRequestJudgesItsReply(t *testing.T) {
	fixtures := map[string]spec.Fixture{"three": {File: &spec.Content{Size: 3}}, "seven": {File: &spec.Content{Size: 7}}}
	to := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/cut" {
			w.Header().Set("Content-Length", "100")
		}
		_, _ = io.WriteString(w, "[1,2,3]") // the client judges what arrives
	})
	for _, c := range []struct {
		path           string
		reply          spec.Reply
		failure, unmet string
	}{
		{"/", spec.Reply{Status: 200, Contains: "2,3", JSONLength: new(3)}, "", ""},
		{"/", spec.Reply{Status: 204}, "status 200 OK", ""},
		{"/cut", spec.Reply{}, "no complete reply: unexpected EOF", ""},
		{"/", spec.Reply{Contains: "4"}, "", `the reply does not contain "4"`},
		{"/", spec.Reply{JSONLength: new(0)}, "", "the reply lists 3 items, not 0"},
		{"/", spec.Reply{JSONLength: new(0), JSONField: "0"}, "", "the reply has no JSON array to count"},
		{"/", spec.Reply{Fixture: "three"}, "", `the reply has 7 bytes, and fixture "three" 3`},
		{"/", spec.Reply{Fixture: "seven"}, "", `the reply differs from fixture "seven"`},
	} {
		wanted, err := Want(c.reply, fixtures)
		run := TimedRequest{To: to, Request: spec.Request{Method: http.MethodGet, Path: c.path}, Wanted: wanted, Timeout: time.Minute}.Time(t.Context())
		if err != nil || run.Failure != c.failure || run.Unmet != c.unmet || run.Reply != 7 {
			t.Errorf("%+v gives %q, %q and %v", c, run.Failure, run.Unmet, err)
		}
	}
	if _, err := Want(spec.Reply{Fixture: "absent"}, fixtures); err == nil || !strings.Contains(err.Error(), `"absent"`) {
		t.Errorf("an unknown fixture gives %v", err)
	}
}
