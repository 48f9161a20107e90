package provider_test

import (
	"cmp"
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// sshConfig takes its hosts, and the provider its key, from a resource, as in a cloud.
const sshConfig = `
	variable "hosts" {}
	variable "bastion" {}
	variable "provider_key" {}
	variable "key_file" { default = null }
	variable "spare_key" { default = null }

	resource "terraform_data" "cloud" {
	  input = { hosts = var.hosts, bastion = var.bastion }
	}
	resource "terraform_data" "key" {
	  count = var.key_file == null ? 1 : 0
	  input = var.provider_key
	}
	provider "bench" {
	  private_keys = concat([for key in terraform_data.key : file(key.output)], [for name in var.spare_key[*] : file(name)])
	}
	resource "bench_fleet" "this" {
	  hosts   = [for host in terraform_data.cloud.output.hosts : merge(host, { private_key_file = var.key_file })]
	  bastion = merge(terraform_data.cloud.output.bastion, { private_key_file = var.key_file })
	}
	resource "bench_run" "this" {
	  fleet   = bench_fleet.this.handle
	  targets = [local.reference]
	  profile = local.tiny
	  limits  = data.bench_spec.this.limits["half_cpu"]
	}
	resource "bench_report" "this" { runs = [bench_run.this.dir] }
	output "dir" { value = bench_run.this.dir }
	output "machines" { value = bench_fleet.this.machines }`

// onTestFleet runs the calling test again under the rehearsal command, which
// makes the hosts, and fails if anything is left on one afterwards.
func onTestFleet(t *testing.T, test func(w workspace, fleet spec.Fleet)) {
	needAcceptance(t)
	if os.Geteuid() != 0 {
		if os.Getenv("CI") != "" {
			t.Fatal("the test fleet needs root")
		}
		t.Skip("the test fleet is made of network namespaces, which needs root")
	}
	w := workspace{T: t, program: findProgram(t, "terraform"), dir: t.TempDir()}
	if os.Getenv(sharedPlugins) == "" {
		w.check(buildPlugin())
		self, err := os.Executable()
		w.check(err)
		cmd := exec.Command("go", "run", "../bench/internal/dev/rehearse", "--", self, "-test.v", "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), sharedPlugins+"="+pluginDir)
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
			t.Fatalf("on the test fleet: %v\n%s", err, out)
		}
		return
	}
	loaded, err := spec.Load(os.Getenv("BENCH_FLEET_SPEC"))
	w.check(err)
	w.setUp(sshConfig)
	w.write("terraform.tfvars", fmt.Sprintf("hosts = %s\nbastion = %s\nprovider_key = %q\n",
		os.Getenv("TF_VAR_hosts"), os.Getenv("TF_VAR_bastion"), os.Getenv("TF_VAR_private_key_file")))
	test(w, loaded.Fleets["rehearsal"])
}

// newKey returns a key that no host knows: its PEM text, and its public line.
func (w workspace) newKey() (private, public string) {
	w.Helper()
	_, key, err := ed25519.GenerateKey(nil)
	w.check(err)
	block, err := ssh.MarshalPrivateKey(key, "")
	w.check(err)
	signer, err := ssh.NewSignerFromKey(key)
	w.check(err)
	return string(pem.EncodeToMemory(block)), string(ssh.MarshalAuthorizedKey(signer.PublicKey()))
}

// nowhere fails if a file whose path matches the pattern holds one of the texts.
func (w workspace) nowhere(pattern string, texts ...string) {
	w.Helper()
	matched := false
	w.check(fs.WalkDir(os.DirFS(w.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !regexp.MustCompile(pattern).MatchString(name) {
			return err
		}
		matched = true
		for _, text := range texts {
			if strings.Contains(w.read(name), text) {
				w.Errorf("%s holds %q", name, text)
			}
		}
		return nil
	}))
	if !matched {
		w.Errorf("no file matches %s", pattern)
	}
}

func TestAccSSHFleet(t *testing.T) {
	onTestFleet(t, func(w workspace, fleet spec.Fleet) {
		key, err := os.ReadFile(os.Getenv("TF_VAR_private_key_file"))
		w.check(err)
		keyLines := strings.Split(string(key), "\n")
		w.omits(w.apply(), keyLines[3])

		dir := output[string](w, "dir")
		w.measured(w.turns(dir, 1)[0])
		machines := output[[]map[string]any](w, "machines")
		if len(machines) != len(fleet.Hosts) {
			w.Errorf("%d hosts gave the machines %v", len(fleet.Hosts), machines)
		}
		for _, m := range machines {
			if m["role"] == "" || m["kernel"] == nil || m["cores"] == 0.0 || m["memory_bytes"] == 0.0 {
				w.Errorf("a machine is described as %v", m)
			}
		}
		w.nowhere(`^results/|tfstate`, "PRIVATE KEY", keyLines[3])
		for _, host := range append(fleet.Hosts, spec.Host{Login: fleet.Bastion}) {
			ip, _, err := net.SplitHostPort(host.Address)
			w.check(err)
			w.nowhere(`/report\.`, ip, cmp.Or(host.LoadAddress, ip))
		}

		spare, _ := w.newKey()
		w.write("spare", spare)
		w.planNothing()
		w.run("plan", "-detailed-exitcode", "-var=spare_key=spare")

		w.check(os.WriteFile(w.path("moved"), key, 0o600))
		const fleetStays, runStays = "bench_fleet.this will be updated in-place", "bench_run.this will be updated in-place"
		w.says(w.apply("-var=key_file=moved"), fleetStays, runStays)
		w.run("plan", "-detailed-exitcode", "-var=key_file=moved")
		w.says(w.apply(), fleetStays, runStays)
		if output[string](w, "dir") != dir {
			w.Error("another key measured again")
		}

		w.says(w.run("plan", "-replace=terraform_data.cloud"), "bench_fleet.this must be replaced", "bench_run.this must be replaced")

		w.omits(w.run("destroy", "-auto-approve"), "Warning")
		w.says(w.run("destroy", "-auto-approve"), "0 destroyed")
		w.turns(dir, 1)
	})
}

// The other hosts get their agent while one is refused, and must lose it again
// without any destroy: the rehearsal checks that.
func TestAccFailedFleetLeavesNothing(t *testing.T) {
	onTestFleet(t, func(w workspace, fleet spec.Fleet) {
		_, other := w.newKey()
		w.edit("terraform.tfvars", fleet.Hosts[len(fleet.Hosts)-1].HostKey, strings.TrimSpace(other))
		out := w.fail("apply", "-auto-approve", "-var=key_file="+os.Getenv("TF_VAR_private_key_file"))
		w.says(out, "Cannot prepare the fleet", "host key has changed")
		w.omits(out, "no key")
	})
}

// Hosts that hang up at once stand for those that never boot.
func TestAccUnreachableFleet(t *testing.T) {
	accept(t, func(w workspace) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		w.check(err)
		defer listener.Close()
		var dialled atomic.Bool
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				dialled.Store(true)
				conn.Close()
			}
		}()
		private, public := w.newKey()
		w.check(os.WriteFile(w.path("key"), []byte(private), 0o600))
		w.setUp(fmt.Sprintf(`
			resource "bench_fleet" "this" {
			  boot_timeout = "100ms"
			  hosts = [
			    for role in ["generator", "target"] :
			    { name = role, role = role, address = %q, host_key = %q, private_key_file = "key" }
			  ]
			}`, listener.Addr(), public))

		w.run("plan")
		if dialled.Load() {
			w.Error("a plan dialled a host")
		}
		w.says(w.fail("apply", "-auto-approve"), "Cannot prepare the fleet", "unreachable", "kept as tainted")
		w.says(w.run("destroy", "-auto-approve"), "Warning: Not every host was cleaned", "1 destroyed")
	})
}

