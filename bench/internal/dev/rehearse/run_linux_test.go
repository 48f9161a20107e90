package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testfleet"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestFleetBlockReadsBack(t *testing.T) {
	fleet := testfleet.Start(t)
	file := filepath.Join(t.TempDir(), "fleet.hcl")
	if err := os.WriteFile(file, fleetBlock(fleet.Spec), 0o644); err != nil {
		t.Fatal(err)
	}
	loaded, err := spec.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(fleet.Spec, loaded.Fleets["rehearsal"]); diff != "" {
		t.Error(diff)
	}
}

func TestRun(t *testing.T) {
	if err := testfleet.Start(t).Close(); err != nil { // skips where there can be no fleet
		t.Fatal(err)
	}
	rehearse := func(script string) error {
		return run(t.Context(), io.Discard, io.Discard, []string{"sh", "-ec", script})
	}
	if err := rehearse(`test -s "$BENCH_FLEET_SPEC"; test -s "$TF_VAR_private_key_file"; : "${TF_VAR_hosts:?}" "${TF_VAR_bastion:?}"`); err != nil {
		t.Error(err)
	}
	if exit, ok := errors.AsType[*exec.ExitError](rehearse("exit 7")); !ok || exit.ExitCode() != 7 {
		t.Errorf("got %v, want the command's status", exit)
	}
	err := rehearse(`touch "${BENCH_FLEET_SPEC%/*}/target/home/bench/.forgotten"`)
	if err == nil || !strings.Contains(err.Error(), "target: file /home/bench/.forgotten") {
		t.Errorf("got %v, want the file named", err)
	}
}
