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

var catalog = append([]program{
	{
		name: "terraform", versionFlag: "version", banner: regexp.MustCompile(`(?m)^(Terraform|OpenTofu) v[1-9]`),
		sources: []source{conda{"terraform"}, terraformRelease{"1.15.5"}},
	},
	{
		name: "tofu", versionFlag: "version", banner: regexp.MustCompile(`(?m)^OpenTofu v`),
		sources: []source{conda{"opentofu"}},
	},
	{
		name: "haproxy", versionFlag: "-v", banner: regexp.MustCompile(`HA-?Proxy version`),
		sources: []source{debian{"haproxy", "usr/sbin/haproxy"}},
	},
	{
		name: "nginx", versionFlag: "-v", banner: regexp.MustCompile(`nginx version:`),
		sources: []source{debian{"nginx", "usr/sbin/nginx"}, conda{"nginx"}},
	},
	{
		name: "chromium", versionFlag: "--version", banner: regexp.MustCompile(`Chrom(e|ium) \d`),
		// Debian's usr/bin/chromium is a script that only knows the system-wide paths.
		sources: []source{debian{"chromium", "usr/lib/chromium/chromium"}},
	},
	{
		// conda-forge's build gives its version as (devel).
		name: "golangci-lint", versionFlag: "--version", banner: regexp.MustCompile(`version (?:v?2\.\S+|\(devel\)) built with (go[\d.]+)`),
		accept:  func(builtWith string) error { return readsGo(builtWith, runtime.Version()) },
		sources: []source{conda{"golangci-lint=2.12"}, goModule{"github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2"}},
	},
	{
		name: "wrk", versionFlag: "--version", banner: regexp.MustCompile(`(?m)^wrk \S* ?\[`),
		sources: []source{debian{"wrk", "usr/bin/wrk"}},
	},
	{
		name: "h2load", versionFlag: "--version", banner: regexp.MustCompile(`h2load nghttp2/`),
		sources: []source{debian{"nghttp2-client", "usr/bin/h2load"}},
	},
	{
		name: "vegeta", versionFlag: "-version", banner: regexp.MustCompile(`Runtime: go`),
		sources: []source{goModule{"github.com/tsenart/vegeta/v12@v12.13.0"}},
	},
	// The test fleet's programs. It lays unpacked packages over /usr on its hosts, where they find their helpers.
	{
		name: "sshd", versionFlag: "-V", banner: regexp.MustCompile(`OpenSSH_\d`),
		sources: []source{debian{"openssh-server", "usr/sbin/sshd"}},
	},
	{
		// An unpacked copy is not setuid, and says only that to anyone but root.
		name: "sudo", versionFlag: "-V", banner: regexp.MustCompile(`Sudo version|sudo-rs \d|setuid bit set`),
		sources: []source{debian{"sudo", "usr/bin/sudo"}},
	},
	{
		name: "ip", versionFlag: "-V", banner: regexp.MustCompile(`ip utility`),
		sources: []source{debian{"iproute2", "bin/ip"}, debian{"iproute2", "usr/bin/ip"}},
	},
	{
		name: "nsenter", versionFlag: "--version", banner: regexp.MustCompile(`from util-linux`),
		sources: []source{debian{"util-linux", "usr/bin/nsenter"}},
	},
	{
		name: "mount", versionFlag: "--version", banner: regexp.MustCompile(`from util-linux`),
		sources: []source{debian{"mount", "bin/mount"}, debian{"mount", "usr/bin/mount"}},
	},
}, slices.Concat(dockerPrograms, goProxies, services, workflowLinters, releaseTools)...)

func lookUp(names []string) ([]program, error) {
	known := make([]string, len(catalog))
	for i, p := range catalog {
		known[i] = p.name
	}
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
	out, err := command{args: []string{path, p.versionFlag}, env: []string{"CHECKPOINT_DISABLE=1"}}.cmd(ctx).CombinedOutput()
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

// readsGo tells whether a linter can type-check the toolchain's standard library.
func readsGo(builtWith, toolchain string) error {
	if version.Compare(version.Lang(builtWith), version.Lang(toolchain)) < 0 {
		return fmt.Errorf("built with %s, so it cannot read %s code", builtWith, toolchain)
	}
	return nil
}
