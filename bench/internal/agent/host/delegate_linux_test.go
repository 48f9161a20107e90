package host

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestInScope(t *testing.T) {
	const (
		run   = `while [ "$1" != -- ]; do shift; done; shift; "$@"`
		scope = "systemd-run --scope -p Delegate=yes --quiet --collect --no-ask-password "
	)
	for _, test := range []struct {
		name, script string
		user         bool
		want         string
	}{
		{"new systemd", run, false, scope + "--expand-environment=no -- agent $x"},
		{"old systemd", `case "$*" in *--expand*) exit 1;; esac; ` + run, true, scope + "--user -- agent $x"},
		{"no manager", "exit 1", true, "agent $x"},
		{"expands anyway", `echo "$PATH"`, false, "agent $x"},
		{"not installed", "", false, "agent $x"},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			t.Setenv("PATH", dir)
			if test.script != "" {
				must(t, os.WriteFile(filepath.Join(dir, "systemd-run"), []byte("#!/bin/sh\n"+test.script), 0o755))
			}
			got := strings.Join(inScope(t.Context(), []string{"agent", "$x"}, test.user), " ")
			got = strings.TrimPrefix(got, dir+"/")
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