func TestAccFleetArguments(t *testing.T) {
	const common = `
		resource "terraform_data" "late" { input = { text = "127.0.0.1", host = local.target, size = local.sizes["target"] } }
		locals {
		  late      = terraform_data.late.output
		  sizes     = data.bench_spec.this.fleets["standard"].sizes
		  generator = { name = "g", role = "generator", address = "127.0.0.1" }
		  target    = { name = "t", role = "target", address = "[::1]" }
		}
		`
	fleet := func(name, arguments string) string {
		return `resource "bench_fleet" "` + name + "\" {\n" + arguments + "\n}\n"
	}
	faults := [][2]string{
		{`hosts = []`, "there are no hosts"},
		{`sizes = { target = { count = 1, cores = 1, memory = "1GB" } }`, "there are no hosts"},
		{`hosts = [local.generator, { name = "t", role = "taget", address = local.late.text, host_key = local.late.text }]`, `Did you mean "target"?`},
		{`hosts = [local.generator, { name = "t", role = "target" }]`, "hosts[1].address: must not be null"},
		{`hosts = [local.generator, merge(local.target, { private_key_file = "-----BEGIN OPENSSH PRIVATE KEY-----" })]`, "not the key itself"},
		{"hosts = [local.generator, local.target]\n" + `sizes = { origin = { count = 4, cores = 1, memory = "1GB" } }`, "is 4, but the number of hosts"},
		{`boot_timeout = "soon"`, `"soon" is not a duration`},
	}
	accept(t, func(w workspace) {
		manual, err := os.ReadFile("../docs/terraform.md")
		w.check(err)
		config := common +
			fleet("by_hand", `hosts = [local.generator, local.target]`) +
			fleet("elements", "hosts = [local.generator, local.late.host]\nsizes = { target = local.late.size }") +
			fleet("bastion", "hosts = [local.generator, local.target]\nbastion = { address = local.late.text }") +
			`output "handle" { value = bench_fleet.by_hand.handle }` + "\n"
		for _, block := range regexp.MustCompile("(?s)```terraform\n(.*?)```").FindAllSubmatch(manual, -1) {
			config += string(block[1])
		}
		w.setUp(config)
		w.write("specs/lab.hcl", `fleet "lab" {
			  tune = true
			  bastion { address = "127.0.0.2" }
			  host "a" {
			    role    = "generator"
			    address = "127.0.0.3"
			  }
			  host "b" {
			    role    = "target"
			    address = "127.0.0.4"
			  }
			}`)
		for _, name := range []string{"myproxy", "myproxy-main", "myproxy-1.2"} {
			w.write("specs/"+name+".hcl", `target "`+name+`" {
			  source {
			    git = "https://example.com/myproxy"
			    ref = "main"
			  }
			  process { command = ["${source.dir}/myproxy", listen.address, origins[0].address] }
			}`)
		}
		w.says(w.run("plan", "-var=ssh_key=unused", "-var=commit=HEAD"), `"127.0.0.1:22"`, `"[::1]:22"`, `"127.0.0.2:22"`, `"192.0.2.10:22"`)

		config = common
		for i, fault := range faults {
			config += fleet(fmt.Sprint("fault", i), fault[0])
		}
		w.write("main.tf", config)
		plan := w.fail("plan")
		for i, fault := range faults {
			w.says(plan, fault[1], fmt.Sprint("with bench_fleet.fault", i))
		}
	})
}
