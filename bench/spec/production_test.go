package spec_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestMistakesInMixesEventsAndURLs(t *testing.T) {
	mix := func(settings string) string { return profileWith("mix \"a\" {\n" + settings + "\n}") }
	event := func(action, settings string) string {
		return profileWith(fmt.Sprintf("event \"e\" {\n%s\naction = %q\nat = \"1s\"\n}", settings, action))
	}
	url := func(address string) string { return fmt.Sprintf("target \"t\" {\nurl = %q\n}", address) }
	pool := func(delay string) string {
		return "\norigins \"o\" {\ncount = 1\nbodies = { \"/1k\" = 1 }\n" + delay + "\n}"
	}
	wantOneMessageEach(t, files{"empty": "# none\n\n", "urls": "/1k\nhttp://shop.test/a\n", "many": strings.Repeat("/a\n", 100_001)}, []mistake{
		{text: mix("weight = 0"), line: "3", want: "from 0.001"},
		{text: mix(`paths_file = "empty"`), line: "3", want: "contains no path"},
		{text: mix(`paths_file = "urls"`), line: "3", want: "whose line 2"},
		{text: mix(`paths_file = "absent"`), line: "3", want: "cannot be read"},
		{text: mix(`paths_file = "many"`), line: "2", want: "limit of 100000 paths"},
		{text: mix("path = \"/1k\"\npaths = [\"/1k\"]"), line: "3", want: "together with a list of paths"},
		{text: profileWith("request {}\nmix \"a\" {}"), line: "2", want: "cannot also have its own request block"},
		{text: profileWith("protocol = \"websocket\"\nmix \"a\" {}"), line: "2", want: "cannot have a mix"},
		{text: event("relaod", ""), line: "4", want: `Did you mean "reload"?`},
		{text: event("reload", `duration = "1s"`), line: "3", want: "takes as long as the target needs"},
		{text: event("reload", "times = 2"), line: "3", want: `also needs "every"`},
		{text: event("reload", "times = 5\nevery = \"10s\""), line: "3", want: "only 3 firings fit"},
		{text: event("stop_origin", `duration = "30s"`), line: "3", want: "the ramp ends after 30s"},
		{text: event("stop_origin", "origin = 5\nduration = \"1s\""), line: "3", want: "to 4, the number of origins"},
		{text: profileWith(`relax = ["reload"]`), line: "2", want: "never reloaded"},
		{text: profileWith(`origins = "o"`) + pool(`delay = "500ms"`), line: "3", want: "10 connections can carry at most 20 req/s"},
		{text: "origins \"o\" {\ncount = 1\nbodies = { \"/a\" = 1 }\nprocess {\ncommand = [\"a\"]\nopen_files = 9\n}\n}", line: "4", want: "cannot set open_files"},
		{text: profileWith(`origins = "o"`) + pool(`delay = "1s"`), line: "4", want: "shorten their delay"},
		{text: url("staging.test"), line: "2", want: "must begin with http://"},
		{text: url("http://staging.test:99999"), line: "2", want: "from 1 to 65535"},
	})
}

func TestARefusalHoldsNoPassword(t *testing.T) {
	_, err := spec.LoadQuickly(writeFiles(t, t.TempDir(), files{"a.hcl": "target \"t\" {\nurl = \"http://me:open/sesame@staging.test\"\n}"}))
	wantError(t, err, "percent-encode")
	if strings.Contains(err.Error(), "sesame") {
		t.Error(err)
	}
}

func TestAPathsFileIsReadAsItWasSaved(t *testing.T) {
	for _, text := range []string{"/1k\n/10k?a=b", "\ufeff/1k\r\n\r\n# more\r\n  /10k?a=b \r\n"} {
		s := load(t, writeFiles(t, t.TempDir(), files{"a.hcl": profileWith("mix \"a\" {\npaths_file = \"paths\"\n}"), "paths": text}))
		equal(t, s.Profiles["p"].Mix[0].Paths, []string{"/1k", "/10k?a=b"})
	}
}

func TestARampPastWhatItsConnectionsCarryIsWarnedOf(t *testing.T) {
	p := loadText(t, profileWith(`origins = "embedded-20ms"`)).Profiles["p"]
	wantError(t, fmt.Errorf("%v", p.Warnings()), "at most 500 req/s", "at least 25 connections")
	p.Connections = 25
	equal(t, p.Warnings(), nil)
}

func TestASlowOriginThatTakesEveryConnectionIsWarnedOf(t *testing.T) {
	p := loadText(t, profileWith("event \"slow\" {\naction = \"slow_origin\"\nat = \"1s\"\nduration = \"3s\"\ndelay = \"400ms\"\n}")).Profiles["p"]
	wantError(t, fmt.Errorf("%v", p.Warnings()), `during the event "slow"`, "at most 100 req/s", "at least 125 connections")
	p.Connections = 125
	equal(t, p.Warnings(), nil)
}

func TestAMistakeInAURLDoesNotQuoteIt(t *testing.T) {
	for _, address := range []string{"ftp://me:secret@shop.test/secret?token=secret", "shop.test/secret", "https://shop.test/secret path"} {
		_, err := spec.Load(writeFiles(t, t.TempDir(), files{"a.hcl": fmt.Sprintf("target \"t\" {\nurl = %q\n}", address)}))
		if err == nil || strings.Contains(err.Error(), "secret") || strings.Contains(err.Error(), "shop.test") {
			t.Errorf("%s gives %v", address, err)
		}
	}
}

func TestAConfigForAnInstalledProgramIsWarnedOf(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), files{
		"a.hcl":                            "target \"t\" {\nprocess {\ncommand = [\"x\"]\nfolder \".\" {\ncopy = \"etc\"\n}\n}\n}",
		filepath.Join("etc", "proxy.conf"): "pid /run/proxy.pid;\n# include /etc/old;\nlisten [::]:80 default;\nlisten web1\nkey /etc/ssl/private/a.key;\nlocation /api/var/x {}",
	})
	s := load(t, dir)
	warnings := s.Targets["t"].Warnings()
	if len(warnings) != 2 || !strings.Contains(warnings[0], `: "listen [::]:80" in proxy.conf. `) || !strings.Contains(warnings[1], `: "/run/proxy.pid" in proxy.conf. `) {
		t.Errorf("got %q", warnings)
	}
	delete(s.Targets, "t")
	for _, target := range s.Targets {
		equal(t, target.Warnings(), nil)
	}
	for _, profile := range s.Profiles {
		equal(t, profile.Warnings(), nil)
	}
}
