package main

import (
	"encoding/json"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testengine"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// inherited is all that a job keeps of the test's environment, so that no real cloud, history or webhook gets in.
// Under sudo, git trusts the user's checkout only while SUDO_UID names its owner.
var inherited = regexp.MustCompile(`^(PATH|HOME|TMPDIR|SUDO_UID|GO\w*|CGO_\w+|XDG_\w+|DOCKER_\w+|SSL_\w+)=`)

// A job runs make targets in the checkout, as a workflow's steps do.
type job struct {
	*testing.T
	dir string
	env []string
}

func newJob(t *testing.T, env ...string) *job {
	testparts.Program(t, "make")
	j := &job{T: t, dir: filepath.Join(t.TempDir(), "a job")}
	specs, err := filepath.Abs("testdata/short.hcl")
	check(t, err)
	check(t, os.MkdirAll(j.path("bin"), 0o755))
	j.env = slices.Concat(slices.DeleteFunc(os.Environ(), func(setting string) bool { return !inherited.MatchString(setting) }), []string{
		"PATH=" + j.path("bin") + ":" + os.Getenv("PATH"), "RUN_ID=7-1", "SPECS=" + specs, "DRY_RUN=1",
		"WORK=" + j.path("work"), "RESULTS=" + j.path("results"), "REMOTE=" + j.path("remote"), "GITHUB_STEP_SUMMARY=" + j.path("summary"),
	}, env)
	j.fake("aws", "exit 1")
	j.fake("curl", "echo 192.0.2.7")
	return j
}

func (j *job) path(name string) string { return filepath.Join(j.dir, name) }

func (j *job) has(name string) bool {
	_, err := os.Stat(j.path(name))
	return err == nil
}

func (j *job) read(name string) string {
	j.Helper()
	data, err := os.ReadFile(j.path(name))
	check(j.T, err)
	return string(data)
}

// fake puts a script on PATH that notes its arguments in NAME.log.
func (j *job) fake(name, script string) {
	check(j.T, os.WriteFile(j.path("bin/"+name), []byte("#!/bin/sh\necho \"$*\" >>'"+j.path(name)+".log'\n"+script+"\n"), 0o755))
}

func (j *job) run(succeeds bool, env []string, command ...string) string {
	j.Helper()
	cmd := exec.CommandContext(j.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Env = checkout, slices.Concat(j.env, env)
	out, err := cmd.CombinedOutput()
	if (err == nil) != succeeds {
		j.Fatalf("%s with %q ended with %v:\n%s", command, env, err, out)
	}
	return string(out)
}

func (j *job) make(target string, env ...string) string {
	j.Helper()
	return j.run(true, env, "make", target)
}

func (j *job) makeFails(target string, env ...string) string {
	j.Helper()
	return j.run(false, env, "make", target)
}

func (j *job) remote(args ...string) string {
	j.Helper()
	return j.run(true, nil, append([]string{"git", "--git-dir", j.path("remote")}, args...)...)
}

// states lists Terraform's states and their backups.
func (j *job) states() (found []string) {
	check(j.T, fs.WalkDir(os.DirFS(j.dir), ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.Contains(path, "tfstate") {
			found = append(found, path)
		}
		return err
	}))
	return found
}

func TestNightAndWeekOnTheRunner(t *testing.T) {
	testparts.Program(t, "terraform")
	testparts.Program(t, "nginx")
	j := newJob(t, "TARGETS=reference,direct", "PROFILE=short", "ROUNDS=1", "LINK=https://example.com/runs/7")
	says(t, j.make("nightly-apply"), `"run_id" = "7-1"`)
	says(t, j.makeFails("nightly-apply"), "is not destroyed yet")

	says(t, j.makeFails("publish"), "does not appear to be a git repository")
	j.remote("init", "--bare")
	j.make("publish")
	j.make("publish")
	j.make("gate")
	says(t, j.makeFails("gate", "TARGETS=reference,absent"), "absent")

	says(t, j.make("nightly-destroy"), "Destroy complete")
	if left := j.states(); len(left) > 0 {
		t.Errorf("destroy left %v", left)
	}
	says(t, j.make("nightly-destroy"), "nothing to destroy")
	says(t, j.make("notify", "OUTCOMES=sweep=skipped apply=success destroy=failure"), "Discord", "Slack")
	says(t, j.read("summary"), "The destroy step failed.", "reference", "same machine", "https://example.com/runs/7")

	// Another writer's commit arrives between the fetch and the first push.
	week := []string{"RUN_ID=8-1", "RESULTS=" + j.path("week"), "SUITE=short", "TARGETS=", "LIMITS=half_cpu"}
	j.make("weekly", week...)
	hook := "#!/bin/sh\nrm \"$0\"; unset GIT_QUARANTINE_PATH GIT_OBJECT_DIRECTORY\n" +
		"git update-ref refs/heads/results $(git -c user.name=a -c user.email=a@example.com commit-tree -p results -m Other 'results^{tree}')\n"
	check(t, os.WriteFile(j.path("remote/hooks/pre-receive"), []byte(hook), 0o755))
	j.make("publish", week...)
	j.make("gate", week...)
	// A fresh runner has the history at hand before it measures.
	j.make("history", "WORK="+j.path("fresh"))
	says(t, j.read("fresh/history/index.html"), "2 runs")
	if log := j.remote("log", "--format=%s", "results"); log != "Add run 8-1\nOther\nAdd run 7-1\n" {
		t.Errorf("the branch has:\n%s", log)
	}
	if files := j.remote("ls-tree", "-r", "--name-only", "results"); strings.Count(files, "records/") != 2 || !strings.Contains(files, "index.html") {
		t.Errorf("the branch holds:\n%s", files)
	}
}

// Terraform is a script here. `make check-aws` applies the example under a mock provider.
func TestNightInTheCloudThatFails(t *testing.T) {
	const history = `/a "b" ${c} %{d} \e`
	j := newJob(t, "CLOUD=aws", "AWS_REGION=eu-west-1", "MINUTES=100", "MAX_REGRESSION=3.5%", "CONTROLS=haproxy", "HISTORY="+history, "GITHUB_REPOSITORY=a/b")
	own := j.path(`a "b".hcl`)
	check(t, os.WriteFile(own, nil, 0o644))
	j.env = append(j.env, "TERRAFORM="+j.path("bin/terraform"), "SPECS="+own)
	j.fake("terraform", `cd "${1#-chdir=}"; case $2 in apply) echo {} | tee terraform.tfstate >terraform.tfstate.backup; exit 1;; destroy) exit "$STATUS";; esac`)
	says(t, j.makeFails("nightly-apply"), "takes 24 turns", "interrupted after 100 minutes")

	var variables map[string]json.RawMessage
	check(t, json.Unmarshal([]byte(j.read("work/runs/7-1/night.auto.tfvars.json")), &variables))
	for name := range variables {
		says(t, j.read("work/runs/7-1/variables.tf"), `variable "`+name+`"`)
	}
	for name, want := range map[string]string{
		"run_id": `"7-1-3421370812"`, "benchmark": `"this-run"`, "region": `"eu-west-1"`, "runner_cidr": `"192.0.2.7/32"`, "ttl_minutes": "130", "specs": `["specs", ` + strconv.Quote(own) + "]",
	} {
		if got := string(variables[name]); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	s, err := spec.Load(j.path("work/runs/7-1/specs"))
	check(t, err)
	want := s.Benchmarks["nightly-aws"]
	want.Name, want.History, want.MinEffect = "this-run", history, 0.035
	want.Gate.History, want.Gate.MaxRegression, want.Gate.Controls = history, 0.035, []string{"haproxy"}
	if diff := cmp.Diff(want, s.Benchmarks["this-run"]); diff != "" || len(want.Targets) != 8 {
		t.Errorf("tonight's benchmark (-want +got):\n%s", diff)
	}

	says(t, j.makeFails("publish"), "left no report")
	j.make("notify", "OUTCOMES=apply=cancelled")
	says(t, j.read("summary"), "The apply step was cancelled.", "Run 7-1 left no report.")
	says(t, j.makeFails("nightly-destroy", "STATUS=1"), "could not be terminated by their tag", "try again")
	if states := j.states(); len(states) != 2 || !strings.HasPrefix(states[0], "work/") {
		t.Errorf("after a failed destroy, the states are %v", states)
	}
	j.fake("aws", "echo i-1")
	j.make("nightly-destroy", "STATUS=0")
	says(t, j.read("aws.log"), "Name=tag:bench:run,Values="+strings.Trim(string(variables["run_id"]), `"`)+" ", "terminate-instances --instance-ids i-1\n")
	says(t, j.read("terraform.log"), "-refresh=true", "state rm bench_fleet.this", "-refresh=false")
	if left := j.states(); len(left) > 0 {
		t.Errorf("destroy left %v", left)
	}
}

func TestAHistoryThatCannotBeOpenedIsRefusedBeforeAnyMachineIsMade(t *testing.T) {
	bucket := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>", http.StatusForbidden)
	}))
	defer bucket.Close()
	j := newJob(t, "CLOUD=aws", "AWS_REGION=eu-west-1", "HISTORY=s3://results/nightly", "AWS_ENDPOINT_URL="+bucket.URL, "AWS_ACCESS_KEY_ID=a", "AWS_SECRET_ACCESS_KEY=b")
	j.fake("terraform", "")
	says(t, j.makeFails("nightly-apply", "TERRAFORM="+j.path("bin/terraform")), "s3://results/nightly", "Access Denied")
	if j.has("terraform.log") {
		t.Errorf("Terraform ran: %s", j.read("terraform.log"))
	}
}

