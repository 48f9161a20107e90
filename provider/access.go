package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
	"github.com/rampbench/terraform-provider-bench/provider/internal/convert"
)

const handleVersion = 1

// handle is a fleet as bench_run and bench_versus receive it. It holds all that a separate
// process needs to find the machines, and never a secret. It is JSON because
// Terraform shows a change to JSON field by field.
type handle struct {
	Version int        `json:"version"`
	Fleet   spec.Fleet `json:"fleet"`
}

// thisMachine is the fleet without hosts.
func thisMachine() spec.Fleet { return spec.Fleet{Name: "local"} }

func formatHandle(fleet spec.Fleet) string {
	text, _ := json.Marshal(handle{Version: handleVersion, Fleet: fleet}) // a fleet holds nothing that JSON cannot
	return string(text)
}

func parseHandle(text string) (spec.Fleet, error) {
	// The version goes first, since the rest of a newer handle may not parse.
	var head struct{ Version int }
	if json.Unmarshal([]byte(text), &head) != nil || head.Version < 1 {
		return spec.Fleet{}, errors.New("this is not a fleet's handle. Pass the handle attribute of a bench_fleet")
	}
	if head.Version > handleVersion {
		return spec.Fleet{}, fmt.Errorf("the handle has version %d, and this provider reads up to %d; upgrade the provider", head.Version, handleVersion)
	}
	var h handle
	if err := json.Unmarshal([]byte(text), &h); err != nil {
		return spec.Fleet{}, fmt.Errorf("read the handle: %w", err)
	}
	return h.Fleet, h.Fleet.Validate()
}

// accessArguments say how to get into the machines, not what they are, so a
// change to one replaces nothing. withoutAccess clears the same fields.
var accessArguments = []string{"private_key_file", "host_key", "known_hosts_file", "boot_timeout"}

func withoutAccess(fleet spec.Fleet) spec.Fleet {
	for _, login := range logins(&fleet) {
		login.PrivateKeyFile, login.HostKey, login.KnownHostsFile = "", "", ""
	}
	fleet.BootTimeout = 0
	return fleet
}

// logins returns a fleet's logins for changing, having given it hosts of its own.
func logins(fleet *spec.Fleet) []*spec.Login {
	var all []*spec.Login
	if fleet.Bastion.Address != "" {
		all = append(all, &fleet.Bastion)
	}
	fleet.Hosts = slices.Clone(fleet.Hosts)
	for i := range fleet.Hosts {
		all = append(all, &fleet.Hosts[i].Login)
	}
	return all
}

// replaceOnOtherMachines measures again when a handle changes in more than the
// way in. A handle that is unknown or null does not parse, and so counts as other machines.
func replaceOnOtherMachines() planmodifier.String {
	const description = "New credentials for the same machines replace nothing."
	return stringplanmodifier.RequiresReplaceIf(func(_ context.Context, req planmodifier.StringRequest, resp *stringplanmodifier.RequiresReplaceIfFuncResponse) {
		before, beforeErr := parseHandle(req.StateValue.ValueString())
		after, afterErr := parseHandle(req.PlanValue.ValueString())
		resp.RequiresReplace = beforeErr != nil || afterErr != nil || !reflect.DeepEqual(withoutAccess(before), withoutAccess(after))
	}, description, description)
}

// access joins a fleet to what its handle leaves out: the keys, the agent, and
// this user's home folder.
func (s settings) access(fleet spec.Fleet, diags *diag.Diagnostics) (bench.Access, bool) {
	for _, login := range logins(&fleet) {
		for _, name := range []*string{&login.PrivateKeyFile, &login.KnownHostsFile} {
			rest, inHome := strings.CutPrefix(filepath.ToSlash(*name), "~/")
			if !inHome {
				continue
			}
			home, err := os.UserHomeDir()
			if err != nil {
				diags.AddError("Cannot find the home folder", fmt.Sprintf("expand %s: %v", *name, err))
				return bench.Access{}, false
			}
			*name = filepath.Join(home, rest)
		}
	}
	access := bench.Access{Fleet: fleet, Agent: s.Agent.ValueString()}
	if !s.PrivateKeys.IsNull() {
		// Keys that are still unknown at apply belong to resources that are gone.
		keys, _ := convert.ListOf(convert.String).Decode(path.Root("private_keys"), s.PrivateKeys, diags)
		for _, key := range keys {
			if key != "" {
				access.Keys = append(access.Keys, []byte(key))
			}
		}
	}
	return access, !diags.HasError()
}
