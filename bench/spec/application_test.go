package spec_test

import (
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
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
	target, scope := s.Targets["t"], programs.Scope{Listen: programs.Endpoint{Port: 1}, Mock: programs.Endpoint{Port: 2}}
	session := programs.Session{Captured: map[string]string{"id": "7"}, Cookies: map[string]string{"b": "${x}", "a": "1"}}

	application, err := programs.Program(target.Application).RenderApplication(scope)
	equal(t, err, nil)
	equal(t, application, programs.Application{
		Data: "files", Ready: programs.Request{Method: "GET", Path: "/up"}, ReadyTimeout: 2 * time.Minute,
		Versions: []programs.Step{{
			Name: "version", Request: programs.Request{Method: "GET", Path: "/"}, Timeout: 2 * time.Minute,
			Captures: []programs.Capture{{Name: "version", Header: "Server"}},
		}},
		Steps: []string{"log-in", "seed"},
		Mock: &programs.Mock{
			Headers: map[string]string{"Authorization": "k"}, Refusal: programs.MockReply{Status: 403}, Fallback: programs.MockReply{Status: 404},
			Routes: []programs.MockRoute{{Method: "GET", Path: "/2", MockReply: programs.MockReply{Status: 200}}},
		},
	})

	for _, want := range []programs.Step{
		{
			Name: "log-in", Request: programs.Request{Method: "POST", Path: "/", Body: []byte("port 1")}, Timeout: 2 * time.Minute,
			Captures: []programs.Capture{{Name: "id", JSON: "user.id"}},
		},
		{Name: "seed", Command: []string{"seed", "7"}, Service: "db", Timeout: 5 * time.Second, Tolerate: "exists"},
	} {
		step, err := programs.Program(target.Application).RenderStep(want.Name, scope, session)
		equal(t, err, nil)
		equal(t, step, want)
	}

	scenarios := s.Suites["s"].Scenarios
	for i, want := range []programs.Route{
		{
			Request: programs.Request{Method: "GET", Path: "/v1/7/a", Headers: map[string]string{"Cookie": "a=1; b=${x}", "accept": "text/plain"}},
			Reply:   programs.Reply{Contains: "x"},
		},
		{
			Request: programs.Request{Method: "POST", Path: "/own", Headers: map[string]string{"Accept": "*/*"}, Body: []byte("1")},
			Reply:   programs.Reply{Status: 201},
		},
		{Skip: "no zip"},
	} {
		route, err := programs.Program(target.Application).RenderRoute(scenarios[i].Name, programs.Request(scenarios[i].Request), programs.Reply(scenarios[i].Reply), scope, session)
		equal(t, err, nil)
		equal(t, route, want)
		equal(t, programs.Program(target.Application).Skips(scenarios[i].Name), want.Skip)
	}

	session.Cookies["a"] = "1\r\nInjected: header"
	_, err = programs.Program(target.Application).RenderRoute(scenarios[0].Name, programs.Request(scenarios[0].Request), programs.Reply(scenarios[0].Reply), scope, session)
	wantError(t, err, "line break")
}

func TestApplicationMistakes(t *testing.T) {
	step := func(settings string) string { return serviceWith("step \"s\" {\n" + settings + "\n}") }
	wantOneMessageEach(t, nil, []mistake{
		{text: "target \"t\" {\napplication {}\nprocess { command = [\"x\"] }\n}", line: "2", want: `Set kind = "service"`},
		{text: serviceWith(`data = "../x"`), line: "3", want: "inside workdir"},
		{text: serviceWith(`prefix = "/a?b"`), line: "3", want: "cannot contain a query"},
		{text: serviceWith(`headers = { A = captured.token }`), line: "3", want: `"token"`},
		{text: serviceWith(`headers = { A = mock.address }`), line: "3", want: `"mock"`},
		{text: serviceWith(`route "plian" {}`), line: "3", want: `Did you mean "plain"?`},
		{text: serviceWith(`route "zip" { skip = true }`), line: "3", want: "a reason for the report"},
		{text: serviceWith(`route "zip" { skip = limits.name }`), line: "3", want: "from vars alone"},
		{text: step(""), line: "3", want: "exactly one of command and request"},
		{text: step("service = \"db\"\nrequest {}"), line: "4", want: "a request always goes to the target"},
		{text: step("tolerate = \"(\"\nrequest {}"), line: "4", want: "regular expression"},
		{text: step("capture \"c\" {}\nrequest {}"), line: "4", want: "exactly one of cookie"},
		{text: step("capture \"c\" { cookie = \"a\" }\ncommand = [\"x\"]"), line: "4", want: "no cookies or headers"},
		{text: step("command = [captured.c]\ncapture \"c\" { json = \"a\" }"), line: "4", want: `"c"`},
		{text: serviceWith("mock {\nroute \"GET\" \"/a?b\" {}\n}"), line: "4", want: "whatever the query is"},
		{text: serviceWith("mock {\nfallback {\nbody = \"x\"\nstatus = 204\n}\n}"), line: "5", want: "cannot go with status 204"},
	})
}
