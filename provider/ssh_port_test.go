package provider_test

import "testing"

func TestAccSSHPorts(t *testing.T) {
	accept(t, func(w workspace) {
		findProgram(w.T, "ssh")
		w.setUp(`
			resource "bench_fleet" "from_spec" { spec = data.bench_spec.this.fleets["lab"] }
			resource "bench_fleet" "by_hand" {
			  hosts = [
			    { name = "a", role = "generator", address = "alias-a.invalid" },
			    { name = "b", role = "target", address = "alias-b.invalid:22" },
			    { name = "c", role = "origin", address = "plain.invalid" },
			  ]
			}`)
		w.write("specs/lab.hcl", `fleet "lab" {
			  host "d" {
			    role    = "generator"
			    address = "alias-d.invalid"
			  }
			}`)
		w.write("ssh_config", "Host alias-*\nPort 2222\n")
		w.Setenv("BENCH_SSH_CONFIG", w.path("ssh_config"))
		w.says(w.run("plan"), `"alias-a.invalid:2222"`, `"alias-b.invalid:22"`, `"plain.invalid:22"`, `"alias-d.invalid:2222"`)
	})
}
