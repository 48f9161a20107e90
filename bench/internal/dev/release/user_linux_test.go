//go:build dist

package release

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A user works in an empty folder outside the checkout.
type user struct {
	*testing.T
	dir string
	env []string
}

func newUser(t *testing.T) user {
	return user{t, t.TempDir(), append(os.Environ(), "CHECKPOINT_DISABLE=1")}
}

func (u user) check(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u user) path(names ...string) string { return filepath.Join(u.dir, filepath.Join(names...)) }

func (u user) checkout(names ...string) string {
	path, err := filepath.Abs(filepath.Join("../../../..", filepath.Join(names...)))
	u.check(err)
	return path
}

func (u user) read(path string) []byte {
	u.Helper()
	data, err := os.ReadFile(path)
	u.check(err)
	return data
}

func (u user) write(path string, data []byte) {
	u.Helper()
	u.check(os.MkdirAll(filepath.Dir(path), 0o755))
	u.check(os.WriteFile(path, data, 0o644))
}

func (u user) run(program string, args ...string) string {
	u.Helper()
	cmd := exec.CommandContext(u.Context(), program, args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = u.dir, u.env, &stderr
	out, err := cmd.Output()
	if err != nil {
		u.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

// start writes the starter files, with a ramp that is over in two seconds.
func (u user) start(cli string) {
	u.Helper()
	u.run(cli, "init")
	path := u.path("specs/starter.hcl")
	u.write(path, []byte(strings.NewReplacer("40000", "400", `"20s"`, `"2s"`).Replace(string(u.read(path)))))
}

// measure follows the first advice that bench init gives.
func (u user) measure(cli string) {
	u.Helper()
	u.start(cli)
	u.run(cli, "run", "specs", "--benchmark", "starter", "--out", "results/first")
	u.hasMeasured("results/first", "my-proxy")
}

func (u user) hasMeasured(dir, target string) {
	u.Helper()
	type result struct {
		Target    string  `json:"target"`
		Sustained float64 `json:"sustained_rps"`
	}
	var report struct {
		Results []result `json:"results"`
	}
	u.check(json.Unmarshal(u.read(u.path(dir, "report.json")), &report))
	if !slices.ContainsFunc(report.Results, func(r result) bool { return r.Target == target && r.Sustained > 0 }) {
		u.Errorf("%s has no rate in %+v", target, report.Results)
	}
	if !strings.Contains(string(u.read(u.path(dir, "report.html"))), target) {
		u.Errorf("the page does not name %s", target)
	}
}
