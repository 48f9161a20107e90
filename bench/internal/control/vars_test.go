package control

import (
	"encoding/base64"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestResultsRecordEveryVarAndNoSecret(t *testing.T) {
	got := recordedVars(spec.Target{
		Name: "mine-fast", Source: spec.Source{Env: map[string]string{"A": "for the build"}},
		Process: spec.Program{
			Source: `process {
			  command = ["x"]
			  env     = { N = vars.workers, MODE = vars.mode, X = "${vars.odd}" }
			}`,
			Vars: `{"workers": 2, "size": "16k", "on": true, "unset": null, "balance": "leastconn", "lines": ["gzip on;"], "none": [], "mode": "fast",
			  "odd": "hunter two", "build": "for the build", "db": {"user": "bench", "password": 123456}, "pw": "short", "dbpass": "short", "max_tokens": 5, "api_token": "Bearer opensesame",
			  "peer": "postgres://u:p@h/db", "id": "f3a9c27be81d4c05", "extra": "proxy_set_header Authorization x;",
			  "each": {"key": "fast", "value": "opensesame"}}`,
		},
	})
	want := map[string]string{
		"workers": "2", "size": "16k", "on": "true", "balance": "leastconn", "lines": `["gzip on;"]`, "mode": "fast", "db.user": "bench",
		"db.password": scrub.Hidden, "pw": scrub.Hidden, "dbpass": scrub.Hidden, "max_tokens": "5", "api_token": scrub.Hidden, "each.value": scrub.Hidden,
		"odd": scrub.Digest("hunter two"), "build": scrub.Digest("for the build"), "peer": scrub.Digest("postgres://u:p@h/db"),
		"id": scrub.Digest("f3a9c27be81d4c05"), "extra": scrub.Digest("proxy_set_header Authorization x;"),
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAStoredConfigLacksAVarThatIsNamedLikeACredential(t *testing.T) {
	var s secrets
	s.addVars(spec.Target{Process: spec.Program{Source: `process { command = ["x"] }`, Vars: `{"token": "opensesame", "balance": "leastconn"}`}})
	if got := s.Hide("opensesame leastconn"); got != scrub.Hidden+" leastconn" {
		t.Errorf("got %q", got)
	}
}

func TestAStoredConfigLacksAnEncodedCredential(t *testing.T) {
	const password = `Sw0rd&fi"sh99`
	var s secrets
	s.addVars(spec.Target{Process: spec.Program{Source: `process { command = ["x"] }`, Vars: `{"db_password": "Sw0rd&fi\"sh99", "tokens": ["opensesame"]}`}})
	for _, form := range []string{`Sw0rd\u0026fi\"sh99`, `Sw0rd&fi\"sh99`, url.QueryEscape(password), base64.StdEncoding.EncodeToString([]byte(password)), "opensesame"} {
		if got := s.Hide(form); got != scrub.Hidden {
			t.Errorf("%s became %s", form, got)
		}
	}
	for _, user := range []string{"a", "ab", "abc"} {
		login := base64.StdEncoding.EncodeToString([]byte(user + ":" + password + "\n"))
		before, after, found := strings.Cut(s.Hide(login), scrub.Hidden)
		if !found || len(before) > 6 || len(after) > 5 {
			t.Errorf("%s became %s", login, s.Hide(login))
		}
	}
}
