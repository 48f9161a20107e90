package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// dockerPrograms make the private engine that the container tests start.
var dockerPrograms = []program{
	{
		name: "dockerd", versionFlag: "--version", banner: regexp.MustCompile(`Docker version \d`),
		sources: []source{debianEngine{debian{"docker.io", "usr/sbin/dockerd"}}},
	},
	{
		name: "docker", versionFlag: "--version", banner: regexp.MustCompile(`Docker version \d`),
		// Debian 13 moved the client to a package of its own.
		sources: []source{debian{"docker-cli", "usr/bin/docker"}, debian{"docker.io", "usr/bin/docker"}},
	},
	{
		name: "docker-compose", versionFlag: "version", banner: regexp.MustCompile(`Docker Compose version (v?[2-9]|dev)`),
		sources: []source{conda{"docker-compose"}},
	},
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
