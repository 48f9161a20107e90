package bench_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

func TestWhoFilledTheDisk(t *testing.T) {
	need(t, "nginx")
	disk := testparts.Tmpfs(t, 20<<20)
	// The script fills a file once load has been measured.
	later := func(file string) string {
		return "(until [ -e ../now ]; do sleep 0.05; done; cat /dev/zero >>" + file + ") &"
	}
	for name, c := range map[string]struct{ script, profile, text, code string }{
		"the target, as it starts":           {"cat /dev/zero >cache", "", "it filled its disk as it started", "disk_filled"},
		"the target, under load":             {later("cache"), "", "it filled its disk during the ramp", "disk_filled"},
		"the target, beside origin programs": {later("cache"), `origins = "nginx"`, "it filled its disk during the ramp", "disk_filled"},
		"the access log":                     {later("bench-access.log"), "access_log = true", "the cause is unknown", "rig_failed"},
		"a file elsewhere":                   {later("../filler"), "", "the cause is unknown", "rig_failed"},
	} {
		t.Run(name, func(t *testing.T) {
			o := trial{ramp: endless, profile: c.profile, blocks: scripted("fills", c.script)}.options(t, "fills")
			t.Setenv("TMPDIR", disk)
			results := run(t, midRamp(o, func() { check(t, os.WriteFile(filepath.Join(disk, "now"), nil, 0o644)) }))
			wantNoFigure(t, results["fills"], analysis.Failed, c.text, c.code)
			if !storedTurns(t, o.Dir)[0].Evidence.WorkdirInMemory {
				t.Error("a tmpfs of the user's choice is not on record")
			}
			wantNoWorkdir(t)
			check(t, errors.Join(os.RemoveAll(filepath.Join(disk, "now")), os.RemoveAll(filepath.Join(disk, "filler"))))
		})
	}
}
