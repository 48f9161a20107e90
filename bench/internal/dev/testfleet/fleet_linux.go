// Package testfleet makes a fleet on this machine: six hosts and a bastion, each
// a set of namespaces with its own OpenSSH server. It needs Linux and root.
//
// A host has its own network, name, users, homes, /run and /tmp. It shares the
// other files, the processes, the cgroups and systemd with the machine.
//
// It imports spec and testparts.
package testfleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// The hosts. All but Origin4 are Direct.
const (
	Generator = "generator" // logs in as Sudoer
	Target    = "target"    // logs in as Sudoer, and has a load address
	Origin1   = "origin-1"  // has ECDSA and RSA host keys too
	Origin2   = "origin-2"
	Origin3   = "origin-3"
	Origin4   = "origin-4" // answers only through the bastion
	Bastion   = "bastion"  // logs in as Guest
)

// The users. Each is on every host, and accepts the fleet's key.
const (
	Root   = "root"
	Sudoer = "bench" // has sudo without a password
	Guest  = "guest" // has no sudo
)

// layout gives each host's place. The numbers are the last byte of an address.
var layout = []place{
	{name: Bastion, user: Guest, number: 2},
	{name: Generator, role: spec.GeneratorRole, user: Sudoer, number: 10},
	{name: Target, role: spec.TargetRole, user: Sudoer, number: 20, loadNumber: 120},
	{name: Origin1, role: spec.OriginRole, user: Root, number: 31, allKeyTypes: true},
	{name: Origin2, role: spec.OriginRole, user: Root, number: 32},
	{name: Origin3, role: spec.OriginRole, user: Root, number: 33},
	{name: Origin4, role: spec.OriginRole, user: Root, number: 34, hidden: true},
}

type place struct {
	name, user          string
	role                spec.Role
	number, loadNumber  byte
	hidden, allKeyTypes bool
}

// Fleet is a running fleet. A method that returns no error leaves it for Close
// to report, and a host's name that is not one of the constants is a panic.
type Fleet struct {
	// Spec has pinned host keys, and KeyFile for every login.
	Spec spec.Fleet
	// KeyPEM is the private key that every user accepts, and KeyFile holds it.
	KeyPEM  []byte
	KeyFile string

	slot     *slot
	programs programs
	hosts    map[string]*host

	mu     sync.Mutex
	errs   []error
	closed bool
}

// Start makes a fleet that lasts as long as the test.
func Start(t testing.TB) *Fleet {
	t.Helper()
	testparts.Root(t)
	for _, name := range programNames {
		testparts.Program(t, name)
	}
	f, err := New(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := f.Close(); err != nil {
			t.Error(err)
		}
	})
	return f
}

// New makes a fleet, after removing those whose owners were killed. It must be
// called from within the checkout.
func New(ctx context.Context) (*Fleet, error) {
	if os.Geteuid() != 0 {
		return nil, errors.New("the test fleet needs root, to make network namespaces; put .ci/as-root before the command")
	}
	programs, err := findPrograms()
	if err != nil {
		return nil, err
	}
	if err := sweep(programs.ip); err != nil {
		return nil, fmt.Errorf("remove an abandoned test fleet: %w", err)
	}
	slot, err := claim(programs.ip)
	if err != nil {
		return nil, err
	}
	f := &Fleet{slot: slot, programs: programs, hosts: map[string]*host{}}
	if err := f.build(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("make the test fleet: %w", err), f.Close())
	}
	return f, nil
}

