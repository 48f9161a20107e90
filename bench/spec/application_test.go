package spec_test

import (
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// serviceWith is a service "t" whose application block has these settings from line 3 on, and a suite for its routes.
func serviceWith(settings string) string {
	return "target \"t\" {\napplication {\n" + settings + `
}
kind = "service"
vars = { lacks = "no zip" }
process { command = ["x"] }
}
suite "s" {
  scenario "plain" {
    request {
      path    = "/a"
      headers = { accept = "text/plain" }
    }
    expect { contains = "x" }
    task {}
  }
  scenario "routed" {
    expect { contains = "x" }
    task {}
  }
  scenario "zip" {
    task {}
  }
}`
}

func TestApplicationThroughATurn(t *testing.T) {
	s := loadText(t, serviceWith(`
data    = "./files"
prefix  = "/v1/${captured.id}/"
headers = { Cookie = cookie_header, Accept = "*/*" }
ready { path = "/up" }
version {
  request {}
  header = "Server"
}
step "log-in" {
  request { body = "port ${listen.port}" }
  capture "id" { json = "user.id" }
}
step "seed" {
  command  = ["seed", captured.id]
  service  = "db"
  timeout  = "5s"
  tolerate = "exists"
}
route "routed" {
  path    = "/own"
  body    = cookies.a
  headers = { cookie = null }
  expect {
    status   = 201
    contains = null
  }
}
route "zip" { skip = vars.lacks }
mock {
  headers = { Authorization = "k" }
  route "GET" "port" { path = "/${mock.port}" }
}`))
	target, scope := s.Targets["t"], spec.Scope{Listen: spec.Endpoint{Port: 1}, Mock: spec.Endpoint{Port: 2}}
	session := spec.Session{Captured: map[string]string{"id": "7"}, Cookies: map[string]string{"b": "${x}", "a": "1"}}

	application, err := target.RenderApplication(scope)
	equal(t, err, nil)
	equal(t, application, spec.Application{
		Data: "files", Ready: spec.Request{Method: "GET", Path: "/up"}, ReadyTimeout: 2 * time.Minute,
		Versions: []spec.Step{{
			Name: "version", Request: spec.Request{Method: "GET", Path: "/"}, Timeout: 2 * time.Minute,
			Captures: []spec.Capture{{Name: "version", Header: "Server"}},
		}},
		Steps: []string{"log-in", "seed"},
		Mock: &spec.Mock{
			Headers: map[string]string{"Authorization": "k"}, Refusal: spec.MockReply{Status: 403}, Fallback: spec.MockReply{Status: 404},
			Routes: []spec.MockRoute{{Method: "GET", Path: "/2", MockReply: spec.MockReply{Status: 200}}},
		},
	})

	for _, want := range []spec.Step{
		{
			Name: "log-in", Request: spec.Request{Method: "POST", Path: "/", Body: []byte("port 1")}, Timeout: 2 * time.Minute,
			Captures: []spec.Capture{{Name: "id", JSON: "user.id"}},
		},
		{Name: "seed", Command: []string{"seed", "7"}, Service: "db", Timeout: 5 * time.Second, Tolerate: "exists"},
	} {
		step, err := target.RenderStep(want.Name, scope, session)
		equal(t, err, nil)
		equal(t, step, want)
	}

	scenarios := s.Suites["s"].Scenarios
	for i, want := range []spec.Route{
		{
			Request: spec.Request{Method: "GET", Path: "/v1/7/a", Headers: map[string]string{"Cookie": "a=1; b=${x}", "accept": "text/plain"}},
			Reply:   spec.Reply{Contains: "x"},
		},
		{
			Request: spec.Request{Method: "POST", Path: "/own", Headers: map[string]string{"Accept": "*/*"}, Body: []byte("1")},
			Reply:   spec.Reply{Status: 201},
		},
		{Skip: "no zip"},
	} {
		route, err := target.RenderRoute(scenarios[i].Name, scenarios[i].Request, scenarios[i].Reply, scope, session)
		equal(t, err, nil)
		equal(t, route, want)
		equal(t, target.Skips(scenarios[i].Name), want.Skip)
	}

	session.Cookies["a"] = "1\r\nInjected: header"
	_, err = target.RenderRoute(scenarios[0].Name, scenarios[0].Request, scenarios[0].Reply, scope, session)
	wantError(t, err, "line break")
}

func TestApplicationMistakes(t *testing.T) {
	step := func(settings string) string { return serviceWith("step \"s\" {\n" + settings + "\n}") }
	wantOneMessageEach(t, nil, []mistake{
		{"target \"t\" {\napplication {}\nprocess { command = [\"x\"] }\n}", "2", `Set kind = "service"`},
		{serviceWith(`data = "../x"`), "3", "inside workdir"},
		{serviceWith(`prefix = "/a?b"`), "3", "cannot hold a query"},
		{serviceWith(`headers = { A = captured.token }`), "3", `"token"`},
		{serviceWith(`headers = { A = mock.address }`), "3", `"mock"`},
		{serviceWith(`route "plian" {}`), "3", `Did you mean "plain"?`},
		{serviceWith(`route "zip" { skip = true }`), "3", "a reason for the report"},
		{serviceWith(`route "zip" { skip = limits.name }`), "3", "from vars alone"},
		{step(""), "3", "exactly one of command and request"},
		{step("service = \"db\"\nrequest {}"), "4", "a request goes to the target"},
		{step("tolerate = \"(\"\nrequest {}"), "4", "regular expression"},
		{step("capture \"c\" {}\nrequest {}"), "4", "exactly one of cookie"},
		{step("capture \"c\" { cookie = \"a\" }\ncommand = [\"x\"]"), "4", "no cookies or headers"},
		{step("command = [captured.c]\ncapture \"c\" { json = \"a\" }"), "4", `"c"`},
		{serviceWith("mock {\nroute \"GET\" \"/a?b\" {}\n}"), "4", "whatever the query is"},
		{serviceWith("mock {\nfallback {\nbody = \"x\"\nstatus = 204\n}\n}"), "5", "cannot go with status 204"},
	})
}
