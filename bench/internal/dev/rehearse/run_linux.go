package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testfleet"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func run(ctx context.Context, stdout, stderr io.Writer, argv []string) (err error) {
	fleet, err := testfleet.New(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, fleet.Close()) }()
	specFile := filepath.Join(filepath.Dir(fleet.KeyFile), "fleet.hcl") // goes with the fleet
	if err := os.WriteFile(specFile, fleetBlock(fleet.Spec), 0o644); err != nil {
		return err
	}
	hosts, bastion := variables(fleet.Spec)

	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, stdout, stderr
	cmd.Env = append(os.Environ(),
		"TF_VAR_hosts="+hosts, "TF_VAR_bastion="+bastion, "TF_VAR_private_key_file="+fleet.KeyFile, "BENCH_FLEET_SPEC="+specFile)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 30*time.Second
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("%s: %w", argv[0], err)
	}
	return errors.Join(err, checkClean(fleet))
}

// checkClean allows a moment for the processes of a session that has just closed.
func checkClean(fleet *testfleet.Fleet) error {
	for deadline := time.Now().Add(2 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		left := fleet.Leftovers()
		if len(left) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("left on the fleet:\n  %s", strings.Join(left, "\n  "))
		}
	}
}

// attributes have the same names in a spec and in Terraform.
type attributes map[string]cty.Value

func loginAttributes(l spec.Login) attributes {
	return attributes{"address": cty.StringVal(l.Address), "user": cty.StringVal(l.User), "host_key": cty.StringVal(l.HostKey)}
}

func hostAttributes(h spec.Host) attributes {
	a := loginAttributes(h.Login)
	a["role"], a["direct"] = cty.StringVal(string(h.Role)), cty.BoolVal(h.Direct)
	if h.LoadAddress != "" {
		a["load_address"] = cty.StringVal(h.LoadAddress)
	}
	return a
}

// variables returns the values of examples/ssh's variables.
func variables(f spec.Fleet) (hosts, bastion string) {
	var list []cty.Value
	for _, h := range f.Hosts {
		a := hostAttributes(h)
		a["name"] = cty.StringVal(h.Name)
		list = append(list, cty.ObjectVal(a))
	}
	text := func(v cty.Value) string { return string(hclwrite.TokensForValue(v).Bytes()) }
	return text(cty.TupleVal(list)), text(cty.ObjectVal(loginAttributes(f.Bastion)))
}

// fleetBlock returns the fleet as a spec.
func fleetBlock(f spec.Fleet) []byte {
	file := hclwrite.NewEmptyFile()
	fleet := file.Body().AppendNewBlock("fleet", []string{f.Name}).Body()
	add := func(login spec.Login, a attributes, kind string, labels ...string) {
		a["private_key_file"] = cty.StringVal(login.PrivateKeyFile)
		body := fleet.AppendNewBlock(kind, labels).Body()
		for _, name := range slices.Sorted(maps.Keys(a)) {
			body.SetAttributeValue(name, a[name])
		}
	}
	for _, h := range f.Hosts {
		add(h.Login, hostAttributes(h), "host", h.Name)
	}
	add(f.Bastion, loginAttributes(f.Bastion), "bastion")
	return file.Bytes()
}