func TestNoStepTakesAnotherRunsReport(t *testing.T) {
	j := newJob(t, "CLOUD=aws", "AWS_REGION=eu-west-1", "TARGETS=haproxy")
	stored, err := filepath.Abs(filepath.Join(checkout, "bench/testdata/format1"))
	check(t, err)
	j.env = append(j.env, "TERRAFORM="+j.path("bin/terraform"), "HISTORY="+j.path("site"), "STORED="+stored)
	j.fake("terraform", `if [ "$2" = apply ]; then cp -R "$STORED" "$RESULTS/latest" && touch "$RESULTS/latest/report.json"; fi`)
	j.make("nightly-apply")
	says(t, j.make("publish"), "Not published")
	says(t, j.makeFails("gate", "RUN_ID=8-1"), "left no report")

	// The same run is tried again, and measures nothing.
	j.fake("terraform", `[ "$2" != apply ]`)
	j.makeFails("nightly-apply")
	says(t, j.makeFails("publish"), "left no report")
	says(t, j.makeFails("gate"), "left no report")
	j.make("notify")
	says(t, j.read("summary"), "Run 7-1 left no report.")
}

func TestDispatchInputsStayText(t *testing.T) {
	j := newJob(t)
	for _, setting := range []string{`TARGETS=a", "b`, "TARGETS=$(shell echo nginx)", "ROUNDS=0", "RUN_ID=../x", "RUN_ID=", "CLOUD=other", "MAX_REGRESSION=5", `PROFILE=a"`, `BENCHMARK=a"`, `CONTROLS=a"`} {
		name, value, _ := strings.Cut(setting, "=")
		says(t, j.makeFails("nightly-destroy", setting), name+" must be", `not "`+value+`"`)
	}
}

