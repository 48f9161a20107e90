package scrub

import "testing"

func TestHide(t *testing.T) {
	var s Secrets
	s.AddPair("code", "42")
	s.AddPair("q", "a%20b")
	s.AddEnv("TOKEN=0123456789abcdef", "WORKERS=1000", "PASS=hunter2", "DEBUG=true", "EMPTY=", `QUOTED=say "open sesame"`,
		"DATABASE=postgres://me:s3cr3t@db/shop", "KEY=first line of a key\nsecond line of a key")
	for text, want := range map[string]string{
		"GET /?code=42&q=a%20b, or q=a b":     "GET /?code=(hidden)&q=(hidden), or q=(hidden)",
		"42 barcode=42 code=421":              "42 barcode=42 code=421",
		"TOKEN=0123456789abcdef":              "TOKEN=(hidden)",
		"x0123456789abcdefx":                  "x(hidden)x",
		"6789abcdef is where the tail begins": "(hidden) is where the tail begins",
		"WORKERS=1000 DEBUG=true EMPTY=":      "WORKERS=(hidden) DEBUG=(hidden) EMPTY=",
		"maxconn 1000, reuse true":            "maxconn 1000, reuse true",
		`password "hunter2", hunter23`:        `password "(hidden)", hunter23`,
		`{"QUOTED":"say \"open sesame\""}`:    `{"QUOTED":"(hidden)"}`,
		"no login with s3cr3t":                "no login with (hidden)",
		"| second line of a key |":            "| (hidden) |",
		"":                                    "",
	} {
		if got := s.Hide(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
