package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

// manualBlock finds a block of code: the file to write it to, if there is one, its language and its text.
var manualBlock = regexp.MustCompile("(?s)(?:Write `([^`]+)`:\n\n)?```(\\w+)\n(.*?)```")

func checkoutFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(checkout, name))
	check(t, err)
	return string(text)
}

// wantKnownToTheNightly checks the variables, secrets and workflows that the job gave to gh.
func (j *job) wantKnownToTheNightly(count int) {
	j.Helper()
	named := regexp.MustCompile(`(?m)^(variable set|secret set|workflow run) (\S+)`).FindAllStringSubmatch(j.read("gh.log"), -1)
	if len(named) != count {
		j.Errorf("gh was given %q", named)
	}
	for _, found := range named {
		if context, isSetting := map[string]string{"variable set": "vars.", "secret set": "secrets."}[found[1]]; isSetting {
			says(j.T, checkoutFile(j.T, ".github/workflows/nightly.yml"), context+found[2]+" ")
		} else {
			says(j.T, checkoutFile(j.T, ".github/workflows/"+found[2]), "workflow_dispatch")
		}
	}
}

// The guide's commands run as they are written, but with less load, a webhook on loopback, and a script in place of gh.
func TestRunEveryNightGuide(t *testing.T) {
	path := "PATH=" + filepath.Dir(testparts.Program(t, "haproxy")) + ":" + filepath.Dir(testparts.Program(t, "nginx")) + ":/usr/bin:/bin"
	messages := make(chan string, 10)
	slack := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a cut message fails below
		messages <- string(body)
	}))
	defer slack.Close()
	j := newJob(t)
	j.fake("gh", "")
	top := filepath.Join(t.TempDir(), "checkout")
	bin, err := filepath.Abs(filepath.Join(checkout, "bin"))
	check(t, err)
	check(t, os.MkdirAll(filepath.Join(top, "nightly"), 0o755))
	check(t, os.Symlink(bin, filepath.Join(top, "bin")))
	guide := strings.NewReplacer(
		`profile = "quick"`, `profile = "short"`, "rounds  = 3", "no_pairs = true",
		// So short a load says nothing steady about latency or CPU.
		"  gate {", "  gate {\n"+`metrics = ["sustained_rps"]`,
		`benchmark "nightly" {`, checkoutFile(t, "bench/internal/dev/flows/testdata/short.hcl")+`benchmark "nightly" {`,
		"https://hooks.slack.com", slack.URL, "/path/to/checkout", top,
	).Replace(checkoutFile(t, "docs/guides/run-every-night.md"))

	var cron func() error
	for _, block := range manualBlock.FindAllStringSubmatch(guide, -1) {
		switch file, language, text := block[1], block[2], block[3]; {
		case file != "":
			check(t, os.WriteFile(filepath.Join(top, file), []byte(text), 0o644))
		case language == "cron":
			setting, entry, _ := strings.Cut(text, "\n")
			cron = func() error {
				cmd := exec.CommandContext(t.Context(), "sh", "-c", strings.SplitN(entry, " ", 6)[5])
				cmd.Dir, cmd.Env = "/", []string{path, "HOME=" + j.dir, setting}
				return cmd.Run()
			}
		case strings.HasPrefix(text, "make "):
			j.run(true, nil, "sh", "-ec", text)
		case strings.Contains(text, "gh "):
			j.run(true, []string{"GH_REPO=a/b"}, "sh", "-ec", text)
		default:
			says(t, j.run(true, []string{path}, "sh", "-ec", `cd "$0"; `+text, top), "Published", "oo little evidence")
		}
	}
	j.wantKnownToTheNightly(3)

	read := func(name string) string { return j.run(true, nil, "cat", filepath.Join(top, name)) }
	if err := cron(); err != nil || len(messages) != 1 {
		t.Fatalf("the second night sent %d messages and ended with %v:\n%s", len(messages), err, read("results/nightly.log"))
	}
	says(t, <-messages, "assed", "haproxy", "nginx")
	says(t, read("results/site/index.html"), "2 runs")

	check(t, os.WriteFile(filepath.Join(top, "nightly/bench.hcl"), []byte("a mistake"), 0o644))
	if err := cron(); err == nil || len(messages) != 1 {
		t.Fatalf("a broken night sent %d messages and ended with %v", len(messages), err)
	}
	says(t, <-messages, "The run failed. The run was not published.")
}

func TestTheRoleTrustsOneRepositoryByTheNameThatGitHubSends(t *testing.T) {
	_, section, _ := strings.Cut(checkoutFile(t, "docs/aws.md"), "## One-time set-up for CI")
	section, _, _ = strings.Cut(section, "\n## ")
	var script strings.Builder
	for _, block := range manualBlock.FindAllStringSubmatch(section, -1) {
		script.WriteString(block[3])
	}
	for _, prefix := range []string{"repo:OWNER/NAME", "repo:OWNER@123/NAME@456", ""} {
		j := newJob(t, "PREFIX="+prefix)
		j.fake("gh", `case $4 in .sub_claim_prefix) echo "$PREFIX";; .default_branch) echo trunk;; esac`)
		j.fake("aws", `for last; do :; done; echo "$last" >"$(dirname "$0")/../$2-$(echo "$6" | grep -x '[a-z]*').json"`)
		j.run(prefix != "", nil, "sh", "-ec", script.String())
		if prefix == "" {
			continue // GitHub gave no answer, and the commands have stopped
		}
		var trust struct {
			Statement []struct{ Condition map[string]map[string]string }
		}
		check(t, json.Unmarshal([]byte(j.read("create-role-.json")), &trust))
		if got := trust.Statement[0].Condition["StringEquals"]["token.actions.githubusercontent.com:sub"]; len(trust.Statement) != 1 || got != prefix+":ref:refs/heads/trunk" {
			t.Errorf("for %s the role trusts %+v", prefix, trust)
		}
		for _, name := range []string{"fleet", "history"} {
			if policy := j.read("put-role-policy-" + name + ".json"); !json.Valid([]byte(policy)) {
				t.Errorf("this is no JSON: %s", policy)
			}
		}
		j.wantKnownToTheNightly(4)
	}
}
