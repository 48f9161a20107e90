package main

import (
	"context"
	"errors"
	"fmt"
	"html"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// debian is a package from the machine's apt sources. It is unpacked with the
// dependencies that the machine lacks, so no maintainer script runs and no service starts.
type debian struct {
	pkg  string
	file string // the executable's path within the package
}

func (debian) String() string { return "Debian's packages" }

func (debian) usable(b *toolbox) error {
	if len(b.onMachine("apt-get")) == 0 || len(b.onMachine("dpkg")) == 0 {
		return errors.New("this machine lacks apt-get or dpkg")
	}
	return nil
}

// aptConfig keeps apt's writes in a private folder, so that it needs no root.
// The hooks go too, since they maintain the system's own caches.
const aptConfig = `#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
Dir::State::lists "%[1]s/lists";
Dir::Cache "%[1]s/cache";
Dir::Cache::archives "archives";
Debug::NoLocking "true";
Acquire::Languages "none";
APT::Install-Recommends "false";
`

func (d debian) install(ctx context.Context, b *toolbox, _, dir string) (installed, error) {
	debs, err := d.download(ctx, b)
	if err != nil {
		return installed{}, err
	}
	for _, deb := range debs {
		// A newer C library would not match the machine's own loader.
		if strings.HasPrefix(filepath.Base(deb), "libc6") {
			continue
		}
		if err := runQuietly(command(ctx, "dpkg", "-x", deb, dir)); err != nil {
			return installed{}, err
		}
	}
	if err := errors.Join(dropSetID(dir), os.RemoveAll(filepath.Join(b.dir, "apt", "cache"))); err != nil {
		return installed{}, err
	}
	env, err := unpackedEnv(dir)
	return installed{path: filepath.Join(dir, d.file), env: env}, err
}

// dropSetID keeps a package that root unpacks from leaving a way to root in the checkout.
func dropSetID(dir string) error {
	return filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || !info.Mode().IsRegular() || info.Mode()&(fs.ModeSetuid|fs.ModeSetgid) == 0 {
			return err
		}
		return os.Chmod(path, info.Mode().Perm())
	})
}

// download returns the archives of the package and of its missing dependencies.
func (d debian) download(ctx context.Context, b *toolbox) ([]string, error) {
	state := filepath.Join(b.dir, "apt")
	archives := filepath.Join(state, "cache", "archives")
	if err := os.RemoveAll(archives); err != nil {
		return nil, err
	}
	for _, folder := range []string{filepath.Join(state, "lists"), archives} {
		if err := os.MkdirAll(filepath.Join(folder, "partial"), 0o755); err != nil {
			return nil, err
		}
	}
	config := filepath.Join(state, "apt.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, aptConfig, state), 0o644); err != nil {
		return nil, err
	}
	apt := func(args ...string) error {
		return runQuietly(command(ctx, "apt-get", append([]string{"--quiet", "--config-file", config}, args...)...))
	}
	var stale error
	if !b.aptUpdated {
		// One dead third-party source fails the update, though the lists that matter arrived.
		stale = apt("update")
		b.aptUpdated = stale == nil
	}
	if err := apt("install", "--download-only", "--reinstall", "--yes", d.pkg); err != nil {
		return nil, errors.Join(stale, err)
	}
	return glob(archives, "*.deb"), nil
}

// unpackedEnv returns the settings under which a program finds the libraries and fonts below root.
func unpackedEnv(root string) ([]string, error) {
	var env, libraries []string
	// Debian keeps PulseAudio's shared half, which Chromium links, in a subfolder, and sudo's too.
	for _, pattern := range []string{"lib/*-linux-*", "usr/lib/*-linux-*", "usr/lib/*-linux-*/pulseaudio", "usr/libexec/sudo"} {
		libraries = append(libraries, glob(root, pattern)...)
	}
	if len(libraries) > 0 {
		env = append(env, "LD_LIBRARY_PATH="+strings.Join(libraries, ":"))
	}
	if fonts := glob(root, "usr/share/fonts"); len(fonts) > 0 {
		config := filepath.Join(root, "fonts.conf")
		if err := os.WriteFile(config, fmt.Appendf(nil, fontConfig, html.EscapeString(root)), 0o644); err != nil {
			return nil, err
		}
		env = append(env, "FONTCONFIG_FILE="+config)
	}
	return env, nil
}

const fontConfig = `<fontconfig>
  <include ignore_missing="yes">/etc/fonts/fonts.conf</include>
  <dir>%[1]s/usr/share/fonts</dir>
  <cachedir>%[1]s/font-cache</cachedir>
</fontconfig>
`

// glob matches below dir, whose own name may contain pattern characters.
func glob(dir, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(dir), pattern) // fails only for a malformed pattern
	for i, match := range matches {
		matches[i] = filepath.Join(dir, match)
	}
	return matches
}

// debianEngine is Debian's dockerd, set to find the programs that its
// dependencies bring: containerd, runc and iptables.
type debianEngine struct{ debian }

func (d debianEngine) install(ctx context.Context, b *toolbox, name, dir string) (installed, error) {
	got, err := d.debian.install(ctx, b, name, dir)
	if err != nil {
		return installed{}, err
	}
	got.env = append(got.env, fmt.Sprintf("PATH=%[1]s/usr/sbin:%[1]s/usr/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", dir))
	// Containers find each other by name through iptables, whose link a maintainer script would make.
	if extensions := glob(dir, "usr/lib/*-linux-*/xtables"); len(extensions) > 0 {
		got.env = append(got.env, "XTABLES_LIBDIR="+extensions[0])
		err = os.Symlink("iptables-nft", filepath.Join(dir, "usr/sbin/iptables"))
	}
	return got, err
}

// debianApache is Debian's Apache, set to say where its modules are. One config serves
// an installed and an unpacked copy: it loads ${APACHE_MODULES}/mod_NAME.so, its target
// sets that variable to /usr/lib/apache2/modules, and an unpacked copy's wrapper overrides it.
type debianApache struct{ debian }

func (d debianApache) install(ctx context.Context, b *toolbox, name, dir string) (installed, error) {
	got, err := d.debian.install(ctx, b, name, dir)
	got.env = append(got.env, "APACHE_MODULES="+filepath.Join(dir, "usr/lib/apache2/modules"))
	return got, err
}

// debianQEMU is Debian's qemu, set to find its modules and its firmware.
type debianQEMU struct{ debian }

func (d debianQEMU) install(ctx context.Context, b *toolbox, name, dir string) (installed, error) {
	got, err := d.debian.install(ctx, b, name, dir)
	for _, modules := range glob(dir, "usr/lib/*-linux-*/qemu") {
		got.env = append(got.env, "QEMU_MODULE_DIR="+modules)
	}
	for _, firmware := range []string{"usr/share/qemu", "usr/share/seabios"} {
		got.args = append(got.args, "-L", filepath.Join(dir, firmware))
	}
	return got, err
}
