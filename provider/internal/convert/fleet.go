package convert

import "github.com/rampbench/terraform-provider-bench/bench/spec"

// Fleet is the codec of a set of machines.
var Fleet = object(func(o *fields, f *spec.Fleet) {
	optional(o, "name", String, &f.Name, "What messages call the fleet.")
	optional(o, "hosts", ListOf(host), &f.Hosts, "One target, one or more generators, and any number of origins. Null is this machine.")
	optional(o, "bastion", object(login), &f.Bastion, "The way to every host that is not `direct`.")
	optional(o, "sizes", mapBy[spec.Role](machineSize), &f.Sizes, "What the machines of each role should be.")
	optional(o, "runtime", word[spec.Runtime](), &f.Runtime, "`process` or `container`, for a target that has both. Null prefers the process.")
	optional(o, "no_pull", boolean, &f.NoPull, "Whether only the images that a host already has are used.")
	optional(o, "tune", boolean, &f.Tune, "Whether the kernel's network limits are raised for each turn, and restored after it.")
	optional(o, "boot_timeout", duration, &f.BootTimeout, "How long a host may take to answer. Null is `"+formatDuration(spec.DefaultBootTimeout)+"`.")
})

var host = object(func(o *fields, h *spec.Host) {
	login(o, &h.Login)
	requiredInList(o, "name", String, &h.Name, "The host's name.")
	requiredInList(o, "role", word[spec.Role](), &h.Role, "`generator`, `target` or `origin`.")
	optional(o, "load_address", String, &h.LoadAddress, "The IP address for load traffic. Null is the one that SSH arrives at.")
	optional(o, "direct", boolean, &h.Direct, "Whether the host is reached without the bastion.")
})

func login(o *fields, l *spec.Login) {
	requiredInList(o, "address", String, &l.Address, "The host of the SSH server, and its port unless that is 22.")
	optional(o, "user", String, &l.User, "The user to log in as. Null is the local user's name.")
	optional(o, "private_key_file", String, &l.PrivateKeyFile, "The path of the user's key. Null leaves it to the provider's `private_keys` and ssh-agent.")
	optional(o, "host_key", String, &l.HostKey, "The machine's public key. Null looks it up in `known_hosts_file`.")
	optional(o, "known_hosts_file", String, &l.KnownHostsFile, "The path of a file that lists the machine's key. Null is `~/.ssh/known_hosts`.")
}

var machineSize = object(func(o *fields, s *spec.MachineSize) {
	requiredInList(o, "count", integer[int](), &s.Count, "The number of machines.")
	requiredInList(o, "cores", integer[int](), &s.Cores, "The cores of each.")
	requiredInList(o, "memory", size, &s.Memory, "The memory of each, such as `8GB`.")
})
