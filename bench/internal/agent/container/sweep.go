//go:build linux

package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/prometheus/procfs"
)

const (
	ownerLabel = "bench.owner"
	stackLabel = "bench.stack"
	builtLabel = "bench.built"
)

// kinds says how to list and remove what a stack has, in the order of removal.
var kinds = []struct {
	name, identifier string
	list, remove     tool
}{
	{"containers", "{{.ID}}", docker.with("container", "ls", "--all"), docker.with("container", "rm", "--force", "--volumes")},
	{"networks", "{{.ID}}", docker.with("network", "ls"), docker.with("network", "rm")},
	{"volumes", "{{.Name}}", docker.with("volume", "ls"), docker.with("volume", "rm")},
}

// Sweep removes the containers, networks and volumes of dead callers. Without
// an engine that this user can reach, there is nothing to do.
func Sweep(ctx context.Context) error {
	if _, err := serverVersion(ctx); err != nil {
		return ctx.Err()
	}
	return sweep(ctx)
}

// Purge is Sweep, and also removes the images that Prepare built and no container uses.
func Purge(ctx context.Context) error {
	if _, err := serverVersion(ctx); err != nil {
		return ctx.Err()
	}
	swept := sweep(ctx)
	if _, err := docker.run(ctx, "image", "prune", "--all", "--force", "--filter", "label="+builtLabel); err != nil {
		return errors.Join(swept, fmt.Errorf("remove built images: %w", err))
	}
	return swept
}

func sweep(ctx context.Context) error {
	me, err := self()
	if err != nil {
		return err
	}
	return removeLabelled(ctx, ownerLabel, func(label string) bool {
		other, err := parseOwner(label)
		return err == nil && me.outlived(other)
	})
}

// removeLabelled removes whatever has the label, with a value that is chosen.
func removeLabelled(ctx context.Context, label string, chosen func(value string) bool) error {
	var errs []error
	for _, kind := range kinds {
		find := func() ([]string, error) {
			format := fmt.Sprintf("%s {{.Label %q}}", kind.identifier, label)
			out, err := kind.list.query(ctx, "--filter", "label="+label, "--format", format)
			var found []string
			for line := range strings.Lines(out) {
				if id, value, _ := strings.Cut(strings.TrimSpace(line), " "); chosen(value) {
					found = append(found, id)
				}
			}
			return found, err
		}
		found, err := find()
		if len(found) > 0 {
			if _, err = kind.remove.run(ctx, found...); err != nil {
				// Another sweep may have been quicker.
				if left, again := find(); again == nil && len(left) == 0 {
					continue
				}
			}
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("remove %s: %w", kind.name, err))
		}
	}
	return errors.Join(errs...)
}

// An owner is the process that started a stack. An engine can serve several
// machines and PID namespaces, and outlasts boots, so a PID alone names nobody.
type owner struct {
	host, boot string
	namespace  uint32
	pid        int
	// started is in ticks since boot, and tells a reused PID apart.
	started uint64
}

const ownerFormat = "%s %s %d %d %d"

func (o owner) String() string {
	return strings.ReplaceAll(fmt.Sprintf(ownerFormat, o.host, o.boot, o.namespace, o.pid, o.started), " ", "/")
}

func parseOwner(label string) (owner, error) {
	var o owner
	_, err := fmt.Sscanf(strings.ReplaceAll(label, "/", " "), ownerFormat, &o.host, &o.boot, &o.namespace, &o.pid, &o.started)
	return o, err
}

var self = sync.OnceValues(func() (owner, error) {
	proc, err := procfs.Self()
	if err != nil {
		return owner{}, fmt.Errorf("identify this process: %w", err)
	}
	host, hostErr := os.Hostname()
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	stat, statErr := proc.Stat()
	namespaces, err := proc.Namespaces()
	if err := errors.Join(hostErr, bootErr, statErr, err); err != nil {
		return owner{}, fmt.Errorf("identify this process: %w", err)
	}
	return owner{host, strings.TrimSpace(string(boot)), namespaces["pid"].Inode, proc.PID, stat.Starttime}, nil
})

// outlived reports whether o can tell for certain that the other is dead.
func (o owner) outlived(other owner) bool {
	switch {
	case other.host != o.host || other.pid <= 0:
		return false
	case other.boot != o.boot:
		return true
	case other.namespace != o.namespace:
		return false
	}
	proc, err := procfs.NewProc(other.pid)
	if err != nil {
		// /proc may hide the processes of other users.
		return errors.Is(syscall.Kill(other.pid, 0), syscall.ESRCH)
	}
	stat, err := proc.Stat()
	return err == nil && (stat.Starttime != other.started || stat.State == "Z")
}