func (f *Fleet) build(ctx context.Context) error {
	key, err := newEd25519()
	if err != nil {
		return err
	}
	f.KeyPEM, f.KeyFile = key.pem, f.slot.path("id_ed25519")
	if err := errors.Join(os.WriteFile(f.KeyFile, key.pem, 0o600), f.programs.stage(f.slot.path("private")), f.slot.wire()); err != nil {
		return err
	}
	var boots errgroup.Group
	for _, place := range layout {
		h := &host{place: place, dir: f.slot.path(place.name), namespace: f.slot.namespace(place.name), address: f.slot.address(place.number)}
		f.hosts[h.name] = h
		boots.Go(func() error {
			if err := h.writeFiles(f.programs, key.public); err != nil {
				return err
			}
			return h.boot(ctx, f.programs)
		})
	}
	if err := boots.Wait(); err != nil {
		return err
	}
	f.Spec = spec.Fleet{Name: "rehearsal", Bastion: f.Login(Bastion)}
	for _, place := range layout[1:] {
		host := spec.Host{Name: place.name, Role: place.role, Login: f.Login(place.name), Direct: !place.hidden}
		if place.loadNumber != 0 {
			host.LoadAddress = f.slot.address(place.loadNumber).String()
		}
		f.Spec.Hosts = append(f.Spec.Hosts, host)
	}
	return nil
}

// Login returns the way in to a host.
func (f *Fleet) Login(host string) spec.Login {
	h := f.host(host)
	return spec.Login{Address: h.address.String() + ":22", User: h.user, PrivateKeyFile: f.KeyFile, HostKey: h.publicKeys[0]}
}

// HostKeys returns a host's public keys, beginning with the pinned one.
func (f *Fleet) HostKeys(host string) []string { return f.host(host).publicKeys }

// Home returns the home folder of the user that a host's Login names. The path is the same on the host.
func (f *Fleet) Home(host string) string { return f.HomeOf(host, f.host(host).user) }

// HomeOf returns the home folder of any user.
func (f *Fleet) HomeOf(host, user string) string { return f.host(host).home(user) }

func (f *Fleet) host(name string) *host {
	h, ok := f.hosts[name]
	if !ok {
		panic("testfleet: no host is named " + name)
	}
	return h
}

// do makes a change, unless the fleet is gone and its names may be another's.
func (f *Fleet) do(change func() error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.closed {
		f.errs = append(f.errs, change())
	}
}

// Close ends every process of the fleet, and removes its network and files.
func (f *Fleet) Close() error {
	f.do(func() error {
		f.closed = true
		for _, h := range f.hosts {
			h.halt()
		}
		return f.slot.remove()
	})
	return errors.Join(f.errs...)
}

// Exec runs a command on a host as root, without SSH, and returns all that it prints.
func (f *Fleet) Exec(host string, argv ...string) (string, error) {
	pid := strconv.Itoa(f.host(host).first.Process.Pid)
	cmd := exec.Command(f.programs.nsenter, append([]string{"--target", pid, "--net", "--mount", "--uts", "--"}, argv...)...)
	cmd.Env = []string{"PATH=" + f.programs.path(), "HOME=" + f.HomeOf(host, Root)}
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%q on %s: %w: %s", argv, host, err, out)
	}
	return string(out), err
}

// Path returns where this machine sees a living host's file.
func (f *Fleet) Path(host, path string) string {
	return fmt.Sprintf("/proc/%d/root%s", f.host(host).first.Process.Pid, path)
}

// Processes returns what runs on a host, apart from the host itself and its SSH server.
func (f *Fleet) Processes(host string) (pids []int) {
	h := f.host(host)
	for _, p := range members(h.namespace) {
		if name, err := p.Comm(); err == nil && p.PID != h.first.Process.Pid && !strings.HasPrefix(name, "sshd") {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

// Leftovers describes each process on the hosts, and each file in their homes and /tmp.
func (f *Fleet) Leftovers() (found []string) {
	for _, place := range layout {
		h := f.host(place.name)
		for _, pid := range f.Processes(h.name) {
			command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
			found = append(found, fmt.Sprintf("%s: process %d: %s", h.name, pid, strings.ReplaceAll(string(command), "\x00", " ")))
		}
		for _, pattern := range []string{"home/*/*", "tmp/*"} {
			files, _ := filepath.Glob(h.path(pattern)) // the pattern is well formed
			for _, file := range files {
				// A checkout in /tmp has a mount point there.
				if file = strings.TrimPrefix(file, h.dir); !strings.HasPrefix(f.programs.checkout+"/", file+"/") {
					found = append(found, h.name+": file "+file)
				}
			}
		}
	}
	return found
}
