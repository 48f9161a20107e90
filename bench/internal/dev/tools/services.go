package main

import (
	"context"
	"path/filepath"
	"regexp"
)

// services are the servers that examples measure and tests talk to.
var services = []program{
	{
		name: "apache2", versionFlag: "-v", banner: regexp.MustCompile(`Server version: Apache/2\.4`),
		sources: []source{debianApache{debian{"apache2-bin", "usr/sbin/apache2"}}},
	},
	{
		name: "weed", versionFlag: "version", banner: regexp.MustCompile(`(?m)^version \S+ +\d`),
		sources: []source{conda{"seaweedfs"}},
	},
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
