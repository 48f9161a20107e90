package main

import (
	"context"
	"fmt"
	"go/version"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// A program is something that the checkout runs but does not build.
type program struct {
	name        string
	versionFlag string
	// banner matches what a working copy prints for versionFlag. The exit
	// status does not tell: wrk exits with 1.
	banner *regexp.Regexp
	// accept, if set, judges the banner's first group.
	accept  func(string) error
	sources []source // in order of preference
}

func newProgram(name, versionFlag, banner string, sources ...source) program {
	return program{name: name, versionFlag: versionFlag, banner: regexp.MustCompile(banner), sources: sources}
}

var catalog = []program{
	newProgram("terraform", "version", `(?m)^(Terraform|OpenTofu) v[1-9]`, conda{"terraform"}, terraformRelease{"1.15.5"}),
	// A Terraform that has actions, whichever one is on PATH.
	newProgram("terraform-actions", "version", `(?m)^Terraform v1\.(1[4-9]|[2-9]\d)`, renamed{conda{"terraform=1.15.5"}, "terraform"}, terraformRelease{"1.15.5"}),
	newProgram("tofu", "version", `(?m)^OpenTofu v`, conda{"opentofu"}),
	{
		name: "chromium", versionFlag: "--version", banner: regexp.MustCompile(`(Chrom(?:e|ium) \d.*)`),
		accept: testparts.CheckChromium,
		// Debian's usr/bin/chromium is a script that only knows the system-wide paths.
		sources: []source{debian{"chromium", "usr/lib/chromium/chromium"}},
	},

	// The built-in proxies. conda-forge lacks HAProxy. Debian lacks the last two, or has them too old.
	newProgram("haproxy", "-v", `HA-?Proxy version`, debian{"haproxy", "usr/sbin/haproxy"}),
	newProgram("nginx", "-v", `nginx version:`, debian{"nginx", "usr/sbin/nginx"}, conda{"nginx"}),
	newProgram("traefik", "version", `(?m)^Version:\s+v?(3\.([4-9]|\d\d)|[4-9])`, conda{"traefik"}),
	newProgram("caddy", "version", `^v?2\.\d+`, conda{"caddy"}),

	// The servers that examples measure and tests talk to.
	newProgram("apache2", "-v", `Server version: Apache/2\.4`, debianApache{debian{"apache2-bin", "usr/sbin/apache2"}}),
	newProgram("weed", "version", `(?m)^version \S+ +\d`, conda{"seaweedfs"}),

	// What the GitHub action needs of its runner.
	newProgram("jq", "--version", `^jq-\d`, debian{"jq", "usr/bin/jq"}, conda{"jq"}),

	// The generators that the engine is measured beside.
	newProgram("wrk", "--version", `(?m)^wrk \S* ?\[`, debian{"wrk", "usr/bin/wrk"}),
	newProgram("h2load", "--version", `h2load nghttp2/`, debian{"nghttp2-client", "usr/bin/h2load"}),
	newProgram("vegeta", "-version", `Runtime: go`, goModule{"github.com/tsenart/vegeta/v12@v12.13.0"}),

	// What builds the programs that the sampler is tested on, and the profiler that it is checked against.
	// An unpacked Debian gcc would lack the C library's headers.
	newProgram("gcc", "--version", `Free Software Foundation`, conda{"gcc"}),
	newProgram("objcopy", "--version", `GNU objcopy`, conda{"binutils"}),
	newProgram("perf", "--version", `perf version \d`, debian{"linux-perf", "usr/bin/perf"}, conda{"linux-perf"}),

	// The test fleet's programs. It lays unpacked packages over /usr on its hosts, where they find their helpers.
	newProgram("sshd", "-V", `OpenSSH_\d`, debian{"openssh-server", "usr/sbin/sshd"}),
	newProgram("ssh", "-V", `OpenSSH_\d`, debian{"openssh-client", "usr/bin/ssh"}),
	// An unpacked copy is not setuid, and says only that to anyone but root.
	newProgram("sudo", "-V", `Sudo version|sudo-rs \d|setuid bit set`, debian{"sudo", "usr/bin/sudo"}),
	newProgram("ip", "-V", `ip utility`, debian{"iproute2", "bin/ip"}, debian{"iproute2", "usr/bin/ip"}),
	newProgram("nsenter", "--version", `from util-linux`, debian{"util-linux", "usr/bin/nsenter"}),
	newProgram("unshare", "--version", `from util-linux`, debian{"util-linux", "usr/bin/unshare"}),
	newProgram("mount", "--version", `from util-linux`, debian{"mount", "bin/mount"}, debian{"mount", "usr/bin/mount"}),

	// The private engine that the container tests start.
	newProgram("dockerd", "--version", `Docker version \d`, debianEngine{debian{"docker.io", "usr/sbin/dockerd"}}),
	// Debian 13 moved the client to a package of its own.
	newProgram("docker", "--version", `Docker version \d`,
		debian{"docker-cli", "usr/bin/docker"}, debian{"docker.io", "usr/bin/docker"}),
	newProgram("docker-compose", "version", `Docker Compose version (v?[2-9]|dev)`, conda{"docker-compose"}),

	// What builds and boots the virtual machine of make test-vm.
	newProgram("qemu-system-x86_64", "--version", `QEMU emulator version`, debianQEMU{debian{"qemu-system-x86", "usr/bin/qemu-system-x86_64"}}),
	newProgram("mmdebstrap", "--version", `mmdebstrap \d`, debian{"mmdebstrap", "usr/bin/mmdebstrap"}),
	newProgram("mke2fs", "-V", `mke2fs \d`, debian{"e2fsprogs", "sbin/mke2fs"}, debian{"e2fsprogs", "usr/sbin/mke2fs"}),

	// The linters. Actionlint passes each script of .github to the shellcheck on PATH.
	newProgram("actionlint", "-version", `(?m)^built with go`,
		conda{"actionlint"}, goModule{"github.com/rhysd/actionlint/cmd/actionlint@v1.7.12"}),
	newProgram("shellcheck", "--version", `ShellCheck`, debian{"shellcheck", "usr/bin/shellcheck"}, conda{"shellcheck"}),
	{
		// conda-forge's build gives its version as (devel).
		name: "golangci-lint", versionFlag: "--version", banner: regexp.MustCompile(`version (?:v?2\.\S+|\(devel\)) built with (go[\d.]+)`),
		accept:  readsOurGo,
		sources: []source{conda{"golangci-lint=2.12"}, goModule{"github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2"}},
	},

	// What makes the archives and the provider's reference.
	newProgram("goreleaser", "--version", `(?i)goreleaser`,
		conda{"goreleaser"}, goModule{"github.com/goreleaser/goreleaser/v2@v2.15.1"}),
	newProgram("tfplugindocs", "--version", `tfplugindocs Version`,
		goModule{"github.com/hashicorp/terraform-plugin-docs/cmd/tfplugindocs@v0.25.0"}),
}

func lookUp(names []string) ([]program, error) {
	known := seq.Map(catalog, func(p program) string { return p.name })
	if len(names) == 0 {
		return nil, fmt.Errorf("name one or more of: %s", strings.Join(known, ", "))
	}
	programs := make([]program, len(names))
	for i, name := range names {
		at := slices.Index(known, name)
		if at < 0 {
			return nil, fmt.Errorf("unknown program %q; known: %s", name, strings.Join(known, ", "))
		}
		programs[i] = catalog[at]
	}
	return programs, nil
}

// check tells whether the file at path is a working copy of p. Being on PATH
// is not enough: it may be a version manager's empty shim, or lack a library.
func (p program) check(ctx context.Context, path string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := command(ctx, path, p.versionFlag)
	cmd.Env = append(cmd.Environ(), "CHECKPOINT_DISABLE=1")
	out, err := cmd.CombinedOutput()
	match := p.banner.FindSubmatch(out)
	switch {
	case match == nil && err != nil:
		return fmt.Errorf("%s does not run: %w: %s", path, err, tail(string(out)))
	case match == nil:
		return fmt.Errorf("%s is not a supported version: %s", path, tail(string(out)))
	case p.accept != nil:
		if err := p.accept(string(match[1])); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// readsOurGo tells whether a linter can type-check the toolchain's standard library.
func readsOurGo(builtWith string) error {
	if toolchain := runtime.Version(); version.Compare(version.Lang(builtWith), version.Lang(toolchain)) < 0 {
		return fmt.Errorf("built with %s, so it cannot read %s code", builtWith, toolchain)
	}
	return nil
}
