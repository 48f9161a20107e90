package testfleet

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

var programNames = []string{"sshd", "sudo", "ip", "nsenter", "mount"}

// programs holds the paths of what a fleet is made of.
type programs struct {
	sshd, sudo, ip, nsenter, mount string

	checkout string
	// layer, if set, is a folder that each host lays over /usr.
	layer string
}

func findPrograms() (programs, error) {
	checkout, found := testparts.Checkout()
	if !found {
		return programs{}, errors.New("the test fleet must be started from within the checkout")
	}
	p := programs{checkout: checkout}
	var errs []error
	find := func(name string) string {
		path, err := testparts.Find(name)
		errs = append(errs, err)
		return path
	}
	p.sshd, p.sudo, p.ip, p.nsenter, p.mount = find("sshd"), find("sudo"), find("ip"), find("nsenter"), find("mount")
	return p, errors.Join(errs...)
}

func (p *programs) tools(names ...string) string {
	return filepath.Join(p.checkout, ".tools", filepath.Join(names...))
}

// path is PATH on a host. /run/bin holds the sudo that works there.
func (p *programs) path() string {
	return "/run/bin:" + p.tools("bin") + ":/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
}

// stage makes a layer of the packages that were only unpacked, since sshd and
// sudo look for their helpers under /usr. It is a copy because sudo must be
// root's and setuid, which is also why nobody else may enter the folder.
func (p *programs) stage(private string) error {
	if err := os.Mkdir(private, 0o700); err != nil {
		return err
	}
	layer := filepath.Join(private, "usr")
	for _, program := range []struct {
		path *string
		file string
		mode fs.FileMode
	}{{&p.sshd, "sbin/sshd", 0o755}, {&p.sudo, "bin/sudo", 0o755 | fs.ModeSetuid}} {
		pkg := p.tools("pkg", filepath.Base(program.file))
		if !exists(filepath.Join(pkg, "usr", program.file)) {
			continue
		}
		const script = `umask 022; mkdir -p "$1"; cd "$2"
			for dir in lib usr/lib usr/libexec usr/bin usr/sbin; do [ ! -d $dir ] || cp -R $dir "$1"; done`
		if out, err := exec.Command("sh", "-ec", script, "sh", layer, pkg).CombinedOutput(); err != nil {
			return fmt.Errorf("copy %s: %w: %s", pkg, err, out)
		}
		if err := os.Chmod(filepath.Join(layer, program.file), program.mode); err != nil {
			return err
		}
		p.layer, *program.path = layer, "/usr/"+program.file
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
