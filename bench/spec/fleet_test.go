package spec_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const zeroHostKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"

func TestFleetFields(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), files{"a.hcl": `
fleet "f" {
  runtime      = "container"
  no_pull      = true
  tune         = true
  boot_timeout = "5m"

  size "generator" {
    cores  = 2
    memory = "4GiB"
  }
  bastion {
    address          = "192.0.2.1"
    user             = "jump"
    private_key_file = "jump"
    host_key         = "` + zeroHostKey + `\n"
  }
  host "a" {
    role             = "generator"
    address          = "192.0.2.2:2222"
    known_hosts_file = "known"
    load_address     = "2001:db8::2"
    direct           = true
  }
  host "b" {
    role    = "generator"
    address = "shared"
  }
  host "c" {
    role    = "target"
    address = "shared"
  }
}`})
	equal(t, load(t, dir).Fleets["f"], spec.Fleet{
		Name: "f", Runtime: spec.ContainerRuntime, NoPull: true, Tune: true, BootTimeout: 5 * time.Minute,
		Sizes:   map[spec.Role]spec.MachineSize{spec.GeneratorRole: {Count: 2, Cores: 2, Memory: 4 << 30}},
		Bastion: spec.Login{Address: "192.0.2.1", User: "jump", PrivateKeyFile: filepath.Join(dir, "jump"), HostKey: zeroHostKey},
		Hosts: []spec.Host{
			{
				Name: "a", Role: spec.GeneratorRole, LoadAddress: "2001:db8::2", Direct: true,
				Login: spec.Login{Address: "192.0.2.2:2222", KnownHostsFile: filepath.Join(dir, "known")},
			},
			{Name: "b", Role: spec.GeneratorRole, Login: spec.Login{Address: "shared"}},
			{Name: "c", Role: spec.TargetRole, Login: spec.Login{Address: "shared"}},
		},
	})
}

func TestStandardFleet(t *testing.T) {
	equal(t, load(t).Fleets["standard"], spec.Fleet{Name: "standard", Sizes: map[spec.Role]spec.MachineSize{
		spec.GeneratorRole: {Count: 1, Cores: 4, Memory: 8e9},
		spec.TargetRole:    {Count: 1, Cores: 4, Memory: 8e9},
		spec.OriginRole:    {Count: 4, Cores: 2, Memory: 4e9},
	}})
}

func TestFleetRefusals(t *testing.T) {
	block := func(header string, settings ...string) string {
		return header + " {\n" + strings.Join(settings, "\n") + "\n}"
	}
	bare := func(settings ...string) string { return block(`fleet "f"`, settings...) }
	fleet := func(settings ...string) string {
		return bare(append(settings,
			block(`host "g"`, `role = "generator"`, `address = "g"`), block(`host "t"`, `role = "target"`, `address = "t"`))...)
	}
	origin := func(setting string) string {
		return fleet(block(`host "o"`, setting, `role = "origin"`, `address = "o"`))
	}
	size := func(role, setting string) string {
		return block(`size "`+role+`"`, setting, `cores = 1`, `memory = "1GB"`)
	}
	wantOneMessageEach(t, nil, []mistake{
		{text: fleet(`runtime = "containers"`), line: "2", want: `Did you mean "container"?`},
		{text: fleet(`nopull = true`), line: "2", want: `Did you mean "no_pull"?`},
		{text: fleet(`tune = "yes"`), line: "2", want: "true or false"},
		{text: fleet(`boot_timeout = 300`), line: "2", want: `Did you mean "300s"`},
		{text: fleet(`boot_timeout = "-1s"`), line: "2", want: "negative"},
		{text: fleet(block("bastion", `user = "jump"`)), line: "2", want: `needs a value for "address"`},
		{text: fleet(block("bastion", `address = ""`)), line: "3", want: "must not be empty"},
		{text: fleet(block("bastion", `address = "b:0"`)), line: "3", want: "bastion.address must be a host"},
		{text: fleet(block("bastion", `address = "b"`), block("bastion", `address = "c"`)), line: "5", want: "Only one bastion"},
		{text: bare(block("bastion", `address = "b"`)), line: "2", want: "no hosts"},
		{text: fleet(block(`host "u"`, `role = "target"`, `address = "u"`)), line: "11", want: `the host "u" has that role already`},
		{text: bare(block(`host "t"`, `role = "target"`, `address = "t"`)), line: "1", want: `role = "generator"`},
		{text: origin(`load_address = "10.0.0.1:80"`), line: "3", want: "without a port"},
		{text: origin(`load_address = "0.0.0.0"`), line: "3", want: "one of the host's IP addresses"},
		{text: origin(`known_hosts = "x"`), line: "3", want: "known_hosts"},
		{text: origin(`private_key_file = "id.pub"`), line: "3", want: "names a public key"},
		{text: fleet(size("orign", "")), line: "2", want: `Did you mean "origin"?`},
		{text: fleet(size("a.b", "")), line: "2", want: "named for a role"},
		{text: fleet(size("target", ""), size("target", "")), line: "7", want: "the first is on line 2"},
		{text: fleet(size("target", "count = 2")), line: "3", want: "must be 1"},
		{text: fleet(size("generator", "count = 2")), line: "3", want: "with that role is 1"},
		{text: fleet(size("origin", "")), line: "2", want: "with that role is 0"},
		{text: fleet(block(`size "target"`, "cores = 0", `memory = "1GB"`)), line: "3", want: "cores must be from 1"},
		{text: fleet(block(`size "target"`, "cores = 1", "memory = 8")), line: "4", want: "Give it a unit"},
		{text: fleet(block(`size "target"`, "cores = 1")), line: "2", want: `needs a value for "memory"`},
		{text: bare(size("target", "")), line: "1", want: `must include "generator"`},
		{text: bare(size("generator", "count = 0"), size("target", "")), line: "3", want: "count must be from 1"},
	})
}

func TestMisplacedKeyIsNotQuoted(t *testing.T) {
	const key = "-----BEGIN OPENSSH PRIVATE KEY-----\nsecret\n-----END OPENSSH PRIVATE KEY-----\n"
	err := spec.Fleet{Name: "f", Bastion: spec.Login{Address: "b", PrivateKeyFile: key, HostKey: key}}.Validate()
	wantError(t, err, "not the key itself", "whole public key")
	if strings.Contains(err.Error(), "secret") {
		t.Errorf("the error holds the key:\n%v", err)
	}
}
