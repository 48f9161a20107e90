package history

import (
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func withEvidence(text string) Entry {
	e := night(0)
	e.Report.Results[1].Checks = []analysis.CheckResult{{Evidence: text}}
	return e
}

func TestWhatIsRefused(t *testing.T) {
	filler := strings.Repeat("a1B2", 10)
	for kind, texts := range map[string][]string{
		"an IP address": {
			"from 192.0.2.7.", "10.0.0.1", "dial 1.2.3.4:80", "http://1.2.3.4/", "root@1.2.3.4", "host=198.51.100.9", "net/10.1.2.0", "169.254.3.4",
			"[2001:db8::1]:443", "peer:2001:db8::1", "fe80::1%eth0", "fd00:1::2: refused", "::ffff:192.0.2.7", "ip-10-0-0-1.ec2.internal",
		},
		"a private key":        {"-----BEGIN OPENSSH PRIVATE KEY-----"},
		"a webhook URL":        {"https://hooks.slack.com/services/T0/B0/x", "https://discord.com/api/webhooks/1/x"},
		"credentials in a URL": {"https://me:hunter2@git.example/a.git", "mysql://:pw@db/", "https://" + filler + "@git.example"},
		"an AWS access key":    {"AKIA" + strings.Repeat("A", 16)},
		"a token":              {"ghp_" + filler, "Bearer " + filler, "eyJ" + filler + ".eyJ" + filler + ".x"},
		"a password or token":  {"DB_PASSWORD=hunter2222", `{"token": "` + filler + `"}`, "Authorization: Basic dXNlcjpwYXNz"},
		"an AWS credential":    {"it is " + testSecretKey},
	} {
		for _, text := range texts {
			err := screen(withEvidence(text), []string{testSecretKey})
			if err == nil || !strings.Contains(err.Error(), "results[1].checks[0].evidence holds "+kind) || strings.Contains(err.Error(), text) {
				t.Errorf("%q: got %v, want the place of %s, and not its text", text, err, kind)
			}
		}
	}
}

func TestWhatPasses(t *testing.T) {
	for _, text := range []string{
		"openresty/1.21.4.1", "v1.2.3.4", "[libz.so.1.2.3.4]", "version 1.2.3.4", "1.2.3.4-beta", "5.15.167.4-microsoft-standard-WSL2", "1.2.3.4.5", "Chrome/120.0.6099.109",
		"127.0.0.1:8080", "0.0.0.0:80", "[::1]:80", "[::]:80", "12:30:45", "2026-01-29T02:00:00Z", "std::vec::Vec", "dead::beef", "aa:bb:cc:dd:ee:ff",
		"sha256:" + strings.Repeat("0a", 32), "git@github.com:a/b.git", "ssh://git@git.example/a", "/a?token=" + scrub.Hidden,
		"the token: rejected", "a bearer authentication-scheme", "bench",
	} {
		if err := screen(withEvidence(text), []string{"", "bench"}); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestAVersionOfFourNumbersIsNoAddress(t *testing.T) {
	for _, version := range []string{"1.2.3.4", "10.0.1.2", "OpenResty 1.27.1.2 (stable)"} {
		e := night(0, "a", "resty 1.25.3.1", "resty@1.21.4.1")
		e.Report.Results[0].Version, e.Report.Results[0].Reasons = version, []analysis.Reason{{Message: "starting " + version}}
		e.Report.Results[1].Source.Ref, e.Report.Results[2].Version = "1.25.3.1", "1.21.4.1"
		s := open(t, t.TempDir())
		publish(t, s, e)
		if !strings.Contains(stored(t, s, "latest/report.json"), `"starting `+version+`"`) {
			t.Errorf("%s was hidden", version)
		}
	}
}

func TestARefusedRunWritesNothing(t *testing.T) {
	dir := t.TempDir()
	for place, spoil := range map[string]func(*Entry){
		"the link":                   func(e *Entry) { e.Link = "https://192.0.2.7/jobs/1" },
		"results[0].target":          func(e *Entry) { e.Report.Results[0].Target = "http://192.0.2.7/" },
		"results[0].version":         func(e *Entry) { e.Report.Results[0].Version = "listening on 10.0.0.1:80" },
		"a name in report.json's re": func(e *Entry) { e.Report.Results[0].Spread["192.0.2.7"] = analysis.Spread{} },
	} {
		e := night(0)
		spoil(&e)
		_, err := open(t, dir).Publish(t.Context(), e)
		wantError(t, err, place)
	}
	if written := contents(t, dir); len(written) > 0 {
		t.Errorf("%d files were written", len(written))
	}
}

func TestErrorsAreCleanedAndTheRunKept(t *testing.T) {
	e := night(0)
	const output = "resolving 192.0.2.7 and [2001:db8::1]:53"
	e.Report.Results[0].Output = "MIIkeybody\n-----END PRIVATE KEY-----"
	e.Report.Results[0].Checks = []analysis.CheckResult{{Evidence: "got API_KEY=hunter2222"}}
	failed := &e.Report.Results[1]
	failed.Status, failed.Output, failed.Reasons = analysis.Failed, output, []analysis.Reason{{Message: "no route to 192.0.2.7"}, {Message: output}}
	failed.Reasons = append(failed.Reasons, analysis.Reason{Message: "clone https://me:hunter2222@git.example/a: denied"})
	all := ""
	for name, text := range siteOf(t, e) {
		for _, secret := range []string{"192.0.2.7", "2001:db8", "hunter2222", "MIIkeybody"} {
			if strings.Contains(text, secret) {
				t.Errorf("%s holds %s", name, secret)
			}
		}
		all += text
	}
	if !strings.Contains(all, "resolving &lt;address&gt; and [&lt;address&gt;]:53") || !strings.Contains(all, "no route to") {
		t.Error("the rest of the text was lost")
	}
	if failed.Output != output || failed.Reasons[0].Message != "no route to 192.0.2.7" {
		t.Error("the caller's report was changed")
	}
}

func TestAReportOfAnEarlierReleaseLosesItsValues(t *testing.T) {
	e := night(0)
	request := spec.Request{Method: "GET", Path: "/1k?sig=sesame&sesame", Headers: map[string]string{"X-Mine": "sesame"}, Body: []byte("sesame")}
	first, second := &e.Report.Results[0], &e.Report.Results[1]
	first.Settings.Profile = spec.Profile{Request: request, Origins: spec.OriginPool{Process: spec.Program{Source: `env = { A = "sesame" }`}}}
	second.Settings.Scenario = &spec.Scenario{Request: request}
	second.Status, second.Output, second.Reasons = analysis.Failed, "A=sesame", []analysis.Reason{{Message: `Get "http://target/1k?sig=sesame": EOF`}}
	site := siteOf(t, e)
	for name, text := range site {
		if strings.Contains(text, "sesame") || strings.Contains(text, "c2VzYW1l") {
			t.Errorf("%s holds a value", name)
		}
	}
	if !strings.Contains(site[latestPage], "/1k?sig=(hidden)") || second.Settings.Scenario.Request.Path != request.Path {
		t.Error("the path was lost, or the caller's report was changed")
	}
}

func TestNoErrorQuotesCredentialsInALocation(t *testing.T) {
	for _, location := range []string{
		"s3://key:sesame@bucket/a", "s3://key:sesame/more@bucket", "s3://sesame@bucket", "s3://bucket/a?X-Amz-Signature=sesame", "https://me:sesame@localhost/sesame",
	} {
		if _, err := Open(t.Context(), location); err == nil || strings.Contains(err.Error(), "sesame") || !strings.Contains(err.Error(), "s3://BUCKET/PREFIX") {
			t.Errorf("%s: %v", location, err)
		}
	}
}
