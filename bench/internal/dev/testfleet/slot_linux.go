package testfleet

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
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
