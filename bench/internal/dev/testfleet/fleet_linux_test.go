package testfleet

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

func mustExec(t *testing.T, f *Fleet, host, script string) string {
	t.Helper()
	out, err := f.Exec(host, "sh", "-c", script)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(out)
}

func TestHostsAreApart(t *testing.T) {
	testparts.Program(t, "haproxy")
	testparts.Program(t, "nginx")
	machine := func() string {
		name, _ := os.Hostname()
		users, _ := os.ReadFile("/etc/passwd")
		return name + string(users)
	}
	before := machine()
	var seen []string
	for _, f := range []*Fleet{Start(t), Start(t)} {
		for _, h := range f.Spec.Hosts {
			if name := mustExec(t, f, h.Name, "mkdir /tmp/once /run/once; uname -n"); name != h.Name {
				t.Errorf("%s says %q", h.Name, name)
			}
			for _, own := range []string{h.Address, h.HostKey, f.Home(h.Name)} {
				if slices.Contains(seen, own) {
					t.Errorf("%s shares %s", h.Name, own)
				}
				seen = append(seen, own)
			}
		}
		mustExec(t, f, Target, "sudo -u bench sudo -n sh -c 'haproxy -v && nginx -v'")
		if got := mustExec(t, f, Target, "ip -o address show eth0"); !strings.Contains(got, f.Spec.Hosts[1].LoadAddress+"/") {
			t.Errorf("the target lacks its load address: %s", got)
		}
	}
	if machine() != before {
		t.Error("the machine's name or users changed")
	}
}

func TestNothingRemains(t *testing.T) {
	for name, end := range map[string]func(*testing.T, *Fleet){
		"closed": func(t *testing.T, f *Fleet) {
			if err := f.Close(); err != nil {
				t.Error(err)
			}
		},
		"abandoned": func(t *testing.T, f *Fleet) {
			f.closed = true
			_ = f.slot.lock.Close() // as the owner's death would
			if err := sweep(f.programs.ip); err != nil {
				t.Error(err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := Start(t)
			if left := f.Leftovers(); len(left) > 0 {
				t.Errorf("a new fleet has %q", left)
			}
			pid := mustExec(t, f, Origin2, "sleep 100 >/dev/null 2>&1 & echo $!")
			if got := fmt.Sprint(f.Processes(Origin2)); got != "["+pid+"]" {
				t.Errorf("processes %s, want only %s", got, pid)
			}
			end(t, f)
			// Another fleet's sweep may have got there first, and still be at work.
			err := until(t.Context(), func() bool { return !exists(f.slot.path("")) })
			namespaces, _ := filepath.Glob(filepath.Join(netnsDir, f.slot.namespace("*")))
			_, linkErr := net.InterfaceByName(f.slot.name())
			_, processErr := os.Stat("/proc/" + pid + "/ns/net")
			if err != nil || len(namespaces) > 0 || linkErr == nil || !errors.Is(processErr, os.ErrNotExist) {
				t.Errorf("folder: %v, namespaces: %v, link: %v, process: %v", err, namespaces, linkErr, processErr)
			}
		})
	}
}
