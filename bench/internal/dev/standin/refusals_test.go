package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestWrongCommandsAreRefused(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv("STANDIN_USER_OPTIONS", "admin")
	t.Setenv("STANDIN_LOGIN", "key")
	const makeUser = "artisan p:user:make --no-interaction --email e --username u --password p"
	for command, want := range map[string]string{
		makeUser:                             "--admin is missing",
		makeUser + " --admin 1":              `the arguments are ["1"]`,
		makeUser + " --admin --name-first f": "not defined",
		"artisan p:info":                     "not defined",
		"artisan tinker --execute 1;":        "makes no key",
	} {
		if err := runArtisan(strings.Fields(command)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", command, err, want)
		}
	}
}

func TestWrongLoginsAreRefused(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv("STANDIN_NAME", "panel")
	if err := (user{Username: "u", Password: "p"}).save(); err != nil {
		t.Fatal(err)
	}
	panel := &laravelPanel{xsrf: "x=", guest: "g=", member: "m="}
	for _, c := range []struct {
		cookie, xsrf, body string
		want               int
	}{
		{"panel_session=g%3D", "x=", `{"user":"u","password":"p"}`, http.StatusOK},
		{"panel_session=g%3D", "x%3D", `{"user":"u","password":"p"}`, 419},
		{"", "x=", `{"user":"u","password":"p"}`, 419},
		{"panel_session=g%3D", "x=", `{"user":"u","password":"other"}`, http.StatusBadRequest},
		{"panel_session=g%3D", "x=", `{"username":"u","password":"p"}`, http.StatusBadRequest},
	} {
		request, got := httptest.NewRequest(http.MethodPost, "/auth/login", strings.NewReader(c.body)), httptest.NewRecorder()
		request.Header = http.Header{
			"Cookie": {c.cookie}, "X-Xsrf-Token": {c.xsrf}, "X-Requested-With": {"XMLHttpRequest"},
			"Accept": {"application/json"}, "Content-Type": {"application/json"},
		}
		panel.logIn(got, request)
		if got.Code != c.want {
			t.Errorf("%+v: got %d", c, got.Code)
		}
	}
}
