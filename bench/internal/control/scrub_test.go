package control

import (
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestOutputLosesTheRequestsValues(t *testing.T) {
	request := spec.Request{Path: "/1k?page=1&key=open%20sesame", Headers: map[string]string{"Authorization": "Bearer 0123456789"}}
	s := secrets{}
	s.addRequest(request)
	got := s.Hide(`1 error in "GET /1k?page=1&key=open%20sesame": bad key open sesame, bad token 0123456789`)
	if want := `1 error in "GET /1k?page=(hidden)&key=(hidden)": bad key (hidden), bad token (hidden)`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestOutputLosesWhatWasCapturedInAnyEncoding(t *testing.T) {
	s := secrets{}
	s.addCaptured([]string{"1", "pin7", "pin7-and-more", "a%2Bb%3D", "x y/z"})
	got := s.Hide("1 pin7 pin7-and-more a%2Bb%3D a+b= x+y%2Fz x%20y%2Fz")
	if want := "1" + strings.Repeat(" (hidden)", 6); got != want {
		t.Errorf("got %s", got)
	}
}

func TestBodiesAndCookiesAreHiddenInParts(t *testing.T) {
	var s secrets
	s.addRequest(spec.Request{Headers: map[string]string{"cookie": "theme=dark; sid=sesame-one"}, Body: []byte(`{"password": "sesame-two", "list": ["sesame-three"]}`)})
	s.addRequest(spec.Request{Body: []byte("user=me&pin=1234")})
	const want = "no session (hidden); wrong password (hidden) or (hidden); pin=(hidden)"
	if got := s.Hide("no session sesame-one; wrong password sesame-two or sesame-three; pin=1234"); got != want {
		t.Errorf("got %q", got)
	}
}
