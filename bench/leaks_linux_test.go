package bench_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// storedText returns the text of all files in a folder.
func storedText(t *testing.T, dir string) string {
	t.Helper()
	var all strings.Builder
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		all.Write(text)
		return err
	}))
	return all.String()
}

const talkative = `
target "prints" {
  process {
    command = ["sh", "-c", "env; cat /proc/$PPID/environ; cat app.conf; exit 1"]
    env     = { API_KEY = "the-specs-sesame", PIN = "47", CACHE = workdir }
    file "app.conf" {
      content = "key the-specs-sesame, check ${profile.request.path}, root ${workdir}"
    }
  }
}
target "builds" {
  source {
    files = { "test.hcl" = "test.hcl" }
    build = ["sh", "-c", "echo cannot use $AWS_SECRET_ACCESS_KEY or $REGISTRY_TOKEN; env; exit 1"]
    env   = { REGISTRY_TOKEN = "the-builds-sesame" }
  }
  process {
    command = ["true"]
  }
}
`

func TestVariablesStayOutOfResults(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("AWS_SECRET_ACCESS_KEY", "the-controllers-sesame")
	t.Setenv("TF_VAR_password", "sesame")
	t.Setenv("GOGC", "1")
	o := trial{blocks: talkative, profile: "request {\n path = \"/1k?code=q7\"\n}"}.options(t, "prints", "builds")
	results := run(t, o)
	wantNoFigure(t, results["prints"], analysis.Failed, "exit status 1", "start_failed")
	for target, wants := range map[string][]string{
		"prints": {"API_KEY=(hidden)\n", "PIN=(hidden)\n", "TZ=UTC\n", "key (hidden), check /1k?code=(hidden), root /"},
		"builds": {"cannot use (hidden) or (hidden)\n", "TF_VAR_password=(hidden)\n"},
	} {
		for _, want := range wants {
			if !strings.Contains(results[target].Output, want) {
				t.Errorf("the output of %s lacks %q", target, want)
			}
		}
	}
	if output := results["prints"].Output; strings.Contains(output, "GOGC") || strings.Contains(output, "AWS_") {
		t.Error("the target has inherited variables")
	}
	if stored := storedText(t, o.Dir); strings.Contains(stored, "sesame") || strings.Contains(stored, "check /1k?code=q7") {
		t.Error("the results hold a secret")
	}
	if env := storedTurns(t, o.Dir)[0].Environment; len(env) != 8 || env["HOME"] != "<workdir>" || env["LANG"] != "C.UTF-8" || env["API_KEY"] != "(hidden)" {
		t.Errorf("the recorded environment is %v", env)
	}
}

func TestOriginsVariablesStayOutOfACause(t *testing.T) {
	const pool = `
origins "talkative" {
  count  = 1
  bodies = { "/1k" = "1KiB" }
  process {
    command = ["sh", "-c", "env; exit 1"]
    env     = { KEY = "the-origins-sesame" }
  }
}`
	t.Setenv("GOGC", "99")
	r := run(t, trial{blocks: pool, profile: `origins = "talkative"`}.options(t, "reference"))["reference"]
	wantNoFigure(t, r, analysis.Failed, "KEY=(hidden)", "rig_failed")
	if strings.Contains(r.Reasons[0].Message, "GOGC") {
		t.Error("the origin has inherited variables")
	}
}
