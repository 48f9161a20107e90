//go:build linux

package container

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testengine"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

// A kernel without SELinux stores labels and enforces none. So this shows what
// is labelled and what the engine is told, and not what a policy makes of that.
func testSELinux(t *testing.T) {
	const temporary, shared = "system_u:object_r:user_tmp_t:s0", "system_u:object_r:container_file_t:s0"
	labelled := func(dir, label string) string {
		check(t, unix.Setxattr(dir, labelAttribute, []byte(label), 0))
		return dir
	}
	scope := newScope(t)
	labelled(scope.Workdir, temporary)
	users, prepared := labelled(t.TempDir(), temporary), labelled(t.TempDir(), shared)
	check(t, os.Symlink(users, filepath.Join(scope.Workdir, "link")))
	check(t, os.Mkdir(filepath.Join(scope.Workdir, "mounted"), 0o755))
	testparts.Mount(t, users, filepath.Join(scope.Workdir, "mounted"))
	check(t, writeFile(filepath.Join(users, "token"), "text"))

	s := start(t, block(t, `
		compose {
		  file    = "c.yaml"
		  service = "web"
		  include = ["conf"]
		}
		mount "/data" { source = "data" }`, files{
		"conf/a": "text",
		"c.yaml": strings.NewReplacer("USERS", users, "PREPARED", prepared, "IDLE", "image: base, command: [sleep, '600'], network_mode: host").Replace(`
services:
  web: {IDLE, volumes: ["./conf:/conf:Z"]}
  outside: {IDLE, volumes: ["USERS:/users:z"]}
  prepared: {IDLE, volumes: ["PREPARED:/users"]}
  secret: {IDLE, secrets: [token]}
  chosen: {IDLE, volumes: ["USERS:/users"], security_opt: ["label=level:s0"]}
secrets: {token: {file: USERS/token}}`),
	}), scope)

	for _, name := range []string{".", "conf", "conf/a", "data"} {
		equal(t, strings.Join(labelOf(filepath.Join(scope.Workdir, name)), ":"), shared)
	}
	equal(t, strings.Join(labelOf(users), ":"), temporary)
	for service, want := range map[string]string{"web": "[]", "outside": "[label=disable]", "prepared": "[]", "secret": "[label=disable]", "chosen": "[label=level:s0]"} {
		id := testengine.Docker(t, "ps", "--quiet", "--filter", "label=com.docker.compose.service="+service)
		equal(t, service+testengine.Docker(t, "inspect", "--format", "{{.HostConfig.SecurityOpt}}", id), service+want)
		if modes := testengine.Docker(t, "inspect", "--format", "{{range .Mounts}}{{.Mode}} {{end}}", id); strings.ContainsAny(modes, "zZ") {
			t.Errorf("the engine relabels for %s: %s", service, modes)
		}
	}
	equal(t, testengine.Docker(t, "exec", s.id, "cat", "/conf/a"), "text")
}
