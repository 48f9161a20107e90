package main

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed setup.sh
var setupScript string

// bootstrap holds mmdebstrap's arguments, up to the folder that it fills.
var bootstrap = []string{
	"--variant=essential",
	"--include=linux-image-cloud-amd64,tiny-initramfs,kmod,systemd-sysv,dbus,dbus-user-session,libpam-systemd,login,passwd",
	"--include=openssh-server,openssh-client,sudo,iproute2,mount,make,haproxy,nginx",
	"--dpkgopt=force-unsafe-io",
	`--customize-hook=chroot "$1" sh -c "$VM_SETUP"`,
	"trixie",
}

// An image is the folder that holds the guest's kernel and root disk.
type image string

func (i image) file(name string) string { return filepath.Join(string(i), name) }

// cachedImage builds the image unless dir has one from the same recipe.
func cachedImage(ctx context.Context, out io.Writer, dir string) (image, error) {
	recipe := sha256.Sum256(fmt.Append(nil, bootstrap, setupScript))
	cached := image(filepath.Join(dir, fmt.Sprintf("image-%x", recipe[:6])))
	if _, err := os.Stat(string(cached)); err == nil {
		return cached, nil
	}
	if os.Geteuid() != 0 {
		return "", errors.New("the guest's image has not been built yet, and building it needs root; run `.ci/as-root make test-vm`")
	}
	fmt.Fprintln(out, "vm: building the guest's image from Debian's packages, which is needed only once")
	// The folder is closed to others, since the system in it has setuid programs.
	scratch, err := os.MkdirTemp(dir, "build-")
	if err != nil {
		return "", err
	}
	fresh, system := image(filepath.Join(scratch, "image")), filepath.Join(scratch, "system")
	cmd := command(ctx, "mmdebstrap", append(bootstrap, system)...)
	cmd.Env = append(cmd.Environ(), "VM_SETUP="+setupScript)
	if err := runQuietly(cmd); err != nil {
		// It is not removed here: if mmdebstrap was killed, the machine's own /dev or /sys may still be mounted in it.
		return "", fmt.Errorf("%w\nWhat was built so far is in %s", err, scratch)
	}
	defer os.RemoveAll(scratch)
	if err := fresh.pack(ctx, system); err != nil {
		return "", err
	}
	return cached, os.Rename(string(fresh), string(cached))
}

// pack makes the image from an installed system.
func (i image) pack(ctx context.Context, system string) error {
	if err := copyFile(filepath.Join(system, "vmlinuz"), i.file("vmlinuz"), 0o644); err != nil {
		return err
	}
	return makeDisk(ctx, system, i.file("root.img"))
}

// makeDisk writes a sparse disk that holds a copy of a folder.
func makeDisk(ctx context.Context, folder, disk string) error {
	return runQuietly(exec.CommandContext(ctx, "mke2fs", "-q", "-F", "-t", "ext4", "-d", folder, disk, "4G"))
}
