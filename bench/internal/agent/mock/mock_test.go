package mock

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
)

func serve(t *testing.T, m programs.Mock) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := Serve(listener, m)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func ask(h http.Handler, method, target, token string) string {
	request, reply := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
	request.Header.Set("Authorization", token)
	h.ServeHTTP(reply, request)
	return fmt.Sprintf("%d %s %s", reply.Code, reply.Header().Get("Content-Type"), reply.Body)
}

func TestAnswers(t *testing.T) {
	h := serve(t, programs.Mock{
		Headers:  map[string]string{"authorization": "key"},
		Fallback: programs.MockReply{Status: 410, Body: `"gone"`},
		Routes: []programs.MockRoute{
			{Method: "GET", Path: "/list", MockReply: programs.MockReply{Body: "[]"}},
			{Method: "POST", Path: "/list", MockReply: programs.MockReply{Status: 204}},
			{Method: "GET", Path: "/a {b}", MockReply: programs.MockReply{Body: "1", Headers: map[string]string{"content-type": "text/csv"}}},
		},
	})
	for _, c := range []struct{ method, target, token, want string }{
		{"GET", "/list?page=2", "key", "200 application/json []"},
		{"POST", "/list", "key", "204  "},
		{"GET", "/a%20%7Bb%7D", "key", "200 text/csv 1"},
		{"GET", "/list", "other", "403  "},
		{"GET", "/secret", "", "403  "},
		{"PUT", "/list", "key", `410 application/json "gone"`},
		{"PUT", "/list?again", "key", `410 application/json "gone"`},
		{"GET", "/list/%0A", "key", `410 application/json "gone"`},
	} {
		if got := ask(h, c.method, c.target, c.token); got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.method, c.target, got, c.want)
		}
	}
	if want := []string{"PUT /list", "GET /list/%0A"}; !slices.Equal(h.Unknown(), want) {
		t.Errorf("unknown routes %q, want %q", h.Unknown(), want)
	}
}

func TestUnknownRoutesAreBounded(t *testing.T) {
	h := serve(t, programs.Mock{})
	for i := range 2 * maxUnknown {
		if got := ask(h, "GET", fmt.Sprint("/", i), ""); got != "404  " {
			t.Fatalf("got %q", got)
		}
	}
	if told := len(h.Unknown()); told != maxUnknown {
		t.Errorf("told of %d", told)
	}
}
