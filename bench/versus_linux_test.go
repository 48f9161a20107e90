package bench_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/cli"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testfleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testgit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

const versusAction = ".github/actions/versus"

func textOf(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func storedPair(t *testing.T, path string) analysis.Pair {
	t.Helper()
	var report analysis.Report
	check(t, json.Unmarshal([]byte(textOf(t, path)), &report))
	return report.Pairs[0]
}

// runAction does what GitHub does with the action's one step, and returns its exit status, outputs, summary and log.
func runAction(t *testing.T, checkout, workspace, event string, inputs map[string]string) (status int, outputs map[string]string, summary, log string) {
	t.Helper()
	var action struct {
		Inputs  map[string]struct{ Default string }
		Outputs map[string]struct{ Value string }
		Runs    struct {
			Steps []struct {
				ID, Run string
				Env     map[string]string
			}
		}
	}
	check(t, yaml.Unmarshal([]byte(textOf(t, filepath.Join(checkout, versusAction, "action.yml"))), &action))
	step, temp := action.Runs.Steps[0], testgit.Repository{TB: t, Dir: t.TempDir()}
	temp.Write(map[string]string{"event": event, "output": "", "summary": ""})
	cmd := exec.Command("bash", "-e", "-c", step.Run)
	cmd.Dir, cmd.Env = workspace, append(os.Environ(), "GITHUB_ACTION_PATH="+filepath.Join(checkout, versusAction), "RUNNER_TEMP="+temp.Dir,
		"GITHUB_EVENT_PATH="+temp.Dir+"/event", "GITHUB_OUTPUT="+temp.Dir+"/output", "GITHUB_STEP_SUMMARY="+temp.Dir+"/summary")
	for variable, expression := range step.Env {
		name := strings.TrimSuffix(strings.TrimPrefix(expression, "${{ inputs."), " }}")
		value, given := inputs[name]
		if !given {
			value = action.Inputs[name].Default
		}
		cmd.Env = append(cmd.Env, variable+"="+value)
	}
	printed, _ := cmd.CombinedOutput() // the status tells
	outputs = map[string]string{}
	for line := range strings.Lines(textOf(t, temp.Dir+"/output")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		if action.Outputs[name].Value == fmt.Sprintf("${{ steps.%s.outputs.%s }}", step.ID, name) {
			outputs[name] = value
		}
	}
	return cmd.ProcessState.ExitCode(), outputs, textOf(t, temp.Dir+"/summary"), string(printed)
}

// enterEmptyFolder returns it as a repository to be, and the checkout's path.
func enterEmptyFolder(t *testing.T) (r testgit.Repository, checkout string) {
	t.Helper()
	testparts.Slow(t, realTurns)
	need(t, "git", "go")
	checkout, err := filepath.Abs("..")
	check(t, err)
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	check(t, err)
	t.Setenv("GOCACHE", strings.TrimSpace(string(goCache)))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	r = testgit.Repository{TB: t, Dir: t.TempDir()}
	t.Chdir(r.Dir)
	return r, checkout
}

// follow writes the files of a guide and runs its commands. It returns the exit statuses of bench, and all that was printed.
func follow(t *testing.T, r testgit.Repository, guide string) (statuses, printed string) {
	t.Helper()
	var out strings.Builder
	for _, block := range regexp.MustCompile("(?s)(?:[Ww]rite `([^`]+)`:\n\n```\\w+|```sh)\n(.*?)```").FindAllStringSubmatch(guide, -1) {
		if name := block[1]; name != "" {
			r.Write(map[string]string{name: block[2]})
		} else if args, isBench := strings.CutPrefix(block[2], "bench "); isBench {
			statuses += strconv.Itoa(cli.Main(t.Context(), strings.Fields(args), io.MultiWriter(&out, t.Output()), t.Output()))
		} else {
			cmd := exec.Command("sh", "-ec", "git() { command git -c user.name=a -c user.email=a@example.com \"$@\"; }\n"+block[2])
			cmd.Stdout, cmd.Stderr = &out, &out
			if err := cmd.Run(); err != nil {
				t.Fatalf("%s: %v\n%s", block[2], err, &out)
			}
		}
	}
	return statuses, out.String()
}

func TestPullRequestGuide(t *testing.T) {
	need(t, "jq", "actionlint")
	r, checkout := enterEmptyFolder(t)
	statuses, _ := follow(t, r, textOf(t, checkout+"/docs/guides/check-a-pull-request.md"))
	base := r.Git("rev-parse", "main")
	pair := storedPair(t, store.JSONPath("results"))
	if statuses != "1" || pair.Finding != analysis.Regressed || pair.Base != "mine@main" || pair.Target != "mine [working tree]" ||
		pair.BaseSide.Source != (result.Source{URL: r.Dir, Ref: "main", Commit: base}) || pair.TargetSide.Source != (result.Source{URL: r.Dir, Ref: ".", Commit: base, Dirty: true}) {
		t.Fatalf("it exited with %s and found %+v", statuses, pair)
	}

	t.Run("the workflow fits the action", func(t *testing.T) {
		const workflow = ".github/workflows/versus.yml"
		check(t, os.CopyFS(versusAction, os.DirFS(filepath.Join(checkout, versusAction))))
		r.Write(map[string]string{workflow: regexp.MustCompile(`\S+/versus@main`).ReplaceAllString(textOf(t, workflow), "./"+versusAction)})
		if out, err := exec.Command(testparts.Program(t, "actionlint"), workflow).CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
	})

	// As on GitHub, the workspace has only the merge commit, and the event's base is older than that commit's.
	r.Git("commit", "--allow-empty", "-m", "later")
	later := r.Git("rev-parse", "main")
	r.Git("checkout", "-b", "topic", base)
	r.Git("add", "password.go")
	r.Git("commit", "-m", "slower")
	r.Git("checkout", "--detach", "main")
	r.Git("merge", "--no-edit", "topic")
	workspace := t.TempDir()
	r.Git("clone", "--depth=1", "file://"+r.Dir, workspace)
	event := fmt.Sprintf(`{"pull_request": {"base": {"sha": %q}, "head": {"sha": %q}}}`, base, r.Git("rev-parse", "topic"))
	inputs := map[string]string{"spec": "bench.hcl\n", "target": "mine", "profile": "small", "out": "a b; $(touch injected)", "sudo": "false"}

	t.Run("the action fails a slower pull request", func(t *testing.T) {
		status, outputs, summary, log := runAction(t, checkout, workspace, event, inputs)
		change, _ := strconv.ParseFloat(outputs["change"], 64)
		if status != 1 || len(outputs) != 8 || outputs["finding"] != "regressed" || change >= 0 || outputs["dir"] != filepath.Join(workspace, inputs["out"]) {
			t.Fatalf("it exited with %d and gave %q\n%s", status, outputs, log)
		}
		pair := storedPair(t, outputs["json"])
		if pair.BaseSide.Source.Commit != later || pair.TargetSide.Source.Commit != r.Git("rev-parse", "HEAD") || summary == "" || summary != textOf(t, outputs["markdown"]) {
			t.Errorf("it compared %+v with %+v, and the summary is %q", pair.TargetSide.Source, pair.BaseSide.Source, summary)
		}
	})

	t.Run("the action passes on no earlier report", func(t *testing.T) {
		for old, want := range map[string]string{"": "Set the input old", "mian": "no such branch"} {
			inputs["old"] = old
			status, outputs, summary, log := runAction(t, checkout, workspace, fmt.Sprintf(`{"before": "%040d"}`, 0), inputs)
			if status != 2 || len(outputs) > 0 || summary != "" || !strings.Contains(log, want) {
				t.Errorf("with old = %q it exited with %d and gave %q and %q\n%s", old, status, outputs, summary, log)
			}
		}
	})
}

func TestRefsOnAHostThatCannotSeeTheRepository(t *testing.T) {
	f, r := testfleet.Start(t), testgit.New(t)
	first := r.Commit(map[string]string{"proxy": string(launcher("one"))})
	second := r.Commit(map[string]string{"proxy": string(launcher("two"))})
	r.Write(map[string]string{"proxy": string(launcher("three"))})
	if _, err := f.Exec(testfleet.Target, "test", "!", "-e", r.Dir); err != nil {
		t.Fatalf("the host sees the repository: %v", err)
	}
	o := on(f, trial{blocks: sourced("t", "", fmt.Sprintf("git = %q", r.Dir))}.options(t, "t"), threeHosts...)
	report, err := bench.Versus(t.Context(), bench.VersusOptions{Targets: o.Targets, Refs: []string{"HEAD^", "."}, Profile: o.Profile, Fleet: o.Fleet, MaxTime: 1, Dir: o.Dir})
	check(t, err)
	old, edited := report.Pairs[0].BaseSide, report.Pairs[0].TargetSide
	if old.Version != "one" || old.Source.Commit != first || edited.Version != "three" || edited.Source.Commit != second || !edited.Source.Dirty {
		t.Errorf("it ran %+v and %+v", old, edited)
	}
	if !endedByTheClock(t, o.Dir) {
		t.Error("the time ran out, and no turn says so")
	}
}
