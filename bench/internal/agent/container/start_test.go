//go:build linux

package container

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/cgroup"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testengine"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func testSettings(t *testing.T) {
	outside := t.TempDir()
	check(t, writeFiles(outside, files{"f": "outside\n"}))
	s := start(t, block(t, `
		image       = "base"
		entrypoint  = ["./run.sh"]
		command     = ["$HOME $${x} $$ 'a'"]
		env         = { TEXT = "a$b $${c:-d} \"é\"", PORT = listen.port }
		working_dir = workdir
		seccomp     = "no-mkdir.json"
		mount "/etc/inside" {
		  source    = "conf/inside"
		  read_only = true
		}
		mount "/outside" { source = "`+outside+`" }
		file "conf/inside" { content = "inside\n" }
		file "run.sh" { template = "run.sh" }`, files{
		"no-mkdir.json": `{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [
			{"names": ["mkdir", "mkdirat"], "action": "SCMP_ACT_ERRNO"}]}`,
		"run.sh": `#!/bin/sh
			echo "$1"; echo "$TEXT"; echo $PORT
			cat /etc/inside /outside/f
			(echo >/etc/inside) 2>/dev/null || echo read-only
			echo >/tmp/f && { mkdir /tmp/d 2>/dev/null || echo no mkdir; }
			ulimit -n
			echo end; exec sleep 600`,
	}), newScope(t))
	var limit syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	equal(t, printed(t, s), []string{
		"$HOME ${x} $$ 'a'", `a$b ${c:-d} "é"`, "8080", "inside", "outside", "read-only", "no mkdir", fmt.Sprint(min(limit.Max, maxDescriptors)),
	})
	equal(t, testengine.Docker(t, "inspect", "--format", "{{.HostConfig.MemorySwap}}", s.id), fmt.Sprint(64<<20))
	equal(t, s.Version(t.Context()), "")
}

func testSideServices(t *testing.T) {
	side := func(name, more string) string {
		return fmt.Sprintf(`service %[1]q {
		  image   = "base"
		  command = ["sh", "-c", "sleep 0.3; echo %[1]s >>/shared/order; echo >/tmp/ready; exec sleep 600"]
		  mount "/shared" { volume = "shared" }
		  health {
		    command  = ["cat", "/tmp/ready"]
		    interval = "100ms"
		  }
		  %[2]s
		}
		`, name, more)
	}
	program := block(t, side("cache", `after = ["db"]`)+side("db", "")+`
		image   = "base"
		command = ["sh", "-c", "cat /shared/order; echo end; exec sleep 600"]
		mount "/shared" { volume = "shared" }`, nil)
	var services []string
	for _, image := range prepare(t, program) {
		services = append(services, image.Service)
	}
	equal(t, services, []string{"", "cache", "db"})

	s := start(t, program, newScope(t))
	equal(t, printed(t, s), []string{"db", "cache"})
	_, sideCPUs := cores(t)
	const format = "{{.HostConfig.CpusetCpus}} {{.HostConfig.Memory}} {{.HostConfig.NetworkMode}}"
	equal(t, testengine.Docker(t, "inspect", "--format", format, s.project.name+"-db-1"), cgroup.CPUList(sideCPUs)+" 0 host")
}

func testUnhealthySide(t *testing.T) {
	_, err := Start(t.Context(), block(t, `
		image   = "base"
		command = ["sleep", "600"]
		service "db" {
		  image   = "base"
		  command = ["sh", "-c", "echo no disk; exec sleep 600"]
		  health {
		    command  = ["cat", "/absent"]
		    interval = "100ms"
		    timeout  = "300ms"
		  }
		}`, nil), newScope(t), spec.Limits{}, nil, nil)
	wantError(t, err, "unhealthy", "no disk")
}

func testCancelledStart(t *testing.T) {
	program, scope := block(t, `
		image   = "base"
		command = ["sleep", "600"]
		service "db" {
		  image   = "base"
		  command = ["sleep", "600"]
		  health { command = ["cat", "/absent"] }
		}`, nil), newScope(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	failed := make(chan error, 1)
	go func() {
		_, err := Start(ctx, program, scope, spec.Limits(scope.Limits), nil, nil)
		failed <- err
	}()
	eventually(t, "the side service", func() bool { return testengine.Docker(t, "ps", "--quiet") != "" })
	cancel()
	if err := <-failed; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// released is a container that runs a script once the test lets it.
func released(t *testing.T, script string) spec.Program {
	return block(t, fmt.Sprintf(`
		image       = "base"
		working_dir = workdir
		command     = ["sh", "-c", %q]`, "until [ -e go ]; do sleep 0.05; done; "+script), nil)
}

func testCrash(t *testing.T) {
	s := start(t, released(t, `i=0; while [ $i -lt 2000 ]; do echo filler filler $((i+=1)); done >&2; echo last words >&2; exit 3`), newScope(t))
	before, err := s.Usage()
	check(t, err)
	equal(t, s.Exit(), "")
	release(t, s)
	equal(t, s.Exit(), "exit status 3")
	if after, err := s.Usage(); err != nil || after.CPU < before.CPU {
		t.Errorf("usage went from %+v to %+v, %v", before, after, err)
	}
	confinement, err := s.Confinement()
	check(t, err)
	equal(t, []int64{confinement.Memory, confinement.OOMKills, int64(len(confinement.CPUs))}, []int64{64 << 20, 0, 1})
	check(t, s.Stop())
	if output := s.Output(t.Context()); len(output) != outputLimit || !strings.HasSuffix(output, "2000\nlast words\n") {
		t.Errorf("%d bytes of output, ending in %q", len(output), tail(output, 50))
	}

	// Whether Start still sees this one alive is a race.
	s, err = Start(t.Context(), block(t, "image = \"base\"\ncommand = [\"sh\", \"-c\", \"echo bad config; exit 4\"]", nil), newScope(t), spec.Limits{}, nil, nil)
	if err == nil {
		<-s.Done()
		err = fmt.Errorf("%s: %s", s.Exit(), s.Output(t.Context()))
		check(t, s.Stop())
	}
	wantError(t, err, "exit status 4", "bad config")

	_, err = Start(t.Context(), block(t, "image = \"base\"\ncommand = [\"no-such-program\"]", nil), newScope(t), spec.Limits{}, nil, nil)
	wantError(t, err, "no-such-program")
}

func testOutOfMemory(t *testing.T) {
	s := start(t, released(t, `x=x; while :; do x=$x$x; done`), newScope(t))
	release(t, s)
	equal(t, s.Exit(), "exit status 137 (out of memory)")
	confinement, err := s.Confinement()
	check(t, err)
	equal(t, confinement.OOMKills, 1)
}
