package testfleet

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const (
	slots = 256
	// stateDir is not /tmp, which each host covers with its own.
	stateDir = "/var/tmp"
	netnsDir = "/var/run/netns"
)

// A slot is a number, from which a fleet's folder, subnet and names all follow.
// Its owner holds a lock on the folder, so one that is not locked is abandoned.
type slot struct {
	number byte
	ip     string // the program
	lock   *os.File
}

func (s *slot) name() string { return fmt.Sprintf("benchfleet%d", s.number) }

func (s *slot) path(name string) string { return filepath.Join(stateDir, s.name(), name) }

func (s *slot) namespace(host string) string { return s.name() + "-" + host }

// address is in the range that is reserved for benchmarks.
func (s *slot) address(last byte) netip.Addr {
	return netip.AddrFrom4([4]byte{198, 18, s.number, last})
}

// claim takes a free slot at random, so that a stray client of the last fleet does not reach the next.
func claim(ip string) (*slot, error) {
	taken, err := net.InterfaceAddrs()
	if err != nil {
		return nil, err
	}
	for _, number := range rand.Perm(slots) {
		s := &slot{number: byte(number), ip: ip}
		if slices.ContainsFunc(taken, s.overlaps) {
			continue
		}
		err := os.Mkdir(s.path(""), 0o755)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		if err == nil && s.tryLock() {
			return s, s.lock.Chmod(0o755)
		}
	}
	return nil, errors.New("no subnet of 198.18.0.0/16 is free for a test fleet")
}

func (s *slot) overlaps(addr net.Addr) bool {
	prefix, err := netip.ParsePrefix(addr.String())
	return err == nil && prefix.Overlaps(netip.PrefixFrom(s.address(0), 24))
}

// tryLock succeeds only for a folder of root's that is still in place once it is locked.
func (s *slot) tryLock() bool {
	dir, err := os.OpenFile(s.path(""), os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return false
	}
	if syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		held, heldErr := dir.Stat()
		named, namedErr := os.Lstat(s.path(""))
		if heldErr == nil && namedErr == nil && os.SameFile(held, named) && held.Sys().(*syscall.Stat_t).Uid == 0 {
			s.lock = dir
			return true
		}
	}
	_ = dir.Close()
	return false
}

// sweep removes the fleets whose owners are gone.
func sweep(ip string) error {
	var errs []error
	for number := range slots {
		if s := (&slot{number: byte(number), ip: ip}); s.tryLock() {
			errs = append(errs, s.remove())
		}
	}
	return errors.Join(errs...)
}

// remove deletes whatever exists of a fleet. The folder goes last, so that a later sweep can finish the job.
func (s *slot) remove() error {
	defer s.lock.Close()
	if _, err := net.InterfaceByName(s.name()); err == nil {
		if err := s.batch("", "link delete "+s.name()); err != nil {
			return err
		}
	}
	paths, _ := filepath.Glob(filepath.Join(netnsDir, s.namespace("*"))) // the pattern is well formed
	for _, path := range paths {
		namespace := filepath.Base(path)
		if err := killAll(namespace); err != nil {
			return err
		}
		if err := s.batch("", "netns delete "+namespace); err != nil {
			return err
		}
	}
	return os.RemoveAll(s.path(""))
}

const (
	// switchName is the namespace of the bridge, where the machine's firewall does not apply.
	switchName       = "switch"
	controllerNumber = 1
)

// wire makes the namespaces, and plugs them and this machine into the bridge. No host has a route to anywhere else.
func (s *slot) wire() error {
	hub := s.namespace(switchName)
	machine := []string{
		"netns add " + hub,
		fmt.Sprintf("link add %s type veth peer name controller netns %s", s.name(), hub),
		fmt.Sprintf("address add %s/24 dev %s", s.address(controllerNumber), s.name()),
		"link set " + s.name() + " up",
	}
	bridge := []string{"link add name lan up type bridge", "link set dev controller master lan up"}
	for _, p := range layout {
		machine = append(machine, "netns add "+s.namespace(p.name))
		bridge = append(bridge,
			fmt.Sprintf("link add name %s type veth peer name eth0 netns %s", p.name, s.namespace(p.name)),
			"link set dev "+p.name+" master lan up")
	}
	if err := s.batch("", machine...); err != nil {
		return err
	}
	if err := s.batch(hub, bridge...); err != nil {
		return err
	}
	for _, p := range layout {
		host := []string{"link set lo up", fmt.Sprintf("address add %s/24 dev eth0", s.address(p.number)), "link set eth0 up"}
		if p.loadNumber != 0 {
			host = append(host, fmt.Sprintf("address add %s/24 dev eth0", s.address(p.loadNumber)))
		}
		if p.hidden {
			host = append(host, "route add blackhole "+s.address(controllerNumber).String())
		}
		if err := s.batch(s.namespace(p.name), host...); err != nil {
			return err
		}
	}
	return nil
}

// unplug takes a host's port off the bridge. Its link stays up, so nobody is told.
func (s *slot) unplug(host string) error {
	return s.batch(s.namespace(switchName), "link set dev "+host+" nomaster")
}

func (s *slot) plug(host string) error {
	if err := s.batch(s.namespace(switchName), "link set dev "+host+" master lan"); err != nil {
		return err
	}
	// A look-up that was failing meanwhile would fail the next connection too.
	if err := s.batch("", "neighbour flush dev "+s.name()); err != nil {
		return err
	}
	for _, p := range layout {
		if err := s.batch(s.namespace(p.name), "neighbour flush dev eth0"); err != nil {
			return err
		}
	}
	return nil
}

// batch runs commands of ip in a namespace, or on the machine if that is empty.
func (s *slot) batch(namespace string, commands ...string) error {
	args := []string{"-batch", "-"}
	if namespace != "" {
		args = append([]string{"-netns", namespace}, args...)
	}
	cmd := exec.Command(s.ip, args...)
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("ip %q: %w: %s", commands, err, bytes.TrimSpace(out))
	}
	return nil
}
