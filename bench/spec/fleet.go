package spec

import (
	"fmt"
	"maps"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/crypto/ssh"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

var (
	fleetSchema = specfile.Schema{
		Optional: []string{"runtime", "no_pull", "tune", "boot_timeout"},
		Single:   []string{"bastion"},
		Named:    []string{"size", "host"},
	}
	sizeSchema    = specfile.Schema{Required: []string{"cores", "memory"}, Optional: []string{"count"}}
	bastionSchema = specfile.Schema{Required: []string{"address"}, Optional: []string{"user", "private_key_file", "host_key", "known_hosts_file"}}
	hostSchema    = specfile.Schema{Required: []string{"role", "address"}, Optional: slices.Concat(bastionSchema.Optional, []string{"load_address", "direct"})}

	roles    = []Role{GeneratorRole, TargetRole, OriginRole}
	hostName = regexp.MustCompile(`^\w[\w.-]*$`)
)

func decodeFleet(b specfile.Block) Fleet {
	bastion := b.Nested("bastion", bastionSchema)
	f := Fleet{
		Name:        b.Name,
		Bastion:     decodeLogin(bastion),
		Runtime:     Runtime(specfile.Get(b, "runtime", "", eval.AsString)),
		NoPull:      specfile.Get(b, "no_pull", false, eval.AsBool),
		Tune:        specfile.Get(b, "tune", false, eval.AsBool),
		BootTimeout: specfile.Get(b, "boot_timeout", 0, eval.AsDuration),
	}
	// Validate would take this for no bastion, and the hosts would be dialled directly.
	if bastion.Has("address") && f.Bastion.Address == "" {
		bastion.Refusef("address", "must not be empty")
	}
	for i, declared := range b.Blocks("host") {
		host := b.Open(hostField(i), declared, hostSchema)
		f.Hosts = append(f.Hosts, Host{
			Name:        host.Name,
			Role:        Role(specfile.Get(host, "role", "", eval.AsString)),
			Login:       decodeLogin(host),
			LoadAddress: specfile.Get(host, "load_address", "", eval.AsString),
			Direct:      specfile.Get(host, "direct", false, eval.AsBool),
		})
	}
	f.Sizes = decodeSizes(b, f.hostsByRole())
	b.Report(f.problems())
	return f
}

func decodeLogin(b specfile.Block) Login {
	return Login{
		Address:        specfile.Get(b, "address", "", eval.AsString),
		User:           specfile.Get(b, "user", "", eval.AsString),
		PrivateKeyFile: specfile.Get(b, "private_key_file", "", b.AsPath),
		HostKey:        strings.TrimSpace(specfile.Get(b, "host_key", "", eval.AsString)),
		KnownHostsFile: specfile.Get(b, "known_hosts_file", "", b.AsPath),
	}
}

func decodeSizes(b specfile.Block, hosts map[Role]int) map[Role]MachineSize {
	blocks := b.Blocks("size")
	if len(blocks) == 0 {
		return nil
	}
	sizes, first := map[Role]MachineSize{}, map[Role]hcl.Range{}
	for _, declared := range blocks {
		role := Role(declared.Labels[0])
		if where, taken := first[role]; taken {
			b.Errorf(declared.DefRange, "Only one size %q block is allowed here; the first is on line %d", role, where.Start.Line)
			continue
		}
		first[role] = declared.DefRange
		size := b.Open(sizeField(role), declared, sizeSchema)
		sizes[role] = MachineSize{
			Count:  specfile.Get(size, "count", max(hosts[role], 1), eval.AsInt),
			Cores:  specfile.Get(size, "cores", 0, eval.AsInt),
			Memory: specfile.Get(size, "memory", 0, asSize),
		}
	}
	return sizes
}

func hostField(i int) string { return fmt.Sprintf("host[%d]", i) }

func sizeField(role Role) string { return fmt.Sprintf("size[%q]", role) }

// withSSHPort adds port 22 to a bare host, and leaves anything else as it is.
func withSSHPort(address string) string {
	if host := strings.TrimSuffix(strings.TrimPrefix(address, "["), "]"); isHost(host) {
		return net.JoinHostPort(host, "22")
	}
	return address
}

func isHost(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil || hostName.MatchString(host)
}

// Validate reports every rule that the fleet breaks. It dials nothing and opens no key.
func (f Fleet) Validate() error {
	return f.problems().Err("fleet", f.Name)
}

func (f Fleet) problems() problem.List {
	ps := problem.OfName(f.Name)
	if f.Runtime != "" {
		problem.OneOf(&ps, "runtime", f.Runtime, ProcessRuntime, ContainerRuntime)
	}
	ps.Duration("boot_timeout", f.BootTimeout)
	if f.Bastion != (Login{}) {
		ps.Nest("bastion", f.Bastion.problems())
		if len(f.Hosts) == 0 {
			ps.Addf("bastion", "is set, but the fleet has no hosts to reach through it. Add hosts, or remove the bastion")
		}
	}
	return slices.Concat(ps, f.hostProblems(), f.sizeProblems())
}

func (f Fleet) hostsByRole() map[Role]int {
	counts := map[Role]int{}
	for _, host := range f.Hosts {
		counts[host.Role]++
	}
	return counts
}

// missingRoles lists the roles that a run of a started target needs and byRole lacks. It is empty
// if a role is misspelt: that is reported already, and may be the missing one.
func missingRoles[T any](byRole map[Role]T) []Role {
	for role := range byRole {
		if !slices.Contains(roles, role) {
			return nil
		}
	}
	return slices.DeleteFunc([]Role{GeneratorRole, TargetRole}, func(role Role) bool {
		_, present := byRole[role]
		return present || len(byRole) == 0
	})
}

func (f Fleet) hostProblems() problem.List {
	var ps problem.List
	names := map[string]bool{}
	target := slices.IndexFunc(f.Hosts, func(h Host) bool { return h.Role == TargetRole })
	for i, host := range f.Hosts {
		ps.Nest(hostField(i), host.problems())
		if names[host.Name] {
			ps.Addf(hostField(i)+".name", "%q is taken by an earlier host. Give each host its own name", host.Name)
		}
		names[host.Name] = true
		if host.Role == TargetRole && i != target {
			ps.Addf(hostField(i)+".role", "cannot be %q, because the host %q has that role already. A fleet has one such host, on which the targets take turns", TargetRole, f.Hosts[target].Name)
		}
	}
	// Generators alone are enough for targets that are only a URL.
	for _, role := range missingRoles(f.hostsByRole()) {
		if role == GeneratorRole || f.hostsByRole()[OriginRole] > 0 {
			ps.Addf("hosts", "must include one with role = %q. Several hosts may share an address", role)
		}
	}
	return ps
}

func (f Fleet) sizeProblems() problem.List {
	var ps problem.List
	hosts := f.hostsByRole()
	for _, role := range slices.Sorted(maps.Keys(f.Sizes)) {
		size, field := f.Sizes[role], sizeField(role)
		switch {
		case !slices.Contains(roles, role):
			ps.Addf(field, "must be named for a role. %s", problem.Choices(role, roles))
		case role == TargetRole && size.Count != 1:
			ps.Addf(field+".count", "must be 1, not %d: targets take turns on one host", size.Count)
		case len(f.Hosts) > 0 && size.Count > hosts[role]:
			ps.Addf(field+".count", "is %d, but the number of hosts with that role is %d. Add hosts, or lower the count", size.Count, hosts[role])
		default:
			ps.Between(field+".count", float64(size.Count), 1, maxOrigins)
		}
		ps.Between(field+".cores", float64(size.Cores), 1, maxCPUs)
		checkMemory(&ps, field+".memory", size.Memory, "8GB")
	}
	if len(f.Hosts) == 0 {
		for _, role := range missingRoles(f.Sizes) {
			ps.Addf("sizes", "must include %q, since a run needs a machine with that role", role)
		}
	}
	return ps
}

func (h Host) problems() problem.List {
	ps := append(h.Login.problems(), problem.OfName(h.Name)...)
	problem.OneOf(&ps, "role", h.Role, roles...)
	if h.LoadAddress != "" {
		if ip, err := netip.ParseAddr(h.LoadAddress); err != nil || ip.IsUnspecified() || ip.IsMulticast() || ip.Zone() != "" {
			ps.Addf("load_address", `must be one of the host's IP addresses, without a port, such as "10.0.0.5", not %q`, h.LoadAddress)
		}
	}
	return ps
}

// problems never quotes a key's field, which may hold a secret by mistake.
func (l Login) problems() problem.List {
	var ps problem.List
	host, port, err := net.SplitHostPort(withSSHPort(l.Address))
	if n, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || n == 0 || !isHost(host) {
		ps.Addf("address", `must be a host with an optional port, such as "192.0.2.10:22", not %q`, l.Address)
	}
	if strings.ContainsFunc(l.User, problem.IsControl) {
		ps.Addf("user", "must not contain control characters")
	}
	switch {
	case strings.Contains(l.PrivateKeyFile, "PRIVATE KEY--"):
		ps.Addf("private_key_file", "must be the path of a key, not the key itself")
	case strings.HasSuffix(l.PrivateKeyFile, ".pub"):
		ps.Addf("private_key_file", `names a public key. Leave out ".pub"`)
	}
	if l.HostKey != "" {
		if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(l.HostKey)); err != nil {
			ps.Addf("host_key", `must be a whole public key, as in the host's /etc/ssh/ssh_host_ed25519_key.pub`)
		}
	}
	return ps
}