func TestMakeSweep(t *testing.T) {
	j := newJob(t)
	j.fake("aws", `echo '{"Tags": [{"ResourceId": "vpc-1", "ResourceType": "vpc", "Value": "2020-01-01T00:00:00Z"}]}'`)
	says(t, j.make("sweep"), "Removed 1 expired resource.")
	says(t, j.read("aws.log"), "ec2 describe-tags --filters Name=key,Values=bench:expires --output json\nec2 delete-vpc --vpc-id vpc-1 --output json\n")
	j.fake("aws", "echo ExpiredToken >&2; exit 254")
	says(t, j.makeFails("sweep"), "ExpiredToken")
}

func TestMakeReview(t *testing.T) {
	testparts.Program(t, "terraform")
	j := newJob(t)
	says(t, j.makeFails("review"), "BASE must be")
	check(t, os.Mkdir(j.path("base"), 0o755))
	j.run(true, nil, "cp", "-R", "--parents", "examples/review/main.tf", "GNUmakefile", "go.mod", "go.sum", ".ci", "bench", "provider", "specs", "proxies", "backend", j.path("base"))
	for name, change := range map[string][2]string{
		"base/specs/upload.hcl":               {"connections    = 8", "connections = 5"},
		"base/.ci/benchmarks.hcl":             {`profile = "c1k"`, `profile = "c100"`},
		"base/proxies/nginx/nginx.conf.tftpl": {"daemon off;", "daemon on;"},
	} {
		check(t, os.WriteFile(j.path(name), []byte(strings.Replace(j.read(name), change[0], change[1], 1)), 0o644))
	}
	check(t, os.Remove(j.path("base/specs/quick.hcl")))

	j.make("review", "BASE="+j.path("base"))
	says(t, strings.Join(strings.Fields(j.read("summary")), " "),
		"trends of: profile upload: profile.connections (5, then 8) benchmark nightly: It ends the trends of haproxy, nginx, traefik, caddy and direct under c100 (one_cpu)",
		"may move: target nginx ## Benchmarks nightly takes 15 turns, about 78 min", `"c100" -> "c1k"`,
		"~ connections = 5 -> 8", "- daemon on; + daemon off;", `profile["quick"] will be created`, "5 to add, 0 to change, 4 to destroy")
}

func TestWeeklyTakesItsJobsFromTheSpec(t *testing.T) {
	var names []string
	check(t, json.Unmarshal([]byte(newJob(t).make("weekly-benchmarks")), &names))
	if want := []string{"weekly-daemons", "weekly-panels"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
}

func TestSmokeCoversEveryContainer(t *testing.T) {
	var subjects []subject
	check(t, json.Unmarshal([]byte(newJob(t).make("smoke-subjects")), &subjects))
	for name, target := range builtin(t).Targets {
		at := slices.IndexFunc(subjects, func(s subject) bool { return s.Target == name })
		if (at >= 0) != (target.Container.Source != "") || at >= 0 && (subjects[at].Suite == "") != (target.Kind == spec.Proxy) {
			t.Errorf("%s, a %s, is at %d of %v", name, target.Kind, at, subjects)
		}
	}
}

func TestMakeSmoke(t *testing.T) {
	testengine.Run(t, func(t *testing.T) {
		testengine.Import(t, testengine.Image{Reference: "haproxy:lts", Programs: []string{"haproxy"}})
		j := newJob(t)
		j.make("smoke", "TARGET=haproxy")
		for _, form := range []string{"plain", "tls"} {
			says(t, j.read("results/haproxy/"+form+"/report.json"), "haproxy:lts")
		}
		j.make("smoke", "TARGET=plain", "SUITE=short")
		says(t, j.read("results/plain/short/report.json"), `"get"`)
		says(t, j.makeFails("smoke", "TARGET=absent"), "no-such-program")
	})
}
