package cli

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// withNginx returns the agents' temporary folder, which nginx's workers can enter.
func withNginx(t *testing.T) string {
	t.Helper()
	t.Setenv("PATH", filepath.Dir(testparts.Program(t, "nginx"))+string(os.PathListSeparator)+os.Getenv("PATH"))
	temp := t.TempDir()
	if err := errors.Join(os.Chmod(temp, 0o755), os.Chmod(filepath.Dir(temp), 0o755)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", temp)
	return temp
}

func namesIn(dir string) string {
	paths, _ := filepath.Glob(filepath.Join(dir, "*")) // a temporary folder's name is no pattern
	return strings.ReplaceAll(strings.Join(paths, " "), dir+"/", "")
}

func TestRunFiltersAndOverridesASuite(t *testing.T) {
	out := t.TempDir()
	absent := fileWith(t, "absent.hcl", "target \"absent\" {\nkind = \"service\"\nrequires = [\"no-such-program\"]\nprocess {\ncommand = [\"true\"]\n}\n}")
	temp := withNginx(t)
	table, progress := exits(t, exitFine, "run", serviceSpecs, absent, "--suite", "webdav", "--target", "nginx-dav,absent", "--limits", "half_cpu",
		"--scenario", "download-*,write", "--skip", "upload-*,delete-*", "--task-runs", "1", "--duration", "300ms", "--connections", "3", "--prune", "--out", out)
	says(t, table, "download-4k", "3 connections", "no-such-program")
	says(t, progress, "nginx-dav  download-64m  task")
	var report analysis.Report
	if err := json.Unmarshal([]byte(contentOf(t, store.TargetPath(out, "nginx-dav"))), &report); err != nil {
		t.Fatal(err)
	}
	if r := report.Results; len(r) != 2 || r[0].Settings.Scenario.Load.Ramp.Duration.Milliseconds() != 300 || r[1].Task == nil || len(r[1].Task.RunsMillis) != 1 {
		t.Errorf("got %+v", r)
	}
	if left := namesIn(temp); left != "" {
		t.Errorf("files are left: %s", left)
	}
}

func TestUpSetsUpAnApplicationAndDestroyFreesItsFixtures(t *testing.T) {
	temp := withNginx(t)
	c, interrupt, exited := bringUp(t, serviceSpecs, "--target", "nginx-dav", "--suite", "webdav", "--scenario", "download-4k", "--limits", "half_cpu")
	printed := regexp.MustCompile(`Data: +(\S+)\n\n--- scenario download-4k\nHeader: +Authorization: (.+)\nURL: +(\S+)`).FindStringSubmatch(c.stdout.String())
	if printed == nil || namesIn(printed[1]) != "small.bin" {
		t.Fatalf("it printed:\n%s", &c.stdout)
	}
	request, _ := http.NewRequest(http.MethodGet, printed[3], nil) // a wrong URL fails below
	request.Header.Set("Authorization", printed[2])
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	if response.StatusCode != http.StatusOK || response.ContentLength != 4096 {
		t.Errorf("got %s with %d bytes", response.Status, response.ContentLength)
	}
	interrupt()
	if <-exited != exitFine || !regexp.MustCompile(`^bench-fixtures-\d+$`).MatchString(namesIn(temp)) {
		t.Fatalf("it left %q, and said %s", namesIn(temp), &c.stderr)
	}

	// What a killed agent leaves is a folder whose owner's lock is free.
	for _, name := range []string{"bench-work-1/.bench-owner", "bench-work-1/server.log", "bench-work-mine/notes"} {
		path := filepath.Join(temp, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(temp, "no-engine"))
	// Destroy leaves a machine alone while another run has it.
	for try := 0; namesIn(temp) != "bench-work-mine"; try++ {
		exits(t, exitFine, "destroy")
		if try == 120 {
			t.Fatalf("destroy left %q", namesIn(temp))
		}
	}
}

func TestDestroyWarnsOfAHostThatIsGone(t *testing.T) {
	t.Setenv("SSH_AUTH_SOCK", "")
	gone := httptest.NewServer(http.NotFoundHandler()) // it speaks no SSH
	defer gone.Close()
	host := func(role string) string {
		return "host \"" + role + "\" {\nrole = \"" + role + "\"\naddress = \"" + gone.Listener.Addr().String() + "\"\nprivate_key_file = \"absent\"\n}\n"
	}
	path := fileWith(t, "fleet.hcl", "fleet \"gone\" {\nboot_timeout = \"1s\"\n"+host("target")+host("generator")+"}")
	_, stderr := exits(t, exitFine, "destroy", path, "--fleet", "gone")
	says(t, stderr, `Warning: host "target" was not cleared`, `Warning: host "generator" was not cleared`)
}

func TestDoctor(t *testing.T) {
	path := fileWith(t, "doctor.hcl", briefSpec+"limits \"vast\" {\ncpus = 1000\nmemory = \"1GiB\"\n}\n")
	row := func(cells ...string) string { return `(?m)^` + strings.Join(cells, ` +`) }
	for _, c := range []struct {
		args   string
		status int
		rows   []string
	}{
		{"--profile brief", exitFine, []string{row("generator", "open files", "ok", "260"), row("target", "cores", "ok", "1")}},
		{"--profile brief --limits vast", exitFailed, []string{row("target", "cores", "refused", "1000"), row("target, cores: use a larger machine")}},
		{"--profile brief --target absent", exitFine, []string{row("target", `target "absent"`, "warning", "no-such-program", "no no-such-program")}},
		{"--suite webdav --limits half_cpu,vast " + serviceSpecs, exitFine, []string{
			row("generator", "open files", "ok", "288"), row("target", "disk for fixtures"), row("target", `target "apache-dav"`),
			row(`target, limits "vast": they will be skipped: the limits give it 1000 CPUs`),
		}},
	} {
		table, _ := exits(t, c.status, append([]string{"doctor", path}, strings.Fields(c.args)...)...)
		for _, want := range c.rows {
			if !regexp.MustCompile(want).MatchString(table) {
				t.Errorf("%s: want %s in:\n%s", c.args, want, table)
			}
		}
	}
}
