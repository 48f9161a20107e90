package cli

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testgit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

// enterHistory returns the start of a command for a new repository with two commits.
func enterHistory(t *testing.T) []string {
	command := enterRepository(t)
	testgit.Repository{TB: t, Dir: "."}.Git("commit", "--allow-empty", "-m", "second")
	return append([]string{"bisect"}, command[1:]...)
}

func TestBisectRefusesBeforeAnythingStarts(t *testing.T) {
	bisect := enterHistory(t)
	for line, want := range map[string]string{
		"mine --good main~1":                           `"bad" not set`,
		"mine --good main --bad main~1":                "swap them",
		"mine --good main --bad HEAD":                  "are both commit",
		"mine --good mian --bad main":                  `target "mine" at ref "mian": the repository has no such branch`,
		"mine --good main --bad .":                     "searches commits",
		"mine --good=--all --bad main":                 "source.ref must be a branch",
		"mine --good= --bad main":                      "needs a good and a bad ref",
		"mine --good main~1 --bad main --min-effect 0": "--min-effect must be more than 0",
		"mine --good main~1 --bad main --out folder":   "bench did not make it",
		"nginx --good main~1 --bad main":               `source { git = "." }`,
		"fixed --good main~1 --bad main":               "the same program at every ref",
		"gone --good v1 --bad v2":                      "cannot be read from this machine",
	} {
		_, stderr := exits(t, exitUsage, append(bisect, strings.Fields("--target "+line)...)...)
		says(t, stderr, want)
	}
	if _, err := os.Stat("out"); err == nil {
		t.Error("there is a results folder")
	}
}

func TestBisectNamesNoCommitIfAnEndCannotRun(t *testing.T) {
	testparts.Slow(t, "it takes the machine")
	stdout, _ := exits(t, exitFailed, append(enterHistory(t), "--target", "toolless", "--good", "main~1", "--bad", "main", "--json")...)
	var printed map[string]json.RawMessage
	if err := json.Unmarshal([]byte(stdout), &printed); err != nil || string(printed["first_bad"]) != "null" || string(printed["outcome"]) != `"unmeasurable"` {
		t.Fatalf("%v in %s", err, stdout)
	}
	says(t, string(printed["reasons"]), "no-such-compiler")

	stdout, _ = exits(t, exitFailed, "report", "out")
	says(t, stdout, "no-such-compiler")
	exits(t, exitFailed, "gate", "out")
	_, stderr := exits(t, exitUsage, "compare", "out", "out")
	says(t, stderr, "only a bisection")
}
