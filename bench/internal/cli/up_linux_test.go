package cli

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/refproxy"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

// mortalSpec is the reference proxy, for as long as the file ALIVE exists.
const mortalSpec = `
target "mortal" {
  process {
    command = ["sh", "-c", "\"$@\" & while [ -e 'ALIVE' ]; do sleep 0.05; done; echo last words; exit 7", "sh",
      agent, "REFERENCE", "-listen", listen.address, "-origins", join(",", origins[*].address)]
    file "mortal.conf" {
      content = "connections ${profile.connections}, cpus ${limits.cpus}, origin ${origins[0].address}"
    }
  }
}
`

// bringUp returns once bench up says that its target is up.
func bringUp(t *testing.T, args ...string) (c *call, interrupt func(), exited chan int) {
	t.Helper()
	ctx, interrupt := context.WithCancel(t.Context())
	c, exited = new(call), make(chan int, 1)
	go func() { exited <- Main(ctx, append([]string{"up"}, args...), &c.stdout, &c.stderr) }()
	for !strings.Contains(c.stdout.String(), " is up") {
		time.Sleep(10 * time.Millisecond)
		if len(exited) > 0 {
			t.Fatalf("it exited:\n%s%s", &c.stdout, &c.stderr)
		}
	}
	return c, interrupt, exited
}

func TestUp(t *testing.T) {
	testparts.Slow(t, "it runs real turns")
	alive := fileWith(t, "alive", "")
	path := fileWith(t, "up.hcl", strings.NewReplacer("REFERENCE", refproxy.Command, "ALIVE", alive).Replace(mortalSpec)+briefSpec)
	for name, status := range map[string]int{"Ctrl-C": exitFine, "the target dies": exitFailed} {
		t.Run(name, func(t *testing.T) {
			temp := t.TempDir()
			if err := os.WriteFile(alive, nil, 0o644); err != nil {
				t.Fatal(err)
			}
			t.Setenv("TMPDIR", temp)
			c, interrupt, exited := bringUp(t, path, "--target", "mortal", "--profile", "brief", "--limits", "half_cpu")
			says(t, c.stdout.String(), "--- mortal.conf\nconnections 4, cpus 0.5, origin 127.0.0.1:")
			response, err := http.Get(regexp.MustCompile(`http://\S+`).FindString(c.stdout.String()))
			if err != nil {
				t.Fatal(err)
			}
			response.Body.Close()
			if response.StatusCode != http.StatusOK || response.ContentLength != 1024 {
				t.Errorf("got %s with %d bytes", response.Status, response.ContentLength)
			}

			if status == exitFine {
				interrupt()
			} else if err := os.Remove(alive); err != nil {
				t.Fatal(err)
			}
			if got := <-exited; got != status {
				t.Errorf("exit status %d: %s", got, &c.stderr)
			} else if status == exitFailed {
				says(t, c.stderr.String(), "exit status 7", "last words")
			}
			// A port that was freed may be some connection's by now, so only listeners count.
			sockets, err := os.ReadFile("/proc/net/tcp")
			for _, match := range regexp.MustCompile(`127\.0\.0\.1:(\d+)`).FindAllStringSubmatch(c.stdout.String(), -1) {
				port, _ := strconv.Atoi(match[1]) // it is all digits
				if err != nil || strings.Contains(string(sockets), fmt.Sprintf(":%04X 00000000:0000 0A", port)) {
					t.Errorf("a server is left on %s: %v", match[0], err)
				}
			}
			if left, _ := filepath.Glob(filepath.Join(temp, "*")); len(left) > 0 {
				t.Errorf("files are left: %v", left)
			}
		})
	}
	for target, want := range map[string]string{"broken": "bad config", "absent": "not installed"} {
		_, stderr := exits(t, exitFailed, "up", path, "--target", target)
		says(t, stderr, want)
	}
}
