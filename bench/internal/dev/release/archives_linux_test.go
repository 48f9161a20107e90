//go:build dist

package release

import (
	"archive/zip"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

const (
	providerPrefix = "terraform-provider-bench_" + bench.Version + "_"
	cliPrefix      = "bench_" + bench.Version + "_"
	thisPlatform   = "linux_" + runtime.GOARCH
)

func (u user) members(archive string) []string {
	u.Helper()
	if filepath.Ext(archive) != ".zip" {
		return strings.Fields(u.run("tar", "-tzf", archive))
	}
	r, err := zip.OpenReader(archive)
	u.check(err)
	defer r.Close()
	var names []string
	for _, file := range r.File {
		names = append(names, file.Name)
	}
	return names
}

func (u user) unpackCLI() string {
	u.Helper()
	dir := u.TempDir()
	u.run("tar", "-xzf", u.checkout("dist", cliPrefix+thisPlatform+".tar.gz"), "-C", dir)
	return filepath.Join(dir, "bench")
}

func TestEveryArchiveIsSummedAndHoldsTheAgents(t *testing.T) {
	u := newUser(t)
	sums := string(u.read(u.checkout("dist", providerPrefix+"SHA256SUMS")))
	isSummed := func(name string) {
		if line := fmt.Sprintf("%x  %s\n", sha256.Sum256(u.read(u.checkout("dist", name))), name); !strings.Contains(sums, line) {
			t.Errorf("%q is missing from:\n%s", line, sums)
		}
	}
	isSummed(providerPrefix + "manifest.json")
	for _, platform := range []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64", "windows_amd64"} {
		packed, exe := ".tar.gz", ""
		if strings.HasPrefix(platform, "windows") {
			packed, exe = ".zip", ".exe"
		}
		for name, binary := range map[string]string{
			providerPrefix + platform + ".zip": "terraform-provider-bench_v" + bench.Version + exe,
			cliPrefix + platform + packed:      "bench" + exe,
		} {
			isSummed(name)
			got, want := u.members(u.checkout("dist", name)), []string{binary, "bench-agent-linux-amd64", "bench-agent-linux-arm64"}
			slices.Sort(got)
			slices.Sort(want)
			if !slices.Equal(got, want) {
				t.Errorf("%s holds %v, want %v", name, got, want)
			}
		}
	}
}

func TestAgentsAreStaticAndOfTheirArchitecture(t *testing.T) {
	u := newUser(t)
	dir := filepath.Dir(u.unpackCLI())
	for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		agent, err := elf.Open(filepath.Join(dir, "bench-agent-linux-"+arch))
		u.check(err)
		if dynamic := agent.Section(".interp") != nil; dynamic || agent.Machine != machine {
			t.Errorf("the agent for %s is for %v; dynamic: %t", arch, agent.Machine, dynamic)
		}
		u.check(agent.Close())
	}
}

func TestTheCLIArchiveMeasures(t *testing.T) {
	u := newUser(t)
	u.measure(u.unpackCLI())
}

func TestTheProviderArchiveMeasures(t *testing.T) {
	for _, name := range []string{"terraform", "tofu"} {
		t.Run(name, func(t *testing.T) {
			u, tf, mirror := newUser(t), testparts.Program(t, name), t.TempDir()
			archive := providerPrefix + thisPlatform + ".zip"
			u.write(filepath.Join(mirror, "terraform.local/rampbench/bench", archive), u.read(u.checkout("dist", archive)))
			cli := u.unpackCLI()
			u.start(cli)
			u.run(tf, "fmt", "-check")
			u.run(tf, "init", "-input=false", "-plugin-dir="+mirror)
			u.run(cli, "watch", "results", "--", tf, "apply", "-auto-approve", "-input=false")
			u.hasMeasured("results/latest", "my-proxy")
			u.run(tf, "plan", "-detailed-exitcode")
			u.run(tf, "destroy", "-auto-approve")
			u.hasMeasured("results/latest", "my-proxy")
		})
	}
}
