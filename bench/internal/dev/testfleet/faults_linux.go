package testfleet

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// Silence drops every packet to and from a host, and resets no connection.
func (f *Fleet) Silence(host string) (restore func()) {
	h := f.host(host)
	return f.fault(func() error { return f.slot.unplug(h.name) }, func() error { return f.slot.plug(h.name) })
}

// StopSSH makes a host refuse new logins, as it would while booting.
func (f *Fleet) StopSSH(host string) (restore func()) {
	h := f.host(host)
	return f.fault(func() error { return h.tell("stop") }, func() error { return h.startSSH(context.Background()) })
}

// Unauthorize makes a host refuse the fleet's key.
func (f *Fleet) Unauthorize(host string) (restore func()) {
	return f.mountOver(host, "/etc/authorized_keys", `"$MOUNT" --bind /dev/null "$OVER"`)
}

// LimitDisk covers a host's folder, such as its Home or /tmp, with an empty
// disk of the given size. Only Path and Exec see what is on it.
func (f *Fleet) LimitDisk(host, dir string, bytes int64) (restore func()) {
	// The disk is made aside, so that a checkout with its programs, or the homes, stay in sight if they lie below the folder.
	return f.mountOver(host, dir, fmt.Sprintf(`
		disk=$(mktemp -d -p /run)
		"$MOUNT" -t tmpfs -o size=%d tmpfs "$disk"
		for kept in "$CHECKOUT" "$DIR"; do
			case $kept in "$OVER"/*)
				mkdir -p "$disk${kept#"$OVER"}"
				"$MOUNT" --rbind "$kept" "$disk${kept#"$OVER"}"
			esac
		done
		"$MOUNT" --rbind "$disk" "$OVER"`, bytes))
}

// LimitWork leaves a host only that much room for workdirs. LimitDisk's disks are
// in memory, so an agent would turn from /tmp to /var/tmp unless that is covered too.
func (f *Fleet) LimitWork(host string, bytes int64) (restore func()) {
	restoreVar, restoreTemp := f.LimitDisk(host, "/var/tmp", bytes), f.LimitDisk(host, "/tmp", bytes)
	return func() {
		restoreTemp()
		restoreVar()
	}
}

func (f *Fleet) mountOver(host, path, script string) (restore func()) {
	run := func(argv ...string) error {
		_, err := f.Exec(host, argv...)
		return err
	}
	return f.fault(
		func() error {
			return run("env", "MOUNT="+f.programs.mount, "CHECKOUT="+f.programs.checkout, "DIR="+f.host(host).dir, "OVER="+path, "sh", "-ec", script)
		},
		func() error { return run("umount", "--lazy", path) },
	)
}

// Kill ends a host for good. Its peers see their connections close; for a loss
// of power, which tells nobody, call Silence first.
func (f *Fleet) Kill(host string) {
	h := f.host(host)
	f.do(func() error {
		defer h.halt()
		return errors.Join(killAll(h.namespace), f.slot.unplug(h.name))
	})
}

// fault applies a change, and returns a function that undoes it once.
func (f *Fleet) fault(apply, undo func() error) (restore func()) {
	f.do(apply)
	return sync.OnceFunc(func() { f.do(undo) })
}
